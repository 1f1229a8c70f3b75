const WIDTH = 40;
const CONTEXT = 16;

const oneLine = (code: string) => code.replace(/\s+/g, ' ');

/** `a + b → a - b`. Long code is cut down to the place where the two differ. */
export function describeChange(before: string, after: string): string {
  const [from, to] = [oneLine(before), oneLine(after)];
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const start = from.length > WIDTH ? Math.max(0, same - CONTEXT) : 0;
  const cut = (code: string) =>
    `${start > 0 ? '…' : ''}${code.slice(start, start + WIDTH)}${code.length > start + WIDTH ? '…' : ''}`.toWellFormed();
  return `${cut(from)} → ${cut(to)}`;
}
