import * as z from 'zod';

/** A test that cannot load has `failed`. */
const outcome = z.enum(['passed', 'failed', 'skipped', 'absent']);

const provedTest = z.object({
  name: z.string(),
  /** From the repository's root; empty where the runner does not say. */
  file: z.string(),
  /** On the base's code. */
  before: outcome,
  after: outcome,
});

const provedMutant = z.object({
  /** `M1`, `M2`…, by which a review answers it. */
  id: z.string(),
  file: z.string(),
  line: z.number(),
  /** What was replaced, and by what, in one line. */
  change: z.string(),
  status: z.enum(['killed', 'survived', 'dismissed']),
  task: z.string().optional(),
  /** It was killed, but by no test that the change brought. */
  byOlderTests: z.boolean().optional(),
  /** The review's, for one that it dismissed. */
  reason: z.string().optional(),
});

/** What the engine found of one change. It is printed by `--json` and stored, so fields are only ever added. */
export const proofSchema = z.object({
  /** `failed` when a gate fails; `flagged` when there is any flag. */
  verdict: z.enum(['proved', 'flagged', 'failed']),
  /** `exit-code` when the runner named no tests. */
  evidence: z.enum(['tests', 'exit-code']),
  /** Commit ids. */
  base: z.string(),
  head: z.string(),
  diffstat: z.object({ files: z.number(), insertions: z.number(), deletions: z.number() }),
  /** On the head. `output` is the end of what a failed one printed. */
  gates: z.array(
    z.object({ name: z.string(), command: z.string(), passed: z.boolean(), output: z.string().optional() }),
  ),
  /** `diff` is the change or the output that shows it, and may be empty. */
  flags: z.array(z.object({ kind: z.string(), message: z.string(), diff: z.string() })),
  criteria: z.array(z.object({ id: z.string(), text: z.string(), proved: z.boolean(), tests: z.array(z.string()) })),
  /** Those whose result the change bears on: new, revised, lost or failing. */
  tests: z.array(provedTest),
  /** How many older tests pass before and after, and so are not in `tests`. */
  keptTests: z.number(),
  /** Older tests that were changed or dropped, as declared. `reason` is the task's title, or the flag that allowed it. */
  revised: z.array(
    z.object({ file: z.string(), tests: z.array(z.string()), reason: z.string(), diff: z.string().optional() }),
  ),
  mutants: z.array(provedMutant),
  /** Tasks and paths that the proof does not speak for. */
  leftOut: z.array(z.object({ what: z.string(), why: z.string() })),
  /** Whole sentences on how far the proof got: a spent budget, a failed control, a language without mutants. */
  notes: z.array(z.string()),
});

export type Proof = z.infer<typeof proofSchema>;
export type Outcome = z.infer<typeof outcome>;
export type ProvedTest = z.infer<typeof provedTest>;
export type ProvedMutant = z.infer<typeof provedMutant>;
/** Something that a person should look at before the change lands. `--yes` never covers one. */
export type Flag = Proof['flags'][number];
