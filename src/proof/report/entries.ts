export type Tone = 'good' | 'warn' | 'bad' | 'quiet';

export const MARKS: Record<Tone, string> = { good: '✓', warn: '!', bad: '✗', quiet: '·' };

/** One line of a report. Its parts are drawn in the order that they have here. */
export interface Entry {
  tone?: Tone;
  /** A short name, such as `AC-1` or `M3`. */
  label?: string;
  /** A test's result before and after. */
  steps?: { tone: Tone; word: string }[];
  text?: string;
  code?: string;
  /** Less important: where it is, or what it cost. */
  aside?: string;
  /** The id of the mutant that it is about, for a form that can link to it. */
  mutant?: string;
  /** Its part of a whole, as two fractions, for a form that can draw it. */
  span?: [from: number, to: number];
  /** A diff, or a program's output. */
  block?: string;
  entries?: Entry[];
}

export interface Section {
  heading: string;
  summary?: string;
  entries: Entry[];
  /** Someone's own words. */
  quote?: string;
  /** It stands in the way of landing, so even the briefest form has it. */
  urgent?: boolean;
  /** Of less interest than the rest, so a form may fold it away. */
  minor?: boolean;
}

/** The start of a long text. */
export function excerpt(text: string, mostLines: number): string {
  const lines = text.trimEnd().split('\n');
  const kept = lines.slice(0, mostLines).map((line) => (line.length > 2000 ? `${line.slice(0, 2000)}…` : line));
  return [...kept, ...(lines.length > mostLines ? [`… ${lines.length - mostLines} more lines`] : [])].join('\n');
}
