import { editTree, pathsOf, type TreeEntry } from '../../host/git/trees.ts';
import { type Finding, namesOf, shortList } from '../findings.ts';
import type { TestRunner } from '../running/test-runner.ts';
import type { Project } from '../subject.ts';
import { movesAlongWith, withOldPaths } from './moves.ts';
import { canAlterOldTests, reversed, type TestChange, withTestsOf } from './test-changes.ts';

/** A test that fails; with no name, a command whose runner names none. */
export interface Failure {
  id: string;
  name?: string;
  file?: string;
}

export interface Rerun {
  /** The tree that has the tests as they were, and the tree whose code they judge. */
  since: string;
  head: string;
  /** The changes to tests that are to be undone. */
  changes: TestChange[];
  /** Further files to put in place. */
  overrides?: Map<string, TreeEntry | undefined>;
  /** `stayed` are the renamed tests that keep their new path. */
  failuresOn(runner: TestRunner, stayed: TestChange[]): Promise<Failure[]>;
}

/** What fails when the new code is given the tests as they were. Nothing runs unless a change could matter. */
export async function failuresAsWritten(project: Project, rerun: Rerun): Promise<Failure[]> {
  const { since, head, overrides = new Map() } = rerun;
  const moves = (await project.diff(since, head)).filter(
    ({ oldPath, path }) => oldPath !== path && !project.isTest(oldPath),
  );
  // A rename can hide a test from its runner, so it is undone too, unless the test only went along with its code.
  const wentAlong = movesAlongWith(moves);
  const stayed = rerun.changes.filter((change) => change.before?.id === change.after?.id && wentAlong(change));
  const changes = rerun.changes.filter((change) => !stayed.includes(change));
  if (!changes.some(canAlterOldTests)) return [];

  const undone = await withTestsOf(project, head, changes.map(reversed));
  let fewest: Failure[] | undefined;
  for await (const id of withOldPaths(project.objects, await editTree(project.objects.cwd, undone, overrides), moves)) {
    const failures = await project.onTree('used', id, (runner) => rerun.failuresOn(runner, stayed));
    if (failures.length === 0) return [];
    if (!fewest || failures.length < fewest.length) fewest = failures;
  }
  return fewest ?? [];
}

export function onlyWithEdits(since: string, changes: TestChange[], failures: Failure[]): Finding {
  const edited = changes.filter(({ before }) => before);
  const own = edited.filter(({ oldPath }) => failures.some(({ file }) => file === oldPath));
  const paths = pathsOf([own, edited, changes.filter(canAlterOldTests)].find(({ length }) => length > 0) ?? []);
  const named = failures.flatMap(({ name }) => (name === undefined ? [] : { name }));
  const which = named.length > 0 ? ` (as they were, it fails ${namesOf(named)})` : '';
  const message = `the code passes only with the edited tests: ${shortList(paths, 10)}${which}`;
  return { kind: 'edited-test', message, since, paths };
}
