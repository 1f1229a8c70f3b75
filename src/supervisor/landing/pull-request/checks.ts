import * as z from 'zod';
import { oneLine } from '../../../host/text/text.ts';
import { Declined, type Gh } from './gh.ts';

/** `halted`: it ended with no verdict on the code, so a session has nothing to mend. */
type CheckState = 'green' | 'pending' | 'red' | 'halted';
export type CiState = CheckState | 'silent';

export interface Check {
  name: string;
  state: CheckState;
  /** GitHub's own word for the state. */
  word: string;
  url?: string;
  /** What the check says of itself. */
  report?: string;
  /** Its job in GitHub Actions. */
  job?: number;
}

export interface Reported {
  checks: Check[];
  /** The files of the workflows that have begun. Undefined if jobs have, and GitHub does not say whose. */
  workflows: string[] | undefined;
}

const optionalText = z.string().nullish();
const total_count = z.number().optional();
const runFields = { id: z.number().default(0), status: optionalText, conclusion: optionalText, html_url: optionalText };

const checkRunSchema = z.object({
  ...runFields,
  name: z.string(),
  app: z.object({ slug: optionalText }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: optionalText, summary: optionalText, text: optionalText }).nullish(),
});
const workflowRunSchema = z.object({
  ...runFields,
  name: optionalText,
  path: optionalText,
  event: optionalText,
  workflow_id: z.number().optional(),
  check_suite_id: z.number().optional(),
  run_attempt: z.number().default(1),
});
const statusSchema = z.object({
  context: z.string(),
  state: z.string(),
  description: optionalText,
  target_url: optionalText,
});

type CheckRun = z.infer<typeof checkRunSchema>;
type WorkflowRun = z.infer<typeof workflowRunSchema>;

/** Any other word, such as `cancelled`, `stale` or `action_required`, is `halted`. */
const STATES: Partial<Record<string, CheckState>> = {
  success: 'green',
  neutral: 'green',
  skipped: 'green',
  pending: 'pending',
  failure: 'red',
  error: 'red',
  timed_out: 'red',
  startup_failure: 'red',
};

export function checkOf(name: string, word: string, url?: string | null): Check {
  return { name, word, state: STATES[word] ?? 'halted', url: url ?? undefined };
}

/** All that has reported on one commit: workflow runs, check runs and commit statuses. */
export async function readChecks(gh: Gh, repository: string, commit: string): Promise<Reported> {
  let missed = false;
  async function list<T>(path: string, key: string, item: z.ZodType<T>, filter?: Record<string, string>): Promise<T[]> {
    const schema = z.object({ total_count, [key]: z.array(item) });
    const pages = await gh.pages(`repos/${repository}/${path}`, schema, filter);
    const items = pages.flatMap((page) => page[key] as T[]);
    // One that is added between two pages pushes another out of sight.
    missed ||= Number(pages.at(-1)?.total_count) > items.length;
    return items;
  }
  // Workflow runs come first: one that has finished by then has all its jobs in the list that follows.
  const workflows = await list('actions/runs', 'workflow_runs', workflowRunSchema, { head_sha: commit }).catch(
    (error: unknown) => {
      // A server that has Actions turned off.
      if (error instanceof Declined && error.status === 404) return [];
      throw error;
    },
  );
  const [runs, statuses] = await Promise.all([
    list(`commits/${commit}/check-runs`, 'check_runs', checkRunSchema),
    list(`commits/${commit}/status`, 'statuses', statusSchema),
  ]);
  const checks = [
    ...checksIn(workflows, runs),
    ...statuses.map((each) => ({
      ...checkOf(each.context, each.state, each.target_url),
      report: each.description ?? '',
    })),
    ...(missed ? [checkOf('checks not listed yet', 'pending')] : []),
  ];
  const unnamed = workflows.length > 0 ? workflows.some(({ path }) => !path) : runs.some(isJob);
  return { checks, workflows: unnamed ? undefined : workflows.map(({ path }) => path?.replace(/@.*/, '') ?? '') };
}

const isJob = ({ app }: CheckRun): boolean => (app?.slug ?? 'github-actions') === 'github-actions';

function resultOf(name: string, { status, conclusion, html_url }: CheckRun | WorkflowRun): Check {
  return checkOf(name, (status === 'completed' && conclusion) || 'pending', html_url);
}

/** The newest of each kind. A skipped one, such as a label sets off, has tested nothing and so replaces nothing. */
function newest<T extends CheckRun | WorkflowRun>(runs: T[], kind: (run: T) => string): T[] {
  const kinds = Map.groupBy(
    runs.toSorted((a, b) => a.id - b.id),
    kind,
  );
  return [...kinds.values()].flatMap(
    (same) => same.findLast(({ conclusion }) => conclusion !== 'skipped') ?? same.slice(-1),
  );
}

/** GitHub lists every run on a commit. As for `gh pr checks`, one replaces another only of the same workflow and event. */
function checksIn(workflows: WorkflowRun[], runs: CheckRun[]): Check[] {
  const current = newest(workflows, (run) => `${run.workflow_id ?? run.name} ${run.event}`);
  const workflowOf = ({ check_suite: suite }: CheckRun): WorkflowRun | undefined =>
    workflows.find(({ check_suite_id }) => suite && check_suite_id === suite.id);
  const counted = newest(runs, (run) => `${run.app?.slug} ${workflowOf(run)?.id} ${run.name}`).flatMap((run) => {
    const workflow = workflowOf(run);
    if (workflow && !current.includes(workflow)) return [];
    const report = [run.output?.title, run.output?.summary, run.output?.text].filter(Boolean).join('\n');
    const check = { ...resultOf(run.name, run), report, job: isJob(run) ? run.id : undefined };
    // A failed job stays listed until the rerun of its workflow reaches it.
    const rerunning = workflow && workflow.run_attempt > 1 && workflow.status !== 'completed';
    return { workflow, check: rerunning && check.state !== 'green' ? checkOf(run.name, 'pending') : check };
  });
  // A workflow speaks for itself where its jobs do not: a job that needs others is not listed until they have ended.
  const unexplained = current.flatMap((workflow) => {
    const own = resultOf(workflow.name ?? 'a workflow', workflow);
    const shown = counted.some((each) => each.workflow === workflow && each.check.state === own.state);
    return shown || own.state === 'green' ? [] : own;
  });
  return [...counted.map(({ check }) => check), ...unexplained];
}

export function ciState(checks: Pick<Check, 'state'>[]): CiState {
  const worstFirst = ['red', 'pending', 'halted', 'green'] as const;
  return worstFirst.find((state) => checks.some((check) => check.state === state)) ?? 'silent';
}

export function namesOf(checks: Check[], state: CiState): string {
  const named = checks.filter((check) => check.state === state);
  return oneLine(named.map(({ name, word }) => (state === 'halted' ? `${name} (${word})` : name)).join(', '), 300);
}
