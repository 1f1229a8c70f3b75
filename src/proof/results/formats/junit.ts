import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { messageOf } from '../../../host/errors.ts';
import { BadReport, type Report, type ReportedTest } from '../results.ts';
import { closest, type Sources } from '../sources.ts';
import { failureOf } from './failure.ts';

interface Element {
  tag: string;
  attributes: Partial<Record<string, string>>;
  children: Element[];
  text: string;
}

/** Names under which runners report a file that did not load, as if it were a test. */
const NOT_A_TEST = /^(?:\(unhandled error\)|\(unnamed\)|initializationError|)$/;
const CLASS_FILES = '**/*.{java,kt,groovy,scala,cs,php,py,rb}';

/** JUnit XML, in the dialects of Surefire, Gradle, bun, pytest, PHPUnit and their like. */
export function readJunit(text: string, sources: Sources): Report {
  const report: Report = { tests: [], broken: [] };
  // The hook for bun notes the folder that it ran in, since its paths start from there.
  const folder = /<!-- cwd: (.*) -->\s*$/.exec(text.slice(-5000))?.[1] ?? '';

  const visit = (element: Element, suites: string[], suiteFile: string | undefined): void => {
    const { name = '', file = suiteFile, classname = '' } = element.attributes;
    if (element.tag !== 'testcase') {
      const inner = element.tag === 'testsuite' && name !== file ? [...suites, name] : suites;
      for (const child of element.children) visit(child, inner, file);
      return;
    }
    const path = file ? resolve(sources.checkout, folder, file) : fileOfClass(classname, sources);
    const result = outcome(element);
    if (result.status === 'failed' && NOT_A_TEST.test(name)) {
      report.broken.push({ file: path, message: result.error });
      return;
    }
    const group = file || !classname ? suites : [classname];
    const title = [...group.filter((part) => part && resolve(sources.checkout, part) !== path), name].join(' > ');
    report.tests.push({ name: title, file: path, status: result.status, failure: result.failure });
  };

  const roots = parse(text).filter(({ tag }) => /^testsuites?$/.test(tag));
  if (roots.length === 0) throw new BadReport('is XML, but not JUnit XML: it has no <testsuite>');
  for (const root of roots) visit(root, [], undefined);
  return report;
}

function outcome({ children, attributes }: Element): Pick<ReportedTest, 'status' | 'failure'> & { error: string } {
  const problem = children.find(({ tag }) => tag === 'failure' || tag === 'error');
  if (!problem) {
    const skipped =
      children.some(({ tag }) => tag === 'skipped') || /^(?:notrun|disabled|skipped)$/.test(attributes.status ?? '');
    return { status: skipped ? 'skipped' : 'passed', error: '' };
  }
  const { type, message = problem.text } = problem.attributes;
  const error = (type ? `${type}: ${message}` : message).slice(0, 500);
  // Some runners write <failure> for every exception, so one that names an exception is judged by it.
  const thrown = /^[\w.$\\:]*(?:Error|Exception)\b/.test(error);
  const failure = problem.tag === 'error' || thrown ? failureOf(error) : 'assertion';
  return { status: 'failed', failure, error };
}

/** A class name may be a path already, or be like `shop.CartTest$Nested` or `tests.test_cart.TestCart`. */
function fileOfClass(classname: string, sources: Sources): string | undefined {
  if (/\.\w+$/.test(classname) && existsSync(resolve(sources.checkout, classname))) {
    return resolve(sources.checkout, classname);
  }
  for (const part of classname.split(/[.$\\]/).reverse()) {
    const file = closest(sources.named(CLASS_FILES, part), classname);
    if (file) return file;
  }
  return undefined;
}

type Parsed = Record<string, unknown>;

function parse(text: string): Element[] {
  const valid = XMLValidator.validate(text.trimStart());
  if (valid !== true) throw new BadReport(`is cut off, or is not XML (line ${valid.err.line}: ${valid.err.msg})`);
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    parseTagValue: false,
    htmlEntities: true,
    stopNodes: ['..system-out', '..system-err'],
  });
  const toElement = ({ ':@': attributes = {}, ...node }: Parsed): Element => {
    const [tag = '', content] = Object.entries(node)[0] ?? [];
    const children = Array.isArray(content) ? content.map(toElement) : [];
    const text = typeof content === 'string' ? content : (children[0]?.text ?? '');
    return { tag, attributes: attributes as Element['attributes'], children, text };
  };
  try {
    return parser.parse(text).map(toElement);
  } catch (error) {
    throw new BadReport(`is not XML that can be read (${messageOf(error)})`);
  }
}
