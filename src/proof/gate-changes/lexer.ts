// Just enough of JavaScript to tell a runner's settings from their layout.

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'/;
/** A slash starts a regular expression where no value stands before it. */
const JS_REGEX =
  /\/(?<=(?:^|[=(,:;!&|?{[]|=>|\breturn)\s{0,40}\/)(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.){0,200}\]){1,500}\//;
const TOKEN = `(?<comment>${SLASH_COMMENT.source})|${QUOTED.source}|\`|${JS_REGEX.source}`;

export function isScript(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(path);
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

/** `source` with each comment and each string or regular expression literal rewritten. */
export function rewriteLiterals(source: string, rewrite: (text: string, isComment: boolean) => string): string {
  const pattern = new RegExp(TOKEN, 'g');
  let [result, done] = ['', 0];
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    if (match[0] === '`') pattern.lastIndex = endOfTemplate(source, match.index);
    const text = source.slice(match.index, pattern.lastIndex);
    result += source.slice(done, match.index) + rewrite(text, match.groups?.comment !== undefined);
    done = pattern.lastIndex;
  }
  return result + source.slice(done);
}

/** `source` with every offset kept, comments blanked, and each literal blanked between two double quotes. */
export function codeOnly(source: string): string {
  return rewriteLiterals(source, (text, isComment) =>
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
export function unformatted(source: string): string {
  const literal = (text: string): string => `"${encodeURIComponent(Buffer.from(text.slice(1, -1)).toString())}"`;
  return rewriteLiterals(source, (text, isComment) => (isComment ? '' : literal(text)))
    .replace(/[\s;]/g, '')
    .replace(/,(?=[)\]}])|"/g, '');
}
