import * as z from 'zod';
import type { Stamp } from './entry.ts';
import { TOKEN_KINDS } from './tokens.ts';

const text = z.string();
const texts = z.array(text);
const amount = z.number();

const command = z.enum(['ship', 'build']);
const budget = z.object({ usd: amount.optional(), minutes: amount.optional(), sessions: amount.optional() });
const flag = z.object({ kind: text, message: text, diff: text });

/** The options that `resume` carries over. */
const options = z.object({
  yes: z.boolean(),
  pr: z.boolean(),
  allowRed: z.boolean(),
  /** As typed: false for `--no-sandbox`. */
  sandbox: z.boolean().optional(),
  model: text.optional(),
  /** Found, not typed: nobody pays for the dollars, so there is no default cap on them. */
  subscription: z.boolean().optional(),
  base: text.optional(),
  ticket: text.optional(),
  title: text.optional(),
  squash: z.boolean().optional(),
  /** The run on whose branch this one builds. */
  after: text.optional(),
  budget,
});

/** What the run is judged by. Fixed when it starts, from the operator's side, so that no session can change it. */
const rules = z.object({
  gates: z.object({ build: text.optional(), lint: text.optional(), test: text.optional() }),
  setup: text.optional(),
  /** There was nothing to install at the start, so `setup` is detected if a task adds the first dependency. */
  setupPending: z.boolean().optional(),
  /** There were no tests at the start, so the gates are detected from each tree that is judged. */
  gatesPending: z.boolean().optional(),
  /** Tests that detection saw, and the gates do not run. */
  gaps: texts.optional(),
  copy: texts,
  tests: texts.optional(),
  mutants: amount.optional(),
  unmutated: texts.optional(),
  report: text.optional(),
  review: z.boolean(),
});

const ending = z.enum([
  'finished',
  'overflow',
  'silent',
  'failed',
  'budget',
  'limit',
  'outage',
  'login',
  'cloud-login',
  'billing',
  'model',
  'refused',
  'interrupted',
  'killed',
]);
const cause = z.enum(['platform', 'environment', 'decision', 'code']);
const endState = z.enum(['stopped', 'waiting', 'escalated', 'denied', 'built', 'landed']);

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), ...shape });
}

/** Every entry that a supervised run writes. docs/state.md describes them. */
export const runEventSchema = z.discriminatedUnion('type', [
  event('run.started', {
    command,
    options,
    spec: z.object({
      path: text,
      dir: text,
      siblings: texts,
      argument: text,
      typedIn: text,
      parts: z.array(z.object({ path: text, tag: text.optional(), folder: text.optional() })).optional(),
    }),
    branch: text,
    base: text,
    worktree: text,
    /** The operator's checkout, where the command was typed. */
    root: text,
    /** The branch was there before the run. */
    adopted: z.boolean(),
    /** The same run was recorded when it was queued, and its turn has now come. */
    fromQueue: z.boolean().optional(),
  }),
  event('run.ready', {
    rules,
    /** Where the branch left the base. */
    origin: text,
    /** The branch before any session, with the spec committed. */
    commit: text,
    /** Gates that were red on the base, and that `--allow-red` let pass. */
    excused: texts,
    /** Units that were complete before the run began. */
    derived: texts,
    /** The form in which the repository takes a ticket's id in a commit's subject, and the id. */
    ticket: z.object({ form: text, id: text }).optional(),
  }),
  /** Under `--allow-red`, the gates that are red on a commit of the base which was merged in. */
  event('base.tried', { commit: text, red: texts }),
  event('run.resumed', { command, options }),
  /** `owner` is the process that holds the run's environment, and will give it its turn. */
  event('run.queued', {
    command,
    options: options.partial(),
    call: z.object({ unit: text.optional(), maxRuns: amount.optional() }),
    after: text.optional(),
    owner: text,
  }),
  event('run.taken', { owner: text }),
  event('run.dequeued', {}),
  event('run.ended', {
    state: endState,
    detail: text.optional(),
    commit: text.optional(),
    diffstat: text.optional(),
  }),
  event('units', { units: texts, budget: budget.required({ minutes: true, sessions: true }) }),
  event('session.started', {
    unit: text,
    session: text,
    commit: text,
    tree: text,
    model: text.optional(),
    confined: z.boolean().optional(),
  }),
  /** The session said that it was done, and was not. `red`: a command failed. */
  event('session.held', { unit: text, why: text, red: z.boolean().optional() }),
  /** `cplat done --blocked`. */
  event('blocked', { unit: text, why: text }),
  event('session.spend', { unit: text, session: text, usd: amount, durationMs: amount }),
  event('session.ended', {
    unit: text,
    session: text,
    ending,
    commit: text,
    tree: text,
    progress: z.boolean(),
    tokens: z.record(z.enum(TOKEN_KINDS), amount).optional(),
    usd: amount,
    durationMs: amount,
    /** The agent's last words, or the error that ended it. */
    message: text.optional(),
    deniedTools: texts.optional(),
    /** The last few calls that were denied. */
    denials: texts.optional(),
    /** Its last tool call was one of them, so it found no other way. */
    endedOnDenial: z.boolean().optional(),
    /** With `limit`: the limit is on this model alone. */
    limitedModel: text.optional(),
    /** Epoch milliseconds before which another session is pointless. */
    retryAt: amount.optional(),
  }),
  event('gate', {
    unit: text.optional(),
    /** Set when it ran inside a session's time. */
    session: text.optional(),
    name: text,
    command: text,
    tree: text,
    checkout: text,
    passed: z.boolean(),
    exitCode: amount.nullable(),
    durationMs: amount,
    /** It passed, but only on a rerun. */
    flaky: z.boolean().optional(),
    /** The file in the run's log folder that holds the end of a failure's output. */
    log: text.optional(),
  }),
  event('checkpoint', {
    unit: text,
    commit: text,
    tree: text,
    /** Why the unit had nothing to do. */
    skipped: text.optional(),
    derived: z.boolean().optional(),
    /** On `verification`. */
    flags: z.array(flag).optional(),
    /** On `land`: the base has it, as against a branch that is only ready. */
    landed: z.boolean().optional(),
  }),
  event('checkpoint.dropped', { unit: text, commit: text, reason: text }),
  /** `proven` lists the tasks whose checks were seen to fail at this commit. */
  event('freeze', { commit: text, proven: texts }),
  /** A commit that cplat made itself. */
  event('commit', {
    purpose: z.enum(['tick', 'skip', 'rework', 'review', 'merge', 'pull', 'hook']),
    unit: text.optional(),
    parent: text,
    commit: text,
  }),
  /** The operator's files or refs changed while a session ran unconfined. `ref` holds them as they were. */
  event('outside', { unit: text, changes: texts, ref: text }),
  /** The pre-commit hook has seen the run's whole change at this tree. */
  event('hook', { unit: text, tree: text, refusal: text.optional() }),
  /** Under `--squash`, `commit` is what lands in place of the branch at `head`. */
  event('squashed', { head: text, commit: text }),
  event('saved', { ref: text, what: text }),
  event('approval', {
    verdict: z.enum(['allow', 'deny', 'skip']),
    by: z.enum(['person', '--yes']),
    commit: text,
    /** The messages of the flags that were shown. */
    flags: texts,
    /** With `deny`: the rework asked for. */
    reason: text.optional(),
  }),
  event('wait', { unit: text.optional(), reason: text, until: text, advice: text.optional() }),
  event('escalated', { unit: text.optional(), reason: text, cause, detail: text.optional() }),
  event('pr.pushed', { commit: text }),
  event('pr.opened', { number: amount, url: text, reused: z.boolean() }),
  event('pr.titled', { title: text }),
  /** Someone else has pushed to the pull request. */
  event('pr.pulled', { commit: text }),
  /** The pull request's body could not be brought up to date. */
  event('pr.stale', { why: text }),
  event('pr.waiting', { commit: text, reason: text, until: text }),
  /** Red CI goes to a session. `failed` names the checks. */
  event('pr.red', { commit: text, failed: text }),
  event('pr.merging', { commit: text }),
  event('pr.merged', { commit: text, own: z.boolean() }),
  event('note', { text }),
  event('skip', { unit: text }),
  event('stop', {}),
]);

export type RunEvent = z.infer<typeof runEventSchema>;
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
export type StampedEvent = RunEvent & Pick<Stamp, 'at'>;

export type RunCommand = z.infer<typeof command>;
export type RunOptions = z.infer<typeof options>;
export type RunRules = z.infer<typeof rules>;
/** Without `usd`, dollars are not capped. */
export type Budget = EventOf<'units'>['budget'];
export type Spent = Required<Budget>;
export type Ending = z.infer<typeof ending>;
export type Cause = z.infer<typeof cause>;
export type EndState = z.infer<typeof endState>;
