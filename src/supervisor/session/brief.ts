import { posix } from 'node:path';
import type { Commit } from '../../host/git/objects.ts';
import { buildRepoMap, minifiedTree } from '../../host/git/repo-map.ts';
import { oneLine, shortSha } from '../../host/text/text.ts';
import { bodyOf } from '../../units/plan/front-matter.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { planPath, reviewPath } from '../../units/unit.ts';
import { ticketOf, withTicket } from '../branch/subjects.ts';
import type { RunFacts } from '../run.ts';
import { Allowance, capped, committedText, fenced } from './excerpts.ts';
import guidance from './prompts/guidance.md';
import { render } from './render.ts';

/** What every session starts with. It is the same to the byte once there is a plan, so the service caches it. */
export interface Brief {
  text: string;
  /** What it shows is as of this commit. */
  commit: string;
  /** The files that it shows whole. */
  files: ReadonlySet<string>;
}

const SPEC_CHARS = 24_000;
const PLAN_CHARS = 8000;
const FILES_CHARS = 48_000;
const MOST_FILES = 40;
/** What a byte costs to read from the cache, as a share of what it costs to write there. */
const READ_SHARE = 0.1 / 1.25;

const NO_TESTS_YET =
  "the project has no tests yet. Whoever writes the first ones sets up the language's usual test runner with them, such as a `test` script in package.json: cplat takes the gates from that.";

const latest = new WeakMap<object, Brief>();

export async function briefFor(run: RunFacts, head: Commit, worktree: string): Promise<Brief> {
  const planned = run.history.checkpoints.get('plan')?.commit;
  const known = latest.get(run.history);
  if (planned && known?.commit === planned) return known;
  const brief = await writeBrief(run, planned ?? head.id, planned !== undefined, worktree);
  if (planned) latest.set(run.history, brief);
  return brief;
}

async function writeBrief(run: RunFacts, commit: string, planned: boolean, worktree: string): Promise<Brief> {
  const { history, ready, branch, source } = run;
  const { objects } = branch;
  const { spec } = history.started;
  const path = planPath(spec.dir);
  const reading = planned ? await branch.planAt(commit, path) : undefined;
  const plan = reading?.ok ? reading.plan : undefined;
  const gates = Object.entries(ready.rules.gates).map(([name, command]) => `${name} \`${command}\``);
  const ticket = ticketOf(history)
    ? withTicket(history, 'feat: add a thing').replace('\n\n', ', then the trailer ')
    : '';
  const specText = (await objects.text(ready.commit, spec.path)) ?? '';

  const background = spec.siblings.filter((each) => each !== path && each !== reviewPath(spec.dir));
  const wanted = [...new Set([...(plan ? sharedFiles(plan) : pathsIn(specText)), ...background])];
  const [shown, files] = [new Allowance(FILES_CHARS), new Set<string>()];
  for (const file of wanted.filter((each) => each !== spec.path && each !== path)) {
    const text = files.size < MOST_FILES ? await committedText(objects, commit, file) : undefined;
    if (text !== undefined && shown.add(file, fenced(file, text))) files.add(file);
  }
  const near = plan?.tasks.flatMap((task) => task.files) ?? wanted;
  const text = [
    render(guidance, {
      list: source.format !== 'spec',
      plan: path,
      gates: ready.rules.gatesPending ? NO_TESTS_YET : gates.join(', ') || 'none',
      ticket,
    }),
    fenced(`The spec, ${spec.path}`, capped(specText, SPEC_CHARS, `read ${spec.path}`)),
    plan &&
      fenced(
        'The plan, in short',
        capped(outline(plan, (await objects.text(commit, path)) ?? ''), PLAN_CHARS, `read ${path}`),
      ),
    `The repository as it stood at commit ${shortSha(commit)}. The message says what has changed since.`,
    minifiedTree(await buildRepoMap(worktree, { objects, commit, near: near.slice(0, MOST_FILES) })),
    `${shown}`,
  ];
  return { text: text.filter(Boolean).join('\n\n'), commit, files };
}

function outline({ criteria, tasks }: Plan, planText: string): string {
  const lines = [
    ...criteria.map(({ id, text }) => `${id}: ${text}`),
    ...tasks.map(({ id, title }) => `Task ${id}: ${oneLine(title, 100)}`),
  ];
  return [bodyOf(planText).trim(), ...lines].filter(Boolean).join('\n');
}

/** A file goes here when that costs less than sending it to each session that needs it. The test writer needs them all. */
function sharedFiles({ read, tasks }: Plan): string[] {
  const users = Map.groupBy(
    tasks.flatMap(({ files }) => files),
    posix.normalize,
  );
  const sessions = tasks.length + 2;
  const repays = [...users].filter(([, uses]) => uses.length >= READ_SHARE * sessions);
  return [...read.map(posix.normalize), ...repays.toSorted((a, b) => b[1].length - a[1].length).map(([file]) => file)];
}

/** The words of a spec that could name a file. */
function pathsIn(text: string): string[] {
  return [...new Set(text.slice(0, SPEC_CHARS).match(/[\w@][\w@/.-]*\.[a-z]\w*/gi))].slice(0, 200);
}
