import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { messageOf, Refusal } from '../errors.ts';
import { oneLine } from '../text/text.ts';
import { describeIssues, nearestIssues, plainWords, wantsText } from './schema-issues.ts';

const MAX_MEGABYTES = 2;
const MAX_DEPTH = 200;
const MAX_ALIAS_USES = 1000;
const MAX_PROBLEMS = 5;

const QUOTE_IT = 'If a value holds ": ", put it in quotes; otherwise line up the keys of one level.';
const SYNTAX_FIXES: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Line up the items of one level, and close every [ and {.',
  BAD_DQ_ESCAPE: 'Put a value with backslashes in single quotes.',
  BLOCK_AS_IMPLICIT_KEY: QUOTE_IT,
  MULTILINE_IMPLICIT_KEY: 'Write "key: value", with a space after the colon.',
  MISSING_CHAR: 'Close every quote and bracket, and write "key: value" with a space after the colon.',
};

/** What comes along when YAML is copied from a web page or a chat. */
const PASTED: [sign: RegExp, message: string][] = [
  [/^```/, 'a Markdown code fence is not YAML. Remove the ``` lines.'],
  [/\u00a0/, 'this line holds a no-break space. Replace it with a plain one.'],
];

interface YamlSource {
  /** The file's name in messages. */
  path: string;
  /** The line of the file on which the text starts, for front matter. */
  firstLine?: number;
}

interface ParsedYaml<T> {
  value: T;
  /** The line of the key or item at `path`, or of the nearest one above it that is written. */
  lineOf(path: PropertyKey[]): number;
}

interface Fault {
  offset: number;
  message: string;
}

function locate(doc: Document, path: PropertyKey[]): { node: unknown; offset: number } {
  let node: unknown = doc.contents;
  let offset = doc.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => String(key) === String(step)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
    if (isAlias(node)) node = node.resolve(doc);
  }
  return { node, offset };
}

function syntaxFault(doc: Document, source: string): Fault | undefined {
  // An unknown tag is only a warning to the parser, which would drop the "!" of `! grep TODO` or `!vendor/**`.
  const [error] = [...doc.errors, ...doc.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (!error) return undefined;
  const line = source.slice(source.lastIndexOf('\n', error.pos[0]) + 1).split('\n', 1)[0] ?? '';
  const pasted = PASTED.find(([sign]) => sign.test(line));
  if (pasted) return { offset: error.pos[0], message: pasted[1] };
  const message =
    error.code === 'MULTIPLE_DOCS'
      ? 'a second YAML document starts here. Remove the "---".'
      : `not valid YAML: ${oneLine(error.message)}. ${SYNTAX_FIXES[error.code] ?? 'Put a value that starts with a symbol in quotes.'}`;
  return { offset: error.pos[0], message };
}

function structureFault(doc: Document): Fault | undefined {
  const anchors = new Map<string, unknown>();
  let aliases = 0;
  let fault: Fault | undefined;
  visit(doc, {
    Node(_, node, ancestors) {
      const stop = (message: string, at: unknown = node): symbol => {
        fault = { offset: (isNode(at) && at.range?.[0]) || 0, message };
        return visit.BREAK;
      };
      if (ancestors.length > MAX_DEPTH) return stop('this is nested too deeply. Flatten it.');
      if (isAlias(node)) {
        const name = `"*${oneLine(node.source, 60)}"`;
        const target = anchors.get(node.source);
        if (!target) return stop(`${name} is read as an alias. Put a value that starts with * in quotes.`);
        if (ancestors.includes(target as never)) return stop(`the alias ${name} contains itself. Write the value out.`);
        return ++aliases > MAX_ALIAS_USES ? stop(`over ${MAX_ALIAS_USES} aliases. Write the values out.`) : undefined;
      }
      if (node.anchor) anchors.set(node.anchor, node);
      if (node.tag === '!') return stop('YAML drops the "!" that starts this value. Put the value in quotes.');
      // The parser's own check for repeated keys takes quadratic time.
      const keys = new Set<string>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) return stop('this is read as a key. Put a value that starts with { or [ in quotes.', key);
        if (keys.has(String(key))) return stop(`the key "${oneLine(String(key), 60)}" is repeated. Keep one.`, key);
        keys.add(String(key));
      }
      return undefined;
    },
  });
  return fault;
}

/** Turns a number or boolean into the text that was typed, and says whether there was one. */
function readAsText(node: unknown): boolean {
  if (!isScalar(node) || !['number', 'boolean'].includes(typeof node.value)) return false;
  node.value = node.source;
  return true;
}

/**
 * YAML that a person typed, checked against a schema; a Refusal names file, line and fix. An empty text is `{}`.
 * Where the schema takes text and no number or boolean, `1.10`, `007` and `true` are that text.
 */
export function parseYaml<Schema extends z.ZodType>(
  text: string,
  schema: Schema,
  { path, firstLine = 1 }: YamlSource,
): ParsedYaml<z.output<Schema>> {
  if (text.length > MAX_MEGABYTES * 2 ** 20) {
    throw new Refusal(
      `${path}:${firstLine}: over ${MAX_MEGABYTES} MB of YAML, which is the limit. Shorten or split it.`,
    );
  }
  const lines = new LineCounter();
  const lineAt = (offset: number): number => Math.max(lines.linePos(offset).line, 1) + firstLine - 1;
  const refuse = (faults: Fault[]): Refusal =>
    new Refusal(faults.map(({ offset, message }) => `${path}:${lineAt(offset)}: ${message}`).join('\n'));
  if (text.includes('\0')) throw refuse([{ offset: 0, message: 'this is not UTF-8 text. Save it as UTF-8.' }]);

  const source = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const doc = parseDocument(source, { lineCounter: lines, prettyErrors: false, uniqueKeys: false, merge: true });
  const fault = syntaxFault(doc, source) ?? structureFault(doc);
  if (fault) throw refuse([fault]);

  const data = (): unknown => {
    try {
      return doc.toJS({ maxAliasCount: MAX_ALIAS_USES }) ?? {};
    } catch (error) {
      throw refuse([{ offset: 0, message: `cannot expand the aliases (${messageOf(error)}). Write the values out.` }]);
    }
  };
  for (;;) {
    const result = schema.safeParse(data(), { error: plainWords });
    if (result.success) return { value: result.data, lineOf: (at) => lineAt(locate(doc, at).offset) };
    const issues = nearestIssues(result.error.issues);
    const retyped = issues.filter((issue) => wantsText(issue) && readAsText(locate(doc, issue.path).node));
    if (retyped.length > 0) continue;
    const problems = describeIssues(issues, schema, MAX_PROBLEMS);
    throw refuse(problems.map(({ path: at, message }) => ({ offset: locate(doc, at).offset, message })));
  }
}
