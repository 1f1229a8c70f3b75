import { posix } from 'node:path';
import { mentions } from '../../host/text/mentions.ts';
import { holdsTestCases } from '../../proof/suite/test-files.ts';
import { type Evidence, pathsNamedIn, tasksAt } from '../evidence.ts';
import type { Task } from '../plan/plan.ts';

const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|bash)$/;
const PRODUCT_FOLDER = /(^|\/)(src|lib|app|bin|cmd)\//;
const NAMED_LIKE_A_CHECK = /(^|[/._-])(check|verify|smoke|test|assert|accept|qa)/i;

/** The ways in which runners name a test file: `tests/fee.py`, `tests/fee`, `tests.fee`, `fee.py`, `fee`. */
function spellingsOf(path: string): string[] {
  const bare = path.replace(/\.\w+$/, '');
  return [path, bare, bare.replaceAll('/', '.'), posix.basename(path), posix.basename(bare)];
}

export function namesFile(check: string, path: string): boolean {
  const spellings = spellingsOf(path);
  const compiled = `/${posix.basename(path).replace(/tsx?$/, 'js')}`;
  return pathsNamedIn(check).some(
    (word) =>
      spellings.includes(word) ||
      word.startsWith(`${spellings[2]}.`) ||
      (/tsx?$/.test(path) && word.endsWith(compiled)),
  );
}

/** The check, naming the file by its new path in the way that it named the old one. */
export function withFileRenamed(check: string, oldPath: string, path: string): string {
  const [old, now] = [spellingsOf(oldPath), spellingsOf(path)];
  const used = old.findIndex((spelling) => check.includes(spelling));
  return used < 0 || !namesFile(check, oldPath) ? check : check.replaceAll(old[used] ?? '', () => now[used] ?? '');
}

/** The items of a list have ids such as `2`, which any text might hold. */
export function criteriaOf({ covers }: Task): string[] {
  return covers.filter((id) => /^AC-/i.test(id));
}

/** The plan as it was frozen; until then, as it stands. */
export function plannedTasks(evidence: Evidence): Promise<Task[]> {
  return tasksAt(evidence, evidence.freeze?.commit ?? evidence.head.id);
}

/**
 * Corrects the globs by the plan. A script that was written to be a check is a test wherever it lies, or it could be
 * hollowed out unseen. A helper that a task is to build is code wherever it lies, or building it would be refused.
 */
export async function withPlannedTests(evidence: Evidence): Promise<Evidence> {
  const corrections = new Map<string, boolean>();
  for (const task of await plannedTasks(evidence)) {
    const { check, files } = task;
    if (check === undefined) continue;
    if (files.every(evidence.isTest)) {
      for (const path of files) if (!holdsTestCases(path) && !namesFile(check, path)) corrections.set(path, false);
    }
    for (const path of pathsNamedIn(check)) if (await isCheckScript(evidence, task, path)) corrections.set(path, true);
  }
  return corrections.size === 0
    ? evidence
    : { ...evidence, isTest: (path) => corrections.get(path) ?? evidence.isTest(path) };
}

/** A check may also run the very program that its task writes, so one sign is not enough. */
async function isCheckScript(evidence: Evidence, task: Task, path: string): Promise<boolean> {
  const { files } = task;
  if (!SCRIPT.test(path) || PRODUCT_FOLDER.test(path) || evidence.isTest(path)) return false;
  const text = await evidence.objects.text(evidence.freeze?.commit ?? evidence.head.id, path);
  if (text === undefined) return false;
  const signs = [
    NAMED_LIKE_A_CHECK.test(path),
    files.length > 0 && !files.includes(path),
    criteriaOf(task).some((id) => mentions(text, id)),
  ];
  const isTheTask = files.length === 1 && files[0] === path;
  return !isTheTask && signs.filter(Boolean).length >= 2;
}
