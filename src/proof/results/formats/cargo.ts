import { stripVTControlCharacters } from 'node:util';
import { BadReport, CUT_OFF, type Report, type ReportedTest } from '../results.ts';
import { closest, type Sources } from '../sources.ts';

const RUST_FILES = '**/*.rs';
const FUNCTION = /\bfn\s+([\p{L}\p{N}_]+)/gu;
const TARGET = /^ +(?:Running (?:unittests )?(.+) \(.*\/(.+)-[\da-f]+\)|Doc-tests (\S+))$/gm;
const RESULT = /^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (.*)$/gm;

/** The text that `cargo test` prints, which is all that stable Rust offers, and then `"end"`. */
export function readCargo(output: string, sources: Sources): Report {
  const text = stripVTControlCharacters(output).trimEnd();
  if (!text.endsWith('"end"')) throw new BadReport(CUT_OFF);
  const report: Report = { tests: [], broken: [] };
  const targets = [...text.matchAll(TARGET)];
  if (targets.length === 0) report.broken.push(...(/^error.*/m.exec(text) ?? []).map((message) => ({ message })));

  for (const [index, target] of targets.entries()) {
    const [, root, binary, documented] = target;
    const scope = documented ? `${documented} docs` : `${binary} ${root}`;
    const section = text.slice(target.index, targets[index + 1]?.index);
    const finished = /^test result: /m.test(section);
    if (!finished && /^running \d+ tests?$/m.test(section)) {
      report.broken.push({ message: `the tests of ${root ?? documented} ended before they had finished` });
    }
    // What follows `failures:` is the tests' own output, and then the names of those that failed.
    const [results = '', ...rest] = section.split(/^(?:failures|successes):$/m);
    const failed = new Set(/^test result: FAILED/m.test(section) ? rest.at(-1)?.match(/(?<=^ {4}).+$/gm) : []);
    for (const [, title = '', said = ''] of results.matchAll(RESULT)) {
      // Under --nocapture, what a test prints comes between its name and its result.
      const passed = finished ? !failed.has(title) : said === 'ok';
      const status = /^ignored\b/.test(said) ? 'skipped' : passed ? 'passed' : 'failed';
      const failure = status === 'failed' ? failureIn(section, title, sources) : undefined;
      report.tests.push({ ...locate(title, scope, sources), scope, status, failure });
    }
  }
  return report;
}

function locate(title: string, scope: string, sources: Sources): Pick<ReportedTest, 'name' | 'file'> {
  // A doc test is named by its line, which any edit above it changes.
  const [, name, path] = /^((.+\.\w+) - .*?) ?\(line \d+\)$/.exec(title) ?? [];
  if (name && path) {
    const files = sources.list(RUST_FILES).filter((file) => `/${file}`.endsWith(`/${path}`));
    return { name, file: closest(files, scope) };
  }
  // Tests that a macro declares are found by the last part of their path that is a function, if any.
  const files = title
    .split('::')
    .reverse()
    .map((part) => sources.declaring(RUST_FILES, FUNCTION, part))
    .find((found) => found.length > 0);
  const roots = sources.list(RUST_FILES).filter((file) => scope.endsWith(` ${file}`));
  return { name: title, file: closest(files ?? roots, `${scope} ${title}`) };
}

/** Every failure is a panic. It is an assertion if it says so, or if the line that panicked is one. */
function failureIn(section: string, title: string, sources: Sources): ReportedTest['failure'] {
  const start = section.indexOf(`---- ${title} stdout ----\n`);
  const own = start < 0 ? '' : section.slice(start).split(/\n---- /)[0];
  const told = own?.includes('panic') ? own : section.slice(Math.max(section.indexOf(`thread '${title}'`), 0));
  if (/^note: (?:test did not panic|panic did not contain)/m.test(own ?? '')) return 'assertion';
  const [, path = '', line, message = ''] = /panicked at (.+):(\d+):\d+:\n(.*)/.exec(told) ?? [];
  const file = sources.list(RUST_FILES).find((file) => `/${file}`.endsWith(`/${path}`));
  const code = (file && sources.text(file).split('\n')[Number(line) - 1]) ?? '';
  const crashed = /^(?:called `|attempt to |index out of)/.test(message);
  return message.startsWith('assertion') || (!crashed && code.includes('assert')) ? 'assertion' : 'crash';
}
