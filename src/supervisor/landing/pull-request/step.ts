import type { Finding } from '../../decide.ts';

/** What the `land` rule found, and what acts on it: for `behind` the catching up, otherwise what a session needs. */
export interface Step {
  finding: Finding;
  act?: () => Promise<void> | void;
}

export function behind(act: Step['act']): Step {
  return { finding: { kind: 'behind' }, act };
}
