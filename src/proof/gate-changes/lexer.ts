export type Language = 'js' | 'python' | 'go' | 'rust';

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'/;
/** A slash starts a regular expression where no value stands before it. */
const JS_REGEX =
  /\/(?<=(?:^|[=(,:;!&|?{[]|=>|\breturn)\s{0,40}\/)(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.){0,200}\]){1,500}\//;
const PYTHON_LONG = /(?<long>"""|''')(?:[^\\]|\\[\s\S])*?(?:\k<long>|$)/;
const RUST_RAW = /\b[bc]?r(?<hashes>#*)"[\s\S]*?(?:"\k<hashes>|$)/;
/** A lifetime has no closing quote, so it is not a character. */
const RUST_QUOTED = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|'(?:[^'\\\n]|[\uD800-\uDBFF].|\\(?:u\{\w+\}|x\w\w|.))'/;

function tokens(comment: RegExp, ...literals: RegExp[]): RegExp {
  return new RegExp([`(?<comment>${comment.source})`, ...literals.map(({ source }) => source)].join('|'), 'g');
}

const TOKENS: Record<Language, RegExp> = {
  js: tokens(SLASH_COMMENT, QUOTED, /`/, JS_REGEX),
  python: tokens(/#.*/, PYTHON_LONG, QUOTED),
  go: tokens(SLASH_COMMENT, QUOTED, /`[^`]*`/),
  rust: tokens(/\/\/.*|\/\*/, RUST_RAW, RUST_QUOTED),
};

export function languageOf(path: string): Language | undefined {
  if (/\.([cm]?[jt]s|[jt]sx)$/.test(path)) return 'js';
  return ({ '.py': 'python', '.go': 'go', '.rs': 'rust' } as const)[path.slice(-3)];
}

function endOfNestedComment(source: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of source.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return source.length;
}

function endOfTemplate(source: string, start: number): number {
  const open: string[] = [];
  for (const { 0: mark, index } of source.slice(start).matchAll(/\\[\s\S]|\$\{|[`{}]/g)) {
    const inText = open.at(-1) === '`';
    if (mark === (inText ? '`' : '}')) open.pop();
    else if (inText ? mark === '${' : mark === '`' || mark.endsWith('{')) open.push(mark);
    if (open.length === 0) return start + index + 1;
  }
  return source.length;
}

/** `source` with each comment and each string, character or regular expression literal rewritten. */
export function rewriteLiterals(
  source: string,
  language: Language,
  rewrite: (text: string, isComment: boolean) => string,
): string {
  const pattern = new RegExp(TOKENS[language]);
  let [result, done] = ['', 0];
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === '/*') pattern.lastIndex = endOfNestedComment(source, match.index);
    if (match[0] === '`') pattern.lastIndex = endOfTemplate(source, match.index);
    const text = source.slice(match.index, pattern.lastIndex);
    result += source.slice(done, match.index) + rewrite(text, match.groups?.comment !== undefined);
    done = pattern.lastIndex;
  }
  return result + source.slice(done);
}

/** `source` with every offset kept, comments blanked, and each literal blanked between two double quotes. */
export function codeOnly(source: string, language: Language): string {
  return rewriteLiterals(source, language, (text, isComment) =>
    isComment || text.length < 2 ? ' '.repeat(text.length) : `"${' '.repeat(text.length - 2)}"`,
  );
}

/** In the result of `codeOnly`, the offset just past the bracket that closes the one at `open`. */
export function endOfBrackets(code: string, open: number): number {
  let depth = 0;
  for (let at = open; at < code.length; at++) {
    const char = code.charAt(at);
    if ('([{'.includes(char)) depth++;
    else if (')]}'.includes(char) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** Equal for two texts that differ only as a formatter would make them differ. */
export function unformatted(source: string, language: Language): string {
  const literal = (text: string): string => `"${encodeURIComponent(Buffer.from(text.slice(1, -1)).toString())}"`;
  return rewriteLiterals(source, language, (text, isComment) => (isComment ? '' : literal(text)))
    .replace(/[\s;]/g, '')
    .replace(/,(?=[)\]}])|"/g, '');
}
