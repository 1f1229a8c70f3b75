// Figures, and the Markdown that shows them.

export const range = (length) => Array.from({ length }, (_, index) => index);

/** Of the values that were measured. Undefined if there are none. */
export function median(values) {
  const sorted = values.filter(Number.isFinite).toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return sorted.length > 0 ? (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2 : undefined;
}

export function figure(value, digits = 0) {
  if (!Number.isFinite(value)) return value ?? '';
  return value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** Tables go to stdout, and this to stderr. */
export const progress = (text) => console.error(`  ${text}`);
export const heading = (text) => console.log(`## ${text}\n`);

export function table(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => figure(cell)).join(' | ')} |`;
  console.log(`${[head, head.map(() => '---'), ...rows].map(line).join('\n')}\n`);
}

/** Each target is `[measure, value, most, unit]`, or has a `least` in fifth place. One that was not measured is left out. */
export function targets(list) {
  const rows = list
    .filter(([, value]) => Number.isFinite(value))
    .map(([measure, value, most, unit = '', least]) => {
      const show = (number) => `${figure(number, unit === '×' ? 2 : 0)}${unit}`;
      const met = least === undefined ? value <= most : value >= least;
      const limit = least === undefined ? `at most ${show(most)}` : `at least ${show(least)}`;
      return [measure, limit, show(value), met ? 'met' : '**missed**'];
    });
  if (rows.length > 0) table(['Measure', 'Target', 'Measured', ''], rows);
}
