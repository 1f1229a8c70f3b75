import { Parser, type Result } from 'tap-parser';
import { BadReport, CUT_OFF, type Report } from '../results.ts';
import { failureOf } from './failure.ts';

/** TAP, with subtests. Each test point that has none under it is a test. */
export function readTap(text: string): Report {
  const report: Report = { tests: [], broken: [] };
  const listen = (parser: Parser, path: string[]): void => {
    let closesSubtest = false;
    parser.on('child', (child: Parser) => {
      closesSubtest = true;
      listen(child, [...path, child.name]);
    });
    parser.on('assert', ({ ok, skip, todo, name, id, diag }: Result) => {
      const title = [...path, name || `test ${id}`].filter(Boolean).join(' > ');
      const thrown = [diag?.name, diag?.type].find(
        (type) => typeof type === 'string' && /Error$|Exception$/.test(type),
      );
      if (!closesSubtest) {
        const status = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
        report.tests.push({ name: title, status, failure: thrown ? failureOf(thrown) : 'assertion' });
      } else if (!ok && !todo && !report.tests.some(({ status }) => status === 'failed')) {
        report.broken.push({ message: `${title} failed` });
      }
      closesSubtest = false;
    });
  };

  const parser = new Parser();
  listen(parser, []);
  parser.end(text.endsWith('\n') ? text : `${text}\n`);
  const { bailedOut, count, planStart, planEnd, syntheticPlan } = parser;
  if (bailedOut) throw new BadReport(`says "Bail out!"${bailedOut === true ? '' : `: ${bailedOut}`}`);
  if (count === 0 && (planStart === -1 || syntheticPlan)) throw new BadReport('is neither JUnit XML nor TAP');
  if (planStart === -1 || count !== planEnd - planStart + 1) throw new BadReport(CUT_OFF);
  return report;
}
