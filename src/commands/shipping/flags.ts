import type { Budget, RunOptions } from '../../ledger/run-events.ts';

/** The options of `ship`, `build`, `headless` and `resume`, as commander gives them. */
export interface RunFlags {
  yes?: boolean;
  dryRun?: boolean;
  unit?: string;
  maxRuns?: number;
  budget?: Partial<Budget>;
  model?: string;
  base?: string;
  pr?: boolean;
  allowRed?: boolean;
  sandbox?: boolean;
  ticket?: string;
  title?: string;
  squash?: boolean;
  /** The codes of the issues' texts that the operator has read. */
  confirm?: string[];
  json?: boolean;
  detach?: boolean;
  after?: string;
  /** The queue sends one notice for all its runs, so this one sends none. */
  quiet?: boolean;
  /** Never prompt, and print plain lines. */
  headless?: boolean;
  /** Sessions that `headless` has started for earlier specs, which count towards `maxRuns`. */
  earlierRuns?: number;
}

const OPTIONS = [
  'yes',
  'pr',
  'allowRed',
  'sandbox',
  'model',
  'base',
  'after',
  'budget',
  'ticket',
  'title',
  'squash',
] as const;

/** Only those that were typed, so that the rest keep the run's own values. */
export function typedOptions(flags: RunFlags): Partial<RunOptions> {
  return Object.fromEntries(OPTIONS.map((name) => [name, flags[name]]).filter(([, value]) => value !== undefined));
}
