import { posix } from 'node:path';
import { tryGit } from '../../host/git/run.ts';
import type { Project } from '../subject.ts';
import { languageOf } from '../syntax/languages.ts';

type Read = (path: string) => Promise<string | undefined>;

const RUNNER_SETTINGS = [
  'package.json',
  ...['vitest.config', 'vite.config', 'jest.config', '.mocharc'].flatMap((name) =>
    ['ts', 'mts', 'js', 'mjs', 'cjs', 'json'].map((ending) => `${name}.${ending}`),
  ),
];
const ASSERTING_IMPORT =
  /['"](?:(?:node:)?assert(?:\/strict)?|chai|vitest|testing)['"]|^\s*(?:import (?:pytest|unittest)|assert)\b/m;
const HELPER_NAME = /check|verif|help|test|match|same|equal|must|should|ensure|support|util/i;
const SET_UP = /\b(?:setupFiles|setupFilesAfterEnv|globalSetup)["']?\s*:\s*(\[[^\]]*\]|.*)/g;
const MOCHA_SET_UP = /\b(?:require|file)["']?\s*:\s*(\[[^\]]*\]|.*)/g;

function withoutEnding(path: string): string {
  return path.replace(/\.[cm]?[jt]sx?$/, '');
}

async function isSetUpFile(path: string, read: Read): Promise<boolean> {
  for (let dir = path; dir !== '.'; ) {
    dir = posix.dirname(dir);
    for (const name of RUNNER_SETTINGS) {
      const lists = (await read(posix.join(dir, name)))?.match(name.startsWith('.mocharc') ? MOCHA_SET_UP : SET_UP);
      const words = lists?.join().replaceAll('<rootDir>', '.').split(/["'`]/) ?? [];
      if (words.some((word) => withoutEnding(posix.join(dir, word)) === withoutEnding(path))) return true;
    }
  }
  return false;
}

/** Declared as `#[cfg(test)] mod name;`. */
async function isTestModule(path: string, read: Read): Promise<boolean> {
  const { dir, base } = posix.parse(path.replace(/(\/mod)?\.rs$/, ''));
  const declaration = new RegExp(String.raw`#\[cfg\(test\)\]\s*(pub\S*\s+)?mod\s+${RegExp.escape(base)}\s*;`);
  for (const parent of [`${dir}.rs`, ...['lib.rs', 'main.rs', 'mod.rs'].map((name) => posix.join(dir, name))])
    if (declaration.test((await read(parent)) ?? '')) return true;
  return false;
}

/** Whether the project loads this file for its tests alone, whatever the file is called. */
export async function isLoadedForTests(path: string, read: Read): Promise<boolean> {
  return path.endsWith('.rs') ? isTestModule(path, read) : withoutEnding(path) !== path && isSetUpFile(path, read);
}

/** Source that asserts, and that only tests use: emptied, it would let every one of them pass. */
async function isAssertionHelper({ objects, isTest }: Project, base: string, path: string): Promise<boolean> {
  const { name } = posix.parse(path);
  const text = languageOf(path) && (await objects.text(base, path));
  if (!text || !(/assert|expect/i.test(name) || ASSERTING_IMPORT.test(text))) return false;
  const { stdout } = await tryGit(objects.cwd, ['grep', '-lzIwF', '-e', name, base]);
  const candidates = stdout.split('\0').map((hit) => hit.slice(base.length + 1));
  const imported = new RegExp(
    String.raw`[/.]${RegExp.escape(name)}(\.\w+)?['"]|^\s*(from|import)\b.*\b${RegExp.escape(name)}\b`,
    'm',
  );
  const users: string[] = [];
  for (const user of candidates.filter((each) => each !== path && (languageOf(each) || each.endsWith('package.json'))))
    if (imported.test((await objects.text(base, user)) ?? '')) users.push(user);
  return users.length > 0 && users.every(isTest) && (/assert|expect/i.test(name) || HELPER_NAME.test(name));
}

/** Counts such files as tests, where the change has touched them and was not `planned` to. */
export async function withTestSupport<P extends Project>(
  project: P,
  base: string,
  head: string,
  planned: string[] = [],
): Promise<P> {
  const texts = new Map<string, Promise<string | undefined>>();
  const read: Read = (path) => texts.getOrInsertComputed(path, () => project.objects.text(head, path));
  const support = new Set<string>();
  for (const { path } of await project.diff(base, head)) {
    if (planned.includes(path) || project.isTest(path)) continue;
    if ((await isLoadedForTests(path, read)) || (await isAssertionHelper(project, base, path))) support.add(path);
  }
  return { ...project, isTest: (path) => support.has(path) || project.isTest(path) };
}
