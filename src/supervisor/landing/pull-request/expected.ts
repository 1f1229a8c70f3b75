import picomatch from 'picomatch';
import * as z from 'zod';
import { looseYaml } from '../../../host/config/detect/recipes.ts';
import type { GitObjects } from '../../../host/git/objects.ts';
import { git } from '../../../host/git/run.ts';
import { CI_PATHS } from '../../../units/guard/ci-edits.ts';
import type { RunFacts } from '../../run.ts';
import { unlessDeclined } from './gh.ts';
import type { Pulls } from './github.ts';

// A check that has not begun is in none of GitHub's lists, so what is still to come is worked out from the repository.

export interface Expected {
  /** The checks that the base's rules demand. */
  required: string[];
  /** The workflows that this pull request sets off. */
  workflows: string[];
  /** Other CI that may report: another service, or a workflow that only some paths set off. */
  possible: string[];
}

const WORKFLOWS = '.github/workflows';

const globs = z
  .union([z.string(), z.array(z.coerce.string())])
  .transform((value) => [value].flat())
  .optional();
const triggerSchema = z.record(z.string(), globs).catch({});
const workflowSchema = z.object({
  on: z.union([
    z.record(z.string(), triggerSchema),
    globs.transform((events = []) => Object.fromEntries(events.map((event) => [event, {}]))),
  ]),
});
type Trigger = z.infer<typeof triggerSchema>;

/** The last pattern that matches decides, and `!` turns it round. */
function isListed(patterns: string[], branch: string): boolean {
  const matches = (pattern: string): boolean =>
    // Unlike in a glob, `**` crosses slashes wherever it stands.
    picomatch.isMatch(branch, pattern.replace(/^!/, ''), { dot: true, bash: pattern.includes('**') });
  return patterns.findLast((pattern) => /[^!]/.test(pattern) && matches(pattern))?.startsWith('!') === false;
}

function firesOn(trigger: Trigger | undefined, branch: string | undefined): trigger is Trigger {
  if (!trigger || branch === undefined) return false;
  const { branches, 'branches-ignore': ignored, tags, 'tags-ignore': otherTags, types } = trigger;
  if (types && !types.includes('opened') && !types.includes('synchronize')) return false;
  if (branches) return isListed(branches, branch);
  return ignored ? !isListed(ignored, branch) : !tags && !otherTags;
}

/** Whether a workflow runs for a push of `branch`, which is undefined on a fork, with a pull request to `base`. */
export function chanceOfRunning(text: string, base: string, branch: string | undefined): 'sure' | 'maybe' | 'none' {
  const on: Record<string, Trigger> = workflowSchema.safeParse(looseYaml(text)).data?.on ?? {};
  const onPull = firesOn(on.pull_request, base) ? [on.pull_request] : [];
  const fired = [...onPull, ...(firesOn(on.push, branch) ? [on.push] : [])];
  const always = ({ paths, 'paths-ignore': ignored, types = ['opened', 'synchronize'] }: Trigger): boolean =>
    !paths && !ignored && types.includes('opened') && types.includes('synchronize');
  // This one runs as the base has it, which may not be as it stands here.
  return fired.some(always) ? 'sure' : fired.length > 0 || firesOn(on.pull_request_target, base) ? 'maybe' : 'none';
}

async function workflowFiles({ cwd }: GitObjects, commit: string): Promise<string[]> {
  const names = await git(cwd, ['ls-tree', '-z', '--name-only', commit, `${WORKFLOWS}/`]);
  return names.split('\0').filter((path) => /\.ya?ml$/.test(path));
}

/** Whether a workflow or an app holds the titles of pull requests to Conventional Commits. */
export async function wantsConventionalTitles(objects: GitObjects, commit: string): Promise<boolean> {
  const checker =
    /uses: *\S*(?:semantic-p(?:r|ull)|conventional-(?:pr|pull|commits?-(?:pr|title))|pr-conventional)|title.*\|.*commitlint/i;
  for (const path of await workflowFiles(objects, commit))
    if (checker.test((await objects.text(commit, path)) ?? '')) return true;
  return (await objects.file(commit, '.github/semantic.yml')) !== undefined;
}

/** Branch protection and rulesets each have their own list. Both can be read without being an administrator. */
async function requiredChecks({ gh, repository }: Pulls, base: string): Promise<string[]> {
  const [path, name] = [`repos/${repository.full_name}`, encodeURIComponent(base)];
  const contexts = z.object({ contexts: z.array(z.string()).optional() }).nullish();
  const branchSchema = z.object({ protection: z.object({ required_status_checks: contexts }).nullish() });
  const named = z.array(z.object({ context: z.string() })).optional();
  const rulesSchema = z.array(z.object({ parameters: z.object({ required_status_checks: named }).nullish() }));
  const [branch, rules = []] = await Promise.all([
    gh.get(`${path}/branches/${name}`, branchSchema).catch(unlessDeclined),
    gh.pages(`${path}/rules/branches/${name}`, rulesSchema).catch(unlessDeclined),
  ]);
  const ruled = rules.flat().flatMap(({ parameters }) => parameters?.required_status_checks ?? []);
  return [
    ...new Set([
      ...(branch?.protection?.required_status_checks?.contexts ?? []),
      ...ruled.map(({ context }) => context),
    ]),
  ];
}

async function disabledWorkflows({ gh, repository }: Pulls): Promise<string[]> {
  const schema = z.object({ workflows: z.array(z.object({ path: z.string(), state: z.string() })) });
  const pages = await gh.pages(`repos/${repository.full_name}/actions/workflows`, schema).catch(unlessDeclined);
  return (pages ?? [])
    .flatMap(({ workflows }) => workflows)
    .flatMap(({ path, state }) => (state === 'active' ? [] : path));
}

export async function expectedOf({ branch, history }: RunFacts, pulls: Pulls, commit: string): Promise<Expected> {
  const { objects } = branch;
  const { base } = history.started;
  const expected: Expected = { required: await requiredChecks(pulls, base), workflows: [], possible: [] };
  const files = await workflowFiles(objects, commit);
  const disabled = files.length > 0 ? await disabledWorkflows(pulls) : [];
  for (const path of files.filter((file) => !disabled.includes(file))) {
    const chance = chanceOfRunning(
      (await objects.text(commit, path)) ?? '',
      base,
      pulls.fork ? undefined : branch.name,
    );
    if (chance !== 'none') expected[chance === 'sure' ? 'workflows' : 'possible'].push(path);
  }
  for (const path of CI_PATHS.filter((each) => !each.startsWith('.github/')))
    if (await objects.read(`${commit}:${path}`)) expected.possible.push(path);
  return expected;
}
