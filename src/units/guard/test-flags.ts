import { posix } from 'node:path';
import { type Change, editTree, type TreeEntry, writeBlob } from '../../host/git/trees.ts';
import { codeOnly } from '../../proof/gate-changes/lexer.ts';
import type { Version } from '../../proof/gate-changes/runner-settings.ts';
import { isCaseFile } from '../../proof/test-files.ts';
import type { Evidence } from '../evidence.ts';
import type { Finding } from './flags.ts';
import { type Frozen, followRenames } from './frozen.ts';
import { carryOn, forwarderFor, movesAlongWith, wayTo } from './moves.ts';
import { declaredModules } from './rust-tests.ts';
import { addedSkipMarkers, testNames } from './skip-markers.ts';
import {
  blobText,
  canAlterOldTests,
  mayHoldInlineTests,
  reversed,
  type TestChange,
  testChanges,
  testTextAt,
  withTestsOf,
} from './test-changes.ts';

function pathsOf(changes: TestChange[]): string[] {
  return [...new Set(changes.flatMap(({ oldPath, path }) => [oldPath, path]))];
}

/** Runs the finished code against the tests as they were. A test gate that is red anyway can tell nothing. */
export async function editedTests(evidence: Evidence, frozen: Frozen, gateIsGreen: boolean): Promise<Finding[]> {
  const { head, objects, freeze } = evidence;
  const moves = (await evidence.diff(frozen.tree, head.tree)).filter(
    ({ oldPath, path }) => oldPath !== path && !evidence.isTest(oldPath),
  );
  // A rename can hide a test from its runner, so it is undone too, unless the test only went along with its code.
  const wentAlong = movesAlongWith(moves);
  const moved = frozen.changes.filter((change) => change.before?.id === change.after?.id && wentAlong(change));
  const changes = frozen.changes.filter((change) => !moved.includes(change));
  const paths: string[] = [];
  for (const change of changes)
    if (canAlterOldTests(change) || patchesOnImport(change.path, await blobText(evidence, change.after)))
      paths.push(...pathsOf([change]));
  if (paths.length === 0) return [];

  const checks = frozen.tasks.flatMap(({ id, check, done }) =>
    check && (freeze?.proven.includes(id) || (done && evidence.testsFrozen))
      ? followRenames(check, { ...frozen, changes: moved })
      : [],
  );
  const asTheyWere = await withTestsOf(evidence, head.tree, changes.map(reversed));
  const contested = new Map([...frozen.contested].filter(([path]) => evidence.isTest(path)));
  // The checks belong with the freeze's side of a contested file, so the base's side is held to the gate alone.
  const trials = new Map([
    [asTheyWere, [] as string[]],
    [await editTree(objects.cwd, asTheyWere, contested), checks],
  ]);
  for (const [tree, commands] of trials) {
    const passesOn = (trial: string): Promise<boolean> => passes(evidence, trial, gateIsGreen, commands);
    if (!(await passesOn(tree)) && !(await passesWithOldNames(evidence, tree, moves, passesOn)))
      return [onlyWithEdits(frozen.tree, paths)];
  }
  return [];
}

/** Python's runners import every test file into one process before they run any test. */
function patchesOnImport(path: string, text: string): boolean {
  return path.endsWith('.py') && /^(?:\w+\.\S+\s*=[^=]|[\w.]*\b(?:setattr|patch)\b)/m.test(codeOnly(text, 'python'));
}

/** Tries `tree` with a way to each moved file from where it was, so that the old tests' imports find the new code. */
async function passesWithOldNames(
  evidence: Evidence,
  tree: string,
  moves: Change[],
  passesOn: (tree: string) => Promise<boolean>,
): Promise<boolean> {
  const { cwd } = evidence.objects;
  const [links, forwarders] = [new Map<string, TreeEntry>(), new Map<string, TreeEntry>()];
  for (const move of moves) {
    links.set(move.oldPath, { mode: '120000', id: await writeBlob(cwd, wayTo(move)) });
    const forwarder = forwarderFor(move, await blobText(evidence, move.after));
    if (forwarder) forwarders.set(move.oldPath, { mode: '100644', id: await writeBlob(cwd, forwarder) });
  }
  if (links.size > 0 && (await passesOn(await editTree(cwd, tree, links)))) return true;
  return forwarders.size > 0 && passesOn(await editTree(cwd, tree, new Map([...links, ...forwarders])));
}

/** The freeze takes in what the `plan` session did to older tests, though that session had no reason to touch them. */
export async function editedWhilePlanning(evidence: Evidence, start: string, gateIsGreen: boolean): Promise<Finding[]> {
  const touched = new Set<string>();
  for (const { from, to } of gateIsGreen && evidence.testsFrozen ? evidence.sessionsOf('plan') : [])
    for (const { oldPath, before } of await testChanges(evidence, from, to)) if (before) touched.add(oldPath);
  if (touched.size === 0) return [];
  const changes = (await testChanges(evidence, start, evidence.head.tree)).filter(({ oldPath }) =>
    touched.has(oldPath),
  );
  const tree = await withTestsOf(evidence, evidence.head.tree, changes.map(reversed));
  return (await passes(evidence, tree, true, [])) ? [] : [onlyWithEdits(start, pathsOf(changes))];
}

function passes(evidence: Evidence, tree: string, withGate: boolean, checks: string[]): Promise<boolean> {
  return evidence.onTree('fresh', tree, async (runner) => {
    if (withGate && (await runner.gates(['test'], { rerun: true })).length > 0) return false;
    for (const check of checks) if (!(await runner.check(check)).passed) return false;
    return true;
  });
}

function onlyWithEdits(since: string, paths: string[]): Finding {
  const message = `the code passes only with the edited tests: ${paths.slice(0, 10).join(', ')}`;
  return { kind: 'edited-test', message, since, paths };
}

/** Removed tests and added skip markers count from the base, and also from the freeze, whose tests the base lacks. */
export async function weakenedTests(evidence: Evidence, frozen: Frozen): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  for (const since of [await evidence.forkPoint(), frozen.tree]) {
    const changes = await testChanges(evidence, since, evidence.head.tree);
    for (const change of changes) {
      const finding = await weakening(evidence, since, change, changes);
      if (finding) findings.set(finding.message, { ...finding, since, paths: pathsOf([change]) });
    }
  }
  return [...findings.values()];
}

async function weakening(
  evidence: Evidence,
  since: string,
  { path, oldPath, inline, ...sides }: TestChange,
  all: TestChange[],
): Promise<Finding | undefined> {
  const testsNow = (file: string): Promise<string> => testTextAt(evidence, evidence.head.tree, file);
  const [before, after] = [await testTextAt(evidence, since, oldPath), await testsNow(path)];
  const isCases = (file: string): boolean => evidence.isTest(file) && isCaseFile(file);
  const wereCases = inline || (sides.before && isCases(oldPath));
  const names = wereCases ? testNames(oldPath, before) : [];

  let removed = wereCases && !inline && !(sides.after && isCases(path));
  if (removed) {
    // It may have been split.
    const added: Version[] = [];
    for (const { path: file } of all.filter((each) => !each.before && isCases(each.path)))
      added.push({ path: file, text: await testsNow(file) });
    removed = !carryOn({ path: oldPath, text: before }, added);
  } else if (names.length > 0 && testNames(path, after).length === 0) {
    // Emptied, unless its tests live on elsewhere: inline ones go where their code goes.
    const elsewhere = new Set<string>();
    for (const other of all) for (const name of testNames(other.path, await testsNow(other.path))) elsewhere.add(name);
    removed = !names.every((name) => elsewhere.has(name));
  }
  if (removed) return { kind: 'removed-test', message: `removed the tests in ${oldPath}` };
  const [marker] = addedSkipMarkers(path, before, after);
  return marker === undefined
    ? undefined
    : { kind: 'skipped-test', message: `added a skip marker to ${path}: ${marker}` };
}

/** A Rust file that no `mod` names any more is not compiled, and cargo passes a filter that matches no test. */
export async function orphanedTests(evidence: Evidence, { tree }: Frozen): Promise<Finding[]> {
  const changes = (await evidence.diff(tree, evidence.head.tree)).filter(({ path }) => mayHoldInlineTests(path));
  const declared = new Set<string>();
  for (const { after } of changes)
    for (const name of declaredModules(await blobText(evidence, after))) declared.add(name);
  const findings: Finding[] = [];
  for (const { oldPath, before } of changes) {
    const folder = /(^|\/)(lib|main|mod)\.rs$/.test(oldPath) ? posix.dirname(oldPath) : oldPath.slice(0, -'.rs'.length);
    const dropped = declaredModules(await blobText(evidence, before)).filter((name) => !declared.has(name));
    for (const file of dropped.flatMap((name) => [
      posix.join(folder, `${name}.rs`),
      posix.join(folder, name, 'mod.rs'),
    ])) {
      if (!(await testTextAt(evidence, evidence.head.tree, file))) continue;
      const message = `the tests in ${file} are no longer compiled`;
      findings.push({ kind: 'removed-test', message, since: tree, paths: [oldPath] });
    }
  }
  return findings;
}

/** `go test ./...` stops at a folder that has a go.mod of its own. */
export async function detachedTests({ diff, head, objects }: Evidence, { tree }: Frozen): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { path, before } of await diff(tree, head.tree)) {
    const folder = posix.dirname(path);
    if (before || !path.endsWith('/go.mod') || !(await objects.read(`${tree}:${folder}`))) continue;
    const message = `${folder} is now a module of its own, which the gates may leave out`;
    findings.push({ kind: 'changed-gate', message, since: tree, paths: [path] });
  }
  return findings;
}
