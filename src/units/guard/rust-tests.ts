import { codeOnly, endOfBrackets } from '../../proof/gate-changes/lexer.ts';

interface Span {
  start: number;
  end: number;
}

/** The file, or the body of a module or impl in it. */
interface Scope {
  /** The headers of the blocks around it, outermost first. */
  headers: string[];
  end: number;
  tests: Span[];
}

const TEST_ATTRIBUTE = /^(\w+::)*(test|rstest|test_case|bench|quickcheck|proptest|wasm_bindgen_test)(\(|$)/;
const VISIBILITY = /^pub\b\s*(\([^)]*\))?\s*/;
/** Braces in these belong to a value or a list of names, and do not end the item. */
const ENDS_AT_SEMICOLON = /^(use|static|type|const(?!\s+(fn|unsafe|async|extern)\b))\s/;
const MAX_NESTING = 50;

function holdsOnlyInTests(predicate: string): boolean {
  let reduced = predicate;
  for (let round = 0; round < MAX_NESTING && reduced.includes('('); round++) {
    reduced = reduced.replace(/(\w+)\(([^()]*)\)/g, (_, operator: string, list: string) => {
      const tests = list
        .split(',')
        .filter(Boolean)
        .map((operand) => operand === 'test');
      const only = operator === 'any' ? !tests.includes(false) : operator !== 'not';
      return only && tests.includes(true) ? 'test' : 'other';
    });
  }
  return reduced === 'test';
}

function marksTest(attribute: string): boolean {
  const text = attribute.replace(/\s/g, '');
  return text.startsWith('cfg(') ? holdsOnlyInTests(text) : TEST_ATTRIBUTE.test(text);
}

function nextCode(code: string, from: number): number {
  const pattern = /\S/g;
  pattern.lastIndex = from;
  return pattern.exec(code)?.index ?? code.length;
}

/** Where the item at `start` ends, and where its block opens if it has one. */
function extentOf(code: string, start: number, limit: number): { end: number; block?: number } {
  const toSemicolon = ENDS_AT_SEMICOLON.test(code.slice(start, start + 200).replace(VISIBILITY, ''));
  for (let at = start; at < limit; ) {
    const char = code.charAt(at);
    if (char === ';') return { end: at + 1 };
    if (char === '{' && !toSemicolon) return { end: Math.min(endOfBrackets(code, at), limit), block: at };
    at = '([{'.includes(char) ? endOfBrackets(code, at) : at + 1;
  }
  return { end: limit };
}

/** A doc comment left without its item would not compile. */
function startWithDocs(source: string, previousEnd: number, start: number): number {
  const docs = source
    .slice(previousEnd, start)
    .search(/(?<=^|\n)(?<=^[ \t]*|\n[ \t]*)[ \t]*\/(\/\/(?!\/)|\*\*(?![*/]))/);
  return docs < 0 ? start : previousEnd + docs;
}

function scopesIn(source: string, code: string, { start, end }: Span, headers: string[]): Scope[] {
  const scope: Scope = { headers, end, tests: [] };
  const inner: Scope[] = [];
  for (let previousEnd = start, at = nextCode(code, start); at < end; at = nextCode(code, previousEnd)) {
    let [first, isTest] = [at, false];
    while (code[at] === '#' && /^#\s*!?\s*\[/.test(code.slice(at, at + 20))) {
      const open = code.indexOf('[', at);
      const close = endOfBrackets(code, open);
      const marks = marksTest(code.slice(open + 1, close - 1));
      const isOfScope = code.slice(at, open).includes('!');
      if (isOfScope && marks) return [{ headers, end, tests: [{ start, end }] }];
      at = nextCode(code, close);
      if (isOfScope) [first, previousEnd] = [at, close];
      else isTest ||= marks;
    }
    const item = extentOf(code, at, end);
    const header = code.slice(at, item.block ?? at).replace(VISIBILITY, '');
    if (isTest) scope.tests.push({ start: startWithDocs(source, previousEnd, first), end: item.end });
    else if (item.block && /^(mod|impl)\b/.test(header) && headers.length < MAX_NESTING) {
      const body = { start: item.block + 1, end: Math.max(item.end - 1, item.block + 1) };
      inner.push(...scopesIn(source, code, body, [...headers, header.replace(/\s+/g, ' ').trim()]));
    }
    previousEnd = item.end;
  }
  return [scope, ...inner];
}

function scopesOf(source: string): Scope[] {
  return scopesIn(source, codeOnly(source, 'rust'), { start: 0, end: source.length }, []);
}

/** The items of a Rust file that exist only in tests; empty when it has none. */
export function inlineTests(source: string): string {
  return scopesOf(source)
    .flatMap(({ tests }) => tests)
    .sort((a, b) => a.start - b.start)
    .map(({ start, end }) => source.slice(start, end))
    .join('\n');
}

/** The modules that a file brings in from other files, with `mod name;`. */
export function declaredModules(source: string): string[] {
  return codeOnly(source, 'rust').match(/(?<=\bmod\s+)\w+(?=\s*;)/g) ?? [];
}

/** `code` with its own test items replaced by those of `testsFrom`, each in the module or impl where it stood. */
export function withInlineTests(code: string, testsFrom: string): string {
  const edits: (Span & { text: string })[] = [];
  const unplaced = scopesOf(testsFrom).filter(({ tests }) => tests.length > 0);
  const textsOf = (scope?: Scope): string[] => scope?.tests.map(({ start, end }) => testsFrom.slice(start, end)) ?? [];
  const append = (at: number, texts: string[]): void => {
    if (texts.length > 0) edits.push({ start: at, end: at, text: `\n${texts.join('\n')}\n` });
  };
  for (const { headers, end, tests } of scopesOf(code)) {
    const match = unplaced.findIndex((other) => other.headers.join('{') === headers.join('{'));
    const texts = textsOf(match < 0 ? undefined : unplaced.splice(match, 1)[0]);
    const inPlace = texts.length === tests.length;
    for (const [index, span] of tests.entries()) edits.push({ ...span, text: (inPlace && texts[index]) || '' });
    if (!inPlace) append(end, texts);
  }
  // Tests whose module is gone get it back empty, so that they fail rather than vanish.
  for (const scope of unplaced) {
    append(code.length, [
      ...scope.headers.map((header) => `${header} {`),
      ...textsOf(scope),
      '}'.repeat(scope.headers.length),
    ]);
  }
  let [result, done] = ['', 0];
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}
