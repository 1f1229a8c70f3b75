import { join } from 'node:path';
import { readText } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { lastChars, oneLine, shortSha } from '../../host/text/text.ts';
import { type Evidence, liveTasks } from '../../units/evidence.ts';
import { type Plan, requirementsOf, type Task } from '../../units/plan/plan.ts';
import { currentProof } from '../../units/rules/proof.ts';
import { gatesOwed } from '../../units/rules/task.ts';
import { kindOf, planPath, reviewPath, taskIdOf } from '../../units/unit.ts';
import type { Unmet } from '../../units/verdict.ts';
import { evidenceFor, type Judging } from '../branch/evidence.ts';
import type { RunFacts, RunWith } from '../run.ts';
import { ENDINGS } from '../state/endings.ts';
import type { History } from '../state/history.ts';
import type { Brief } from './brief.ts';
import { capped, committedText, fenced, listed } from './excerpts.ts';
import frame from './prompts/frame.md';
import land from './prompts/land.md';
import mend from './prompts/mend.md';
import planJob from './prompts/plan.md';
import redTests from './prompts/red-tests.md';
import review from './prompts/review.md';
import taskJob from './prompts/task.md';
import { proofText } from './proof-text.ts';
import { render } from './render.ts';
import { changeFor, filesFor, staleFor } from './unit-files.ts';

const LIST_CHARS = 24_000;
const FAILURE_CHARS = 800;
const REVIEW_CHARS = 4000;
const RUNNER_LINE =
  /node:(?:internal|\w+:\d)|node_modules\/|site-packages\/|^ℹ |\/src\/(?:testing|runtime)\/\w+\.go:|^(?:created by )?testing\.|^panic\(/;

export interface Assignment {
  unit: string;
  head: Commit;
  plan: Plan | undefined;
  shortfall: Unmet;
}

/** What to do, and the files that it takes. */
type Job = [words: string, files?: string];

/** The message of a session: what its brief does not say. */
export async function promptFor(run: Judging & RunWith<'work'>, brief: Brief, assignment: Assignment): Promise<string> {
  const { history, work } = run;
  const { unit, shortfall } = assignment;
  const [job, files] = await jobFor(run, brief, assignment);
  const words = render(frame, {
    ...{ command: history.command, run: history.id, unit, job },
    notes: history.notes.map((note) => `- ${note}`).join('\n'),
    shortfall: shortfall.untouched ? '' : shortfall.why,
    earlier: describeEarlier(history, unit),
    uncommitted: unit === 'land' && work.isMerging() ? '' : listed(await work.dirtyPaths()),
  });
  return files ? `${words}\n\n${files}` : words;
}

async function jobFor(
  run: Judging & RunWith<'work'>,
  brief: Brief,
  { unit, head, plan, shortfall }: Assignment,
): Promise<Job> {
  const { history, source } = run;
  const { spec, base } = history.started;
  const evidence = evidenceFor(run, head, unit);
  const shared = {
    plan: planPath(spec.dir),
    review: reviewPath(spec.dir),
    skipped: listed([...history.skipped].flatMap((id) => taskIdOf(id) ?? [])),
    criteria: source.format === 'spec' || source.items.length === 0,
  };
  const kind = kindOf(unit);
  if (kind === 'land') return [render(land, { base, merging: run.work.isMerging() }), await staleFor(evidence, brief)];
  if (kind === 'plan' || !plan) return [render(planJob, { ...shared, ...(await planView(run, evidence)) })];
  if (kind === 'verification') {
    // The operator approves on the last review alone, so it must not lose the warnings of the one before.
    const earlier = history.sentBack && (await committedText(evidence.objects, history.sentBack, shared.review));
    const words = render(evidence.review.wanted ? review : mend, {
      ...shared,
      elsewhere: source.format === 'spec' ? '' : listed(plan.elsewhere),
      proof: evidence.review.wanted ? proofText(await currentProof(evidence), shared.review) : '',
      earlier: earlier && fenced('', capped(earlier, REVIEW_CHARS, `read ${shared.review}`)).trimStart(),
      reworks: history.reworks.map((reason) => `- ${reason}`).join('\n'),
    });
    return [words, await changeFor(evidence, brief)];
  }
  const tasks = liveTasks(evidence, plan);
  const task = tasks.find(({ id }) => id === taskIdOf(unit));
  if (!task) {
    const tested = tasks.filter(({ saysNone }) => !saysNone);
    const list = capped(
      tested.map((each) => describeTask(run, plan, each, false)).join('\n\n'),
      LIST_CHARS,
      `read ${shared.plan}`,
    );
    return [render(redTests, { ...shared, tasks: list }), await filesFor(evidence, brief, plan, tested)];
  }
  const gates = gatesOwed(evidence, plan, task);
  const proof = task.check === undefined ? "you have changed something outside the spec's folder" : 'the check passes';
  const rework = task.id.startsWith('rework-');
  const words = render(taskJob, {
    ...{ ...shared, rework },
    task: describeTask(run, plan, task, true),
    rule: gates.length > 0 ? `${proof}, and these gates pass: ${gates.join(', ')}` : proof,
    unchecked: task.check === undefined,
    unwritten: task.check !== undefined && !evidence.everProven.has(task.id),
    failure: shortfall.red ? '' : lastFailure(run, task),
  });
  return [words, await (rework ? changeFor(evidence, brief) : filesFor(evidence, brief, plan, [task]))];
}

async function planView({ source, history }: RunFacts, { objects, head, derived }: Evidence): Promise<object> {
  const open = source.items.filter(({ done }) => !done);
  const items =
    source.format === 'spec'
      ? open.map(({ id }) => id).join(', ')
      : open.map(({ id, title }) => `${id}: ${oneLine(title, 160)}`).join('\n');
  const configs = await Promise.all(['biome.json', 'biome.jsonc'].map((name) => objects.file(head.id, name)));
  return {
    list: source.format !== 'spec' && open.length > 0,
    extending: derived.has('red-tests'),
    items: capped(items, 4 * LIST_CHARS, `read ${history.started.spec.path}`),
    example: JSON.stringify(open[0]?.id ?? 'AC-1'),
    // It takes front matter for Markdown, and breaks it.
    biome: configs.some(Boolean),
  };
}

/** `withTitles`: each thing that it covers is spelt out, although the brief has it too. */
function describeTask({ source }: RunFacts, plan: Plan, task: Task, withTitles: boolean): string {
  const { id, title, covers, files, revises, check, notes } = task;
  const required = requirementsOf(source, plan);
  const titleOf = (item: string): string => oneLine(required.find((each) => each.id === item)?.title ?? '', 400);
  const spelt = withTitles || source.format !== 'spec';
  const lines = [
    `${id}: ${title}`,
    ...(spelt
      ? covers.slice(0, 50).map((item) => `covers ${item}: ${titleOf(item)}`)
      : [covers.length > 0 && `covers: ${listed(covers, 50)}`]),
    files.length > 0 && `files: ${listed(files)}`,
    revises.length > 0 && `revises: ${listed(revises)}`,
    check !== undefined && `check: ${check}`,
    notes && `notes: ${notes}`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** Without the stack frames of the runner and the runtime, which say nothing of the task. */
function lastFailure({ history, journal }: RunWith<'journal'>, { check }: Task): string {
  const log = history.gates.findLast(({ command }) => command === check)?.log;
  const output = (log && readText(join(journal.dir, log))?.replaceAll(`${history.started.worktree}/`, '')) ?? '';
  const lines = output.split('\n').filter((line) => line.trim() && !RUNNER_LINE.test(line));
  return lines.length > 0 ? fenced('', lastChars(lines.join('\n'), FAILURE_CHARS)).trimStart() : '';
}

function describeEarlier(history: History, unit: string): string {
  const last = history.sessionsOf(unit).findLast(({ ended }) => ended && ENDINGS[ended.ending].kind !== 'setback');
  if (!last?.ended || last.succeeded) return '';
  const { ending, message, deniedTools, progress, commit } = last.ended;
  const how: Partial<Record<string, string>> = {
    overflow: 'ran out of context, so read less at a time',
    finished: 'stopped short',
  };
  const stray = history.saved.filter(({ what }) => what.startsWith('commits')).at(-1);
  const gaveUp = history.lastBlocked?.unit === unit && history.lastBlocked.why;
  return [
    gaveUp
      ? `An earlier session gave up, and the operator has asked for another try. It said: ${oneLine(gaveUp, 2000)}\n`
      : `The last session on this unit ${how[ending] ?? 'was cut off'}.`,
    progress && `Its work: \`git log ${shortSha(last.started.commit)}..${shortSha(commit)}\`.`,
    last.held && `Its last try was turned down: ${last.held.why}`,
    stray && `There are ${stray.what} in ${stray.ref}; cherry-pick what is of use.`,
    deniedTools && `It was denied the use of: ${deniedTools.join(', ')}. Find another way.`,
    ending === 'finished' && message && `Its last words: ${oneLine(message, 600)}`,
  ]
    .filter(Boolean)
    .join(' ');
}
