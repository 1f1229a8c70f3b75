// Picks the commits of a repository that add code with tests, and change no older expectation.

import { execFileSync } from 'node:child_process';
import { testMatcher } from '../../src/proof/suite/test-files.ts';
import { sameCode } from '../../src/proof/syntax/comments.ts';
import { inlineTests } from '../../src/proof/syntax/inline-tests.ts';
import { languageOf } from '../../src/proof/syntax/languages.ts';

export interface ChangedFile {
  path: string;
  before: string;
  after: string;
  /** Line numbers in `after`. */
  added: Set<number>;
  isTest(line: number): boolean;
}

export interface Commit {
  id: string;
  subject: string;
  files: ChangedFile[];
}

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });

const isTestFile = testMatcher(undefined);
/** A line of a test that can go without any expectation changing. */
const NO_EXPECTATION = /^\s*(?:$|(?:import|from|use|extern)\b|\/\/|# )/;

async function testLines(path: string, text: string) {
  const spans = await inlineTests(path, text);
  return (line: number) => isTestFile(path) || spans.some((span) => span.firstLine <= line && line <= span.lastLine);
}

async function qualifying(repo: string, id: string, subject: string, paths: string[]): Promise<Commit | undefined> {
  const files: ChangedFile[] = [];
  let [addsCode, addsTests] = [false, false];
  for (const path of paths) {
    const show = (ref: string) => (git(repo, 'ls-tree', ref, '--', path) ? git(repo, 'show', `${ref}:${path}`) : '');
    const [before, after] = [show(`${id}^`), show(id)];
    const [wasTest, isTest] = [await testLines(path, before), await testLines(path, after)];
    const [oldLines, added] = [before.split('\n'), new Set<number>()];
    const diff = git(repo, 'diff', '-U0', '-w', '--no-ext-diff', `${id}^`, id, '--', path);
    for (const [, from, lost = 1, to, gained = 1] of diff.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/gm)) {
      for (let line = Number(from); line < Number(from) + Number(lost); line++) {
        if (wasTest(line) && !NO_EXPECTATION.test(oldLines[line - 1] ?? '')) return undefined;
      }
      for (let line = Number(to); line < Number(to) + Number(gained); line++) added.add(line);
    }
    const newLines = after.split('\n');
    const written = [...added].filter((line) => !NO_EXPECTATION.test(newLines[line - 1] ?? ''));
    addsTests ||= written.some(isTest);
    addsCode ||= written.some((line) => !isTest(line)) && (await sameCode(path, before, after)) === false;
    files.push({ path, before, after, added, isTest });
  }
  return addsCode && addsTests ? { id, subject, files } : undefined;
}

/** Newest first. They are picked by their diffs alone, so the choice owes nothing to what `prove` makes of them. */
export async function* commitsOf(repo: string, ref: string): AsyncGenerator<Commit> {
  const log = git(
    repo,
    'log',
    '--no-merges',
    '--min-parents=1',
    '--no-renames',
    '--name-only',
    '--format=%x00%H %s',
    ref,
  );
  for (const entry of log.split('\0').slice(1)) {
    const [title = '', ...names] = entry.split('\n');
    const paths = names.filter((path) => path && (languageOf(path) || isTestFile(path)));
    if (!paths.some((path) => isTestFile(path) || languageOf(path) === 'rust') || paths.every(isTestFile)) continue;
    const commit = await qualifying(
      repo,
      title.slice(0, title.indexOf(' ')),
      title.slice(title.indexOf(' ') + 1),
      paths,
    );
    if (commit) yield commit;
  }
}
