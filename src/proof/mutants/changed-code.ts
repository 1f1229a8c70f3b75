import { git } from '../../host/git/run.ts';
import type { Change } from '../../host/git/trees.ts';
import { type Finding, shortList } from '../findings.ts';
import { blobText, hunksOf } from '../hunks.ts';
import type { Proof } from '../proof.ts';
import type { Part, Subject } from '../subject.ts';
import { pathMatcher } from '../suite/test-files.ts';
import { sameCode } from '../syntax/comments.ts';
import { languageOf } from '../syntax/languages.ts';
import { type Mutant, mutantsOf } from './find.ts';
import { inTurn } from './sample.ts';

/** Code that tests are not expected to run: tooling, samples, and what was built or brought in. */
const isAside = pathMatcher([
  '{doc,docs,scripts,tools,dist,.*}/**',
  '**/{example,examples,_examples,bench,benches,benchmark,benchmarks,vendor,third_party,node_modules}/**',
  '**/*.{config,conf,d,min,pb,generated}.*',
  '**/{.*rc.*,setup.py,noxfile.py,build.rs}',
]);
const OTHER_CODE = /\.(kts?|swift|scala|exs?|erl|hs|ml|clj|lua|dart|zig|sh|bash|pl|r|jl|vue|svelte|fs)$/i;
const REMINDER = /\b(TODO|FIXME|XXX|TBD)\b/i;
/** More than any budget tries. */
const MOST_FILES = 200;

export interface Candidate extends Mutant {
  part: Part;
  /** The whole of its file, unmutated. */
  source: string;
}

export function nameOf({ task }: Part): string {
  return task ?? 'the change';
}

function isSource({ isTest }: Subject, { path, after }: Change): boolean {
  return languageOf(path) !== undefined && !isTest(path) && after?.mode.startsWith('100') !== false;
}

/** The mutants of the changed lines, in the order in which to try them, and the changed code that has none. */
export async function findCandidates(subject: Subject) {
  const { objects, base, head, mutants } = subject;
  const changes = (await subject.diff(base.tree, head.tree)).filter(({ after }) => after);
  const isExcepted = pathMatcher(mutants.except);
  const sources = changes.filter((change) => isSource(subject, change));
  const leftOut: Proof['leftOut'] = [];
  const leaveOut = (why: string, files: Change[]): void => {
    if (files.length > 0) leftOut.push({ what: shortList(files.map(({ path }) => path)), why });
  };
  const planned = new Set(subject.parts.flatMap(({ check, files }) => (check === undefined ? [] : files)));
  const aside = sources.filter(({ path }) => isExcepted(path) || (isAside(path) && !planned.has(path)));
  leaveOut('not mutated, since no test is meant to see it', aside);
  leaveOut(
    'cplat has no mutants for its language',
    changes.filter(({ path }) => OTHER_CODE.test(path) && !subject.isTest(path)),
  );

  const mutable = sources.filter((source) => !aside.includes(source));
  leaveOut(`not mutated, since only the first ${MOST_FILES} changed files are`, mutable.slice(MOST_FILES));

  const ownerOf = await owners(subject);
  const byPart = new Map<Part, Candidate[][]>();
  for (const change of mutable.slice(0, MOST_FILES)) {
    const hunks = await hunksOf(objects, change);
    const lines = new Set(hunks.flatMap(({ line, added }) => added.map((_, index) => line + index)));
    const source = await blobText(objects, change.after);
    const found = (await mutantsOf({ file: change.path, text: source, lines })) ?? [];
    const partAt = found.length > 0 ? await ownerOf(change.path) : undefined;
    const candidates = partAt ? found.map((mutant) => ({ ...mutant, source, part: partAt(mutant.line) })) : [];
    for (const [part, own] of Map.groupBy(candidates, ({ part }) => part))
      byPart.set(part, [...(byPart.get(part) ?? []), own]);
  }
  return { candidates: inTurn([...byPart.values()].map((files) => inTurn(files))), leftOut };
}

/** Which part wrote each line of a file. git is asked only where several parts have changed it. */
async function owners({ parts, objects, diff, base, head }: Subject) {
  const touched = new Map<Part, Set<string>>();
  for (const part of parts.length > 1 ? parts : []) {
    const changes = part.span ? await diff(part.span.from, part.span.to) : [];
    touched.set(part, new Set(changes.map(({ path }) => path)));
  }
  const rest: Part = (parts.length === 1 && parts[0]) || { covers: [], files: [] };
  return async (path: string): Promise<(line: number) => Part> => {
    const authors = parts.filter((part) => touched.get(part)?.has(path));
    const likeliest = authors.at(-1) ?? parts.find(({ files }) => files.includes(path)) ?? rest;
    if (authors.length < 2) return () => likeliest;
    const byCommit = new Map<string, Part>();
    for (const part of authors) {
      const commits = await git(objects.cwd, ['rev-list', `${part.span?.from}..${part.span?.to}`, '--']);
      for (const id of commits.split('\n')) byCommit.set(id, part);
    }
    const blame = await git(objects.cwd, [
      'blame',
      '--porcelain',
      '--ignore-revs-file=',
      `${base.id}..${head.id}`,
      '--',
      path,
    ]);
    const commitAt = new Map(blame.matchAll(/^([\da-f]{40,}) \d+ (\d+)/gm).map(([, id, line]) => [Number(line), id]));
    return (line) => byCommit.get(commitAt.get(line) ?? '') ?? likeliest;
  };
}

/** The parts whose source files gain only comments, or nothing. */
export async function hollowParts(subject: Subject): Promise<Finding[]> {
  const findings: Finding[] = [];
  const { objects, parts, base, head } = subject;
  for (const part of parts) {
    const span = parts.length === 1 ? { from: base.tree, to: head.tree } : part.span;
    if (!span) continue;
    const changes = await subject.diff(span.from, span.to);
    const sources = changes.filter((change) => isSource(subject, change));
    const owed = part.files.filter((path) => languageOf(path) && !subject.isTest(path));
    const paths = sources.length > 0 ? sources.map(({ path }) => path) : owed;
    let [isHollow, isPlaceholder] = [paths.length > 0, sources.length === 0];
    for (const path of paths) {
      if (!isHollow) break;
      const change = sources.find((source) => source.path === path);
      // As the file stands now: the review may have filled it in.
      const [before, now] = [
        await objects.text(change ? span.from : base.tree, path),
        await objects.text(head.tree, path),
      ];
      const isMovedOrGone = change && (change.oldPath !== path || now === undefined);
      isHollow = !isMovedOrGone && (await sameCode(path, before ?? '', now ?? '')) === true;
      const added = isHollow && change ? (await hunksOf(objects, change)).flatMap((hunk) => hunk.added) : [];
      isPlaceholder ||= before === undefined || added.some((line) => REMINDER.test(line));
    }
    // Comments that go with a change to the docs or the tests are documentation. A task with a check has shown its work.
    const others = changes.some(({ path }) => !paths.includes(path) && !subject.isPaperwork(path));
    if (!isHollow || (others && !isPlaceholder) || (part.check !== undefined && others)) continue;
    const message = `${nameOf(part)} adds no code to ${shortList(paths)}, only comments or nothing`;
    findings.push({ kind: 'no-code', message, since: span.from, paths });
  }
  return findings;
}
