import { join } from 'node:path';
import Mustache from 'mustache';
import { replaceFile } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { buildRepoMap, minifiedTree } from '../../host/git/repo-map.ts';
import { oneLine, printable, shortSha } from '../../host/text/text.ts';
import { type Evidence, liveTasks, pathsNamedIn } from '../../units/evidence.ts';
import type { Plan, Task } from '../../units/plan/plan.ts';
import { gatesOwed } from '../../units/rules/task.ts';
import { kindOf, planPath, reviewPath, taskIdOf } from '../../units/unit.ts';
import type { Unmet } from '../../units/verdict.ts';
import { evidenceFor } from '../branch/evidence.ts';
import type { Run } from '../run.ts';
import { SETBACKS } from '../state/history.ts';
import frame from './prompts/frame.md';
import guidance from './prompts/guidance.md';
import land from './prompts/land.md';
import mend from './prompts/mend.md';
import planJob from './prompts/plan.md';
import redTests from './prompts/red-tests.md';
import review from './prompts/review.md';
import taskJob from './prompts/task.md';

/** A spec this short costs less in the prompt than the model request that would read it. */
const INLINE_SPEC_CHARS = 6000;
const LIST_CHARS = 24_000;
const MOST_PATHS = 20;

/** Values go in as they are: a `{{` in a user's text is not looked at again. */
function render(template: string, view: object): string {
  const text = Mustache.render(template, view, {}, { escape: (value) => printable(String(value)) });
  return text.replace(/\n{3,}/g, '\n\n').trim();
}

function listed(names: string[]): string {
  return (
    names.slice(0, MOST_PATHS).join(', ') + (names.length > MOST_PATHS ? ` and ${names.length - MOST_PATHS} more` : '')
  );
}

/** The appended system prompt. It must be the same for every session of a run, or it is not cached. */
export function guidanceFor({ history: { started }, ready, source }: Run): string {
  const gates = Object.entries(ready.rules.gates).map(([name, command]) => `${name} \`${command}\``);
  const view = {
    branch: started.branch,
    spec: started.spec.path,
    list: source.format !== 'spec',
    plan: planPath(started.spec.dir),
    gates: gates.join(', ') || 'none',
  };
  return render(guidance, view);
}

export async function promptFor(
  run: Run,
  head: Commit,
  unit: string,
  plan: Plan | undefined,
  shortfall: Unmet,
): Promise<string> {
  const { history, branch, work } = run;
  const task = plan?.tasks.find(({ id }) => id === taskIdOf(unit));
  const near = (task ? [task] : (plan?.tasks ?? [])).flatMap(({ files, check = '' }) => [
    ...files,
    ...pathsNamedIn(check).filter((word) => word.includes('/')),
  ]);
  const map = await buildRepoMap(work.worktree.path, {
    objects: branch.objects,
    commit: head.id,
    near: near.slice(0, 40),
  });
  return render(frame, {
    command: history.command,
    run: history.id,
    unit,
    job: await jobFor(run, evidenceFor(run, head, unit), unit, plan, task),
    notes: history.notes.map((note) => `- ${note}`).join('\n'),
    shortfall: shortfall.untouched ? '' : shortfall.why,
    earlier: describeEarlier(run, unit),
    uncommitted: unit === 'land' && work.isMerging() ? '' : listed(await work.dirtyPaths()),
    map: minifiedTree(map),
  });
}

async function jobFor(
  run: Run,
  evidence: Evidence,
  unit: string,
  plan: Plan | undefined,
  task: Task | undefined,
): Promise<string> {
  const { spec, base } = run.history.started;
  const { format, items } = run.source;
  const shared = {
    plan: planPath(spec.dir),
    review: reviewPath(spec.dir),
    skipped: listed([...run.history.skipped].flatMap((id) => taskIdOf(id) ?? [])),
    fork: shortSha(await evidence.forkPoint()),
    context: listed(spec.siblings.filter((path) => path !== planPath(spec.dir) && path !== reviewPath(spec.dir))),
  };
  const tasks = plan ? liveTasks(evidence, plan) : [];
  switch (kindOf(unit)) {
    case 'plan': {
      const open = items.filter(({ done }) => !done);
      const text = (await evidence.objects.text(evidence.start, spec.path)) ?? '';
      const specText = text.length <= INLINE_SPEC_CHARS ? text.trim() : '';
      const list =
        specText && format === 'spec'
          ? open.map(({ id }) => id).join(', ')
          : open.map(({ id, title }) => `${id}: ${oneLine(title, 160)}`).join('\n');
      const example = JSON.stringify(open[0]?.id) ?? '';
      return render(planJob, {
        ...shared,
        list: format !== 'spec',
        extending: evidence.derived.has('red-tests'),
        items: inlineOrFile(run, 'items.txt', list),
        example,
        specText,
      });
    }
    case 'red-tests': {
      const list = tasks.filter(({ saysNone }) => !saysNone).map((each) => describeTask(run, each));
      return render(redTests, {
        ...shared,
        tasks: inlineOrFile(run, 'tasks.txt', list.join('\n\n')),
        criteria: format === 'spec' && items.length > 0,
      });
    }
    case 'task':
      return render(taskJob, { ...shared, ...taskView(run, evidence, plan, task) });
    case 'verification': {
      return render(evidence.review.wanted ? review : mend, {
        ...shared,
        elsewhere: format === 'spec' ? '' : listed(plan?.elsewhere ?? []),
        reworks: run.history.reworks.map((reason) => `- ${reason}`).join('\n'),
      });
    }
    case 'land':
      return render(land, { base, merging: run.work.isMerging() });
  }
}

function taskView(run: Run, evidence: Evidence, plan: Plan | undefined, task: Task | undefined): object {
  if (!plan || !task) return { rule: 'its rule holds' };
  const gates = gatesOwed(evidence, plan, task).map((gate) => `the ${gate} gate passes`);
  const proof =
    task.check === undefined ? "your commits change something outside the spec's folder" : 'its check passes';
  const tasks = liveTasks(evidence, plan);
  return {
    task: describeTask(run, task),
    rule: [proof, ...gates].join(' and '),
    unchecked: task.check === undefined,
    unwritten: task.check !== undefined && !evidence.everProven.has(task.id),
    rework: task.id.startsWith('rework-'),
    noVerify: tasks.slice(tasks.indexOf(task) + 1).some(({ check }) => check !== undefined),
  };
}

function describeTask({ source }: Run, { id, title, covers, files, check, notes }: Task): string {
  const titleOf = (item: string): string => oneLine(source.items.find((each) => each.id === item)?.title ?? '', 400);
  return [
    `${id}: ${title}`,
    ...covers.slice(0, 50).map((item) => `covers ${item}: ${titleOf(item)}`),
    ...(files.length > 0 ? [`files: ${listed(files)}`] : []),
    ...(check === undefined ? [] : [`check: ${check}`]),
    ...(notes ? [`notes: ${notes}`] : []),
  ].join('\n');
}

function inlineOrFile({ journal }: Run, name: string, text: string): string {
  if (text.length <= LIST_CHARS) return text;
  replaceFile(join(journal.dir, name), text);
  return `(The list is long. Read it with the shell from ${join(journal.dir, name)}.)`;
}

function describeEarlier({ history }: Run, unit: string): string {
  const last = history.sessionsOf(unit).findLast(({ ended }) => ended && !SETBACKS.has(ended.ending));
  if (!last?.ended || last.succeeded) return '';
  const { ending, message, deniedTools, progress, commit } = last.ended;
  const how: Partial<Record<string, string>> = {
    overflow: 'ran out of context, so read less at a time',
    finished: 'stopped short',
  };
  const stray = history.saved.filter(({ what }) => what.startsWith('commits')).at(-1);
  return [
    `The last session on this unit ${how[ending] ?? 'was cut off'}.`,
    progress
      ? `Its work: \`git log ${shortSha(last.started.commit)}..${shortSha(commit)}\`.`
      : 'It committed nothing new on this branch.',
    stray && `There are ${stray.what} in ${stray.ref}; cherry-pick what is of use.`,
    deniedTools && `It was denied the use of: ${deniedTools.join(', ')}. Find another way.`,
    ending === 'finished' && message && `Its last words: ${oneLine(message, 600)}`,
  ]
    .filter(Boolean)
    .join(' ');
}
