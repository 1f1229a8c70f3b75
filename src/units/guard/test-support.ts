import { posix } from 'node:path';
import { languageOf } from '../../proof/gate-changes/lexer.ts';
import type { Evidence } from '../evidence.ts';
import { plannedTasks } from './check-files.ts';
import { declaredModules, inlineTests } from './rust-tests.ts';

type Read = (path: string) => Promise<string | undefined>;

const RUNNER_SETTINGS = [
  'package.json',
  ...['vitest.config', 'vite.config', 'jest.config', '.mocharc'].flatMap((name) =>
    ['ts', 'mts', 'js', 'mjs', 'cjs', 'json'].map((ending) => `${name}.${ending}`),
  ),
];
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
  for (const parent of [`${dir}.rs`, ...['lib.rs', 'main.rs', 'mod.rs'].map((name) => posix.join(dir, name))])
    if (declaredModules(inlineTests((await read(parent)) ?? '')).includes(base)) return true;
  return false;
}

/** Whether the project loads this file for its tests alone, whatever the file is called. */
export async function isLoadedForTests(path: string, read: Read): Promise<boolean> {
  const language = languageOf(path);
  return language === 'rust' ? isTestModule(path, read) : language === 'js' && isSetUpFile(path, read);
}

/** Counts such files as tests, where the branch has changed them and no task was meant to. */
export async function withTestSupport(evidence: Evidence): Promise<Evidence> {
  const { head, objects } = evidence;
  const texts = new Map<string, string | undefined>();
  const read: Read = async (path) => {
    if (!texts.has(path)) texts.set(path, await objects.text(head.id, path));
    return texts.get(path);
  };
  const planned = new Set((await plannedTasks(evidence)).flatMap(({ files }) => files));
  const support = new Set<string>();
  for (const { path } of await evidence.diff(await evidence.forkPoint(), head.id))
    if (!planned.has(path) && !evidence.isTest(path) && (await isLoadedForTests(path, read))) support.add(path);
  return { ...evidence, isTest: (path) => support.has(path) || evidence.isTest(path) };
}
