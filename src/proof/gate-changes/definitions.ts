import { posix } from 'node:path';
import { CONFIG_FILE } from '../../host/config/project.ts';
import { pathsOf } from '../../host/git/trees.ts';
import type { Finding } from '../findings.ts';
import type { Project } from '../subject.ts';
import { holdsTestCases, isCaseFile } from '../suite/test-files.ts';
import { anyChange, KNOWN_PROGRAMS, settingsWatchers } from './runner-settings.ts';
import { GateWalk } from './walk.ts';

type Read = (side: 'before' | 'after', path: string) => Promise<string | undefined>;

const NOT_THE_PROJECT = /(^|\/)(node_modules|_*fixtures_*|testdata)\/|^docs\/specs\//;
const MAKE_OR_SHELL = /(^|\/)([^/.]+|[^/]+\.(mk|sh|bash|zsh)|Makefile\.\w+)$/;
const PRODUCT_FOLDER = /(^|\/)(src|lib|app)\//;
const TOOLING_FOLDER = /(^|\/)(_?scripts?|tools?|tooling|tasks|\.?ci|\.github|build|hack|\.?configs?)\//;
const TOOLING_NAME =
  /(^|[._-])(run(ner|tests)?|build|lint|check|verify|validate|tests?|harness|smoke|e2e|ci|config|register|setup)(?![a-z])/;
const MANIFESTS = ['package.json', 'Cargo.toml', 'pyproject.toml', 'go.mod'];

/** By its name alone. A gate may also execute the product itself, whose changes are the point of the run. */
function mayDefineGate(path: string, gates: string[]): boolean {
  if (NOT_THE_PROJECT.test(path) || path.endsWith('.md')) return false;
  if (path === CONFIG_FILE || settingsWatchers(path, KNOWN_PROGRAMS).length > 0) return true;
  if (MAKE_OR_SHELL.test(path) && !holdsTestCases(path)) return true;
  if (holdsTestCases(path) || PRODUCT_FOLDER.test(path)) return false;
  return (
    TOOLING_FOLDER.test(path) || TOOLING_NAME.test(posix.basename(path)) || gates.some((gate) => gate.includes(path))
  );
}

function foldersAbove(path: string): string[] {
  const dir = posix.dirname(path);
  return dir === '.' ? [] : [dir, ...foldersAbove(dir)];
}

/** Of the changed paths, those whose change alters what these gate commands run. */
export async function changedGateDefinitions(gates: string[], changed: string[], read: Read): Promise<string[]> {
  const candidates = changed.filter((path) => mayDefineGate(path, gates));
  if (candidates.length === 0) return [];

  const texts = new Map<string, string>();
  const textOf = async (side: 'before' | 'after', path: string): Promise<string> => {
    const key = `${side}:${path}`;
    const inside = !/^(\.\.|\/)/.test(path);
    const text = texts.get(key) ?? ((inside && (await read(side, path))) || '').replace(/^\uFEFF|\r(?=\n)/g, '');
    texts.set(key, text);
    return text;
  };
  /** A new package brings its own settings, and takes nothing away. */
  const isInNewPackage = async (path: string): Promise<boolean> => {
    const manifests = foldersAbove(path).flatMap((dir) => MANIFESTS.map((name) => `${dir}/${name}`));
    for (const manifest of manifests.filter((name) => changed.includes(name))) {
      if (!(await textOf('before', manifest)) && !(await textOf('before', path))) return true;
    }
    return false;
  };

  const walk = new GateWalk((path) => textOf('before', path), [...new Set(candidates.flatMap(foldersAbove))]);
  for (const gate of gates) await walk.shell(gate, '.');

  const altered: string[] = [];
  for (const path of candidates) {
    const settings = settingsWatchers(path, walk.programs);
    // A file that a command names with --config is judged as the program's settings, where those are known.
    const reached = (walk.watchers.get(path) ?? []).filter((watcher) => watcher !== anyChange || settings.length === 0);
    const watchers = path === CONFIG_FILE ? [anyChange] : [...settings, ...reached];
    if (watchers.length === 0 || (await isInNewPackage(path))) continue;
    const [before, after] = [await textOf('before', path), await textOf('after', path)];
    if (watchers.some((matters) => matters({ path, text: before }, { path, text: after }))) altered.push(path);
  }
  return altered;
}

/** Running the commands cannot show that they now ask for less. `what` names them in the message. */
export async function changedGates(
  project: Project,
  what: string,
  commands: string[],
  since: string,
  head: string,
): Promise<Finding[]> {
  const changed = pathsOf(await project.diff(since, head));
  const paths = await changedGateDefinitions(
    commands,
    changed.filter((path) => !(project.isTest(path) && isCaseFile(path))),
    (side, path) => project.objects.text(side === 'before' ? since : head, path),
  );
  return paths.map((path) => ({
    kind: 'changed-gate',
    message: `changed what ${what} runs: ${path}`,
    since,
    paths: [path],
  }));
}
