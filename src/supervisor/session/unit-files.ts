import { posix } from 'node:path';
import { patchBetween, pathsOf } from '../../host/git/trees.ts';
import { mentions } from '../../host/text/mentions.ts';
import { shortSha } from '../../host/text/text.ts';
import { type Evidence, isPaperwork, pathsNamedIn } from '../../units/evidence.ts';
import type { Plan, Task } from '../../units/plan/plan.ts';
import type { Brief } from './brief.ts';
import { Allowance, capped, committedText, fenced, listed, testsFor } from './excerpts.ts';

// The part of the repository that one unit would read, less what its brief already shows.

const FILES_CHARS = 32_000;
const DIFF_CHARS = 60_000;
/** A longer test file is shown only in the parts that name the task's criteria. */
const WHOLE_TEST_CHARS = 4000;
const MOST_FILES = 60;

/** The files of `tasks` and their tests, and which others have changed since the brief. */
export async function filesFor(evidence: Evidence, brief: Brief, plan: Plan, tasks: Task[]): Promise<string> {
  const { objects, head } = evidence;
  const changes = (await evidence.diff(brief.commit, head.id)).filter(({ path }) => !isPaperwork(evidence.spec, path));
  const changed = new Set(pathsOf(changes));
  const ids = tasks.flatMap(({ covers }) => covers);
  const others = plan.tasks.flatMap(({ covers }) => covers).filter((id) => !ids.includes(id));
  const named = tasks
    .flatMap(({ files, revises, check = '' }) => [...pathsNamedIn(check), ...files, ...revises])
    .map(posix.normalize);
  // A check may pick its tests by name, and the `test` of `go test` only looks like a path.
  const written = [...changed].filter(evidence.isTest);
  const namesItsTests = tasks.every(({ check = '' }) => pathsNamedIn(check).some((path) => written.includes(path)));
  const searched = namesItsTests ? [] : written.filter((path) => !named.includes(path));

  const [parts, shown] = [new Allowance(FILES_CHARS), new Set<string>()];
  for (const path of [...new Set([...searched.slice(0, MOST_FILES), ...named.slice(0, MOST_FILES), ...plan.read])]) {
    const inBrief = brief.files.has(path);
    const text = inBrief && !changed.has(path) ? undefined : await committedText(objects, head.id, path);
    if (text === undefined || (searched.includes(path) && !ids.some((id) => mentions(text, id)))) continue;
    const excerpt = evidence.isTest(path) && text.length > WHOLE_TEST_CHARS && testsFor(text, ids, others);
    const patch = inBrief && !excerpt && (await patchBetween(objects.cwd, brief.commit, head.id, [path]));
    const shortest = [
      excerpt ? fenced(`${path}, only the tests of this task`, excerpt) : [],
      patch ? fenced(`${path} has changed so`, patch.slice(patch.indexOf('\n@@') + 1)) : [],
      fenced(`${path}, as it is now`, text),
    ]
      .flat()
      .reduce((a, b) => (b.length < a.length ? b : a));
    if (parts.add(path, shortest) && !excerpt) shown.add(path);
  }
  const unshown = [...changed.difference(shown)];
  return [`${parts}`, describeStale(brief, unshown)].filter(Boolean).join('\n\n');
}

/** All that the run has changed. */
export async function changeFor(evidence: Evidence, brief: Brief): Promise<string> {
  const { objects, head, spec } = evidence;
  const fork = await evidence.forkPoint();
  const changes = (await evidence.diff(fork, head.id)).filter(({ path }) => !isPaperwork(spec, path));
  const paths = pathsOf(changes);
  const patch = paths.length > 0 ? await patchBetween(objects.cwd, fork, head.id, paths.slice(0, 1000)) : '';
  // Lock files and their like are the longest, and the least worth reading.
  const byFile = patch
    .split(/^(?=diff --git )/m)
    .map((part) => part.replace(/^(?:index |--- |\+\+\+ ).*\n(?=--- |\+\+\+ |@@ )/gm, ''));
  const ordered = patch.length > DIFF_CHARS ? byFile.toSorted((a, b) => a.length - b.length) : byFile;
  const whole = `git diff ${shortSha(fork)} HEAD`;
  const pointer = `${whole} -- <path>, of ${listed(paths, 100)}`;
  return [
    fenced(`The change (${whole})`, capped(ordered.join(''), DIFF_CHARS, pointer)),
    await staleFor(evidence, brief),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export async function staleFor({ diff, head }: Evidence, brief: Brief): Promise<string> {
  const changed = pathsOf(await diff(brief.commit, head.id)).filter((path) => brief.files.has(path));
  return describeStale(brief, changed);
}

function describeStale({ files, commit }: Brief, changed: string[]): string {
  const { stale = [], other = [] } = Object.groupBy(changed, (path) => (files.has(path) ? 'stale' : 'other'));
  return [
    stale.length > 0 &&
      `These have changed since the system prompt showed them, so do not rely on that copy: ${listed(stale, stale.length)}`,
    other.length > 0 && `Also changed since ${shortSha(commit)}: ${listed(other, 10)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
