// Figures, and the Markdown that shows them.

export const range = (length: number) => Array.from({ length }, (_, index) => index);

/** A figure that was not measured is NaN, so that what is worked out from it is NaN too. */
const measured = (value: unknown): value is number => Number.isFinite(value);

/** Of the values that were measured. */
export function median(values: (number | undefined)[]): number {
  const sorted = values.filter(measured).toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

type Cell = string | number | undefined;

export function figure(value: Cell, digits = 0): string {
  if (!measured(value)) return typeof value === 'string' ? value : '';
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Tables go to stdout, and this to stderr. */
export const progress = (text: string) => console.error(`  ${text}`);
export const heading = (text: string) => console.log(`## ${text}\n`);

export function table(head: string[], rows: Cell[][]) {
  const line = (cells: Cell[]) => `| ${cells.map((cell) => figure(cell)).join(' | ')} |`;
  console.log(`${[head, head.map(() => '---'), ...rows].map(line).join('\n')}\n`);
}

type Target = [measure: string, value: number, limit: number, unit?: string, side?: 'at most' | 'at least'];

/** One that was not measured is left out. */
export function targets(list: Target[]) {
  const rows = list
    .filter(([, value]) => Number.isFinite(value))
    .map(([measure, value, limit, unit = '', side = 'at most']) => {
      const show = (number: number) => `${figure(number, unit === '×' ? 2 : 0)}${unit}`;
      const met = side === 'at most' ? value <= limit : value >= limit;
      return [measure, `${side} ${show(limit)}`, show(value), met ? 'met' : '**missed**'];
    });
  if (rows.length > 0) table(['Measure', 'Target', 'Measured', ''], rows);
}
