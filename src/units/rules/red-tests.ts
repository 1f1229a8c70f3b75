import { posix } from 'node:path';
import { tryGit } from '../../host/git/run.ts';
import { runCommand } from '../../host/process/run.ts';
import { couldNotRun, type StepResult } from '../../host/process/step.ts';
import { wasReached } from '../../proof/running/runs.ts';
import { filesNaming, findMentions, HOW_TO_NAME } from '../../proof/suite/criteria.ts';
import { testChanges } from '../../proof/suite/test-changes.ts';
import { isCaseFile } from '../../proof/suite/test-files.ts';
import { type Evidence, liveTasks, pathsNamedIn, red } from '../evidence.ts';
import { namesFile } from '../guard/check-files.ts';
import { swappedChecks } from '../guard/flags.ts';
import { testsWritten } from '../guard/frozen.ts';
import { passesOnFrozenCode } from '../guard/refusal.ts';
import { type Plan, requirementsOf, type Task } from '../plan/plan.ts';
import { idKey } from '../source/list.ts';
import { planPath } from '../unit.ts';
import type { Verdict } from '../verdict.ts';
import { coveredBy, criteriaIn, criteriaWithout } from './criteria.ts';
import { sendBack } from './send-back.ts';

/** Go, Rust, Maven, Gradle and .NET compile many tests together, so one that does not compile fails every task. */
const DOES_NOT_COMPILE =
  /\[build failed\]|\[setup failed\]|^error: could not compile|COMPILATION ERROR|Compilation failed|: error CS\d/m;

type CheckedTask = Task & { check: string };

function hasCheck(task: Task): task is CheckedTask {
  return task.check !== undefined;
}

export async function judgeRedTests(evidence: Evidence, plan: Plan): Promise<Verdict> {
  if (evidence.skipped.has('red-tests')) return { kind: 'met', skipped: 'skipped by the operator' };
  if (evidence.derived.has('red-tests')) return { kind: 'met', skipped: 'work on the tasks had already begun' };
  if (await frozenTestsRemain(evidence)) return { kind: 'met' };

  // Ticking a task early does not get it out of failing first.
  const tasks = liveTasks(evidence, plan);
  const swapped = (await swappedChecks(evidence, plan)).map(({ message }) => message);
  const restore = `The operator wrote the checks in ${planPath(evidence.spec.dir)}, and this unit ${swapped.join('; ')}. Put them back, and write the tests that they run.`;
  const sentBack = sendBack(evidence, 'red-tests', swapped.length > 0 ? restore : undefined);
  if (sentBack) return sentBack;
  const items = new Set(requirementsOf(evidence.spec.source, plan).map(({ id }) => idKey(id)));
  const undecided = tasks.filter(
    (task) => !hasCheck(task) && !task.saysNone && task.covers.some((id) => items.has(idKey(id))),
  );
  if (undecided.length > 0) {
    const why = `In ${planPath(evidence.spec.dir)}, these tasks need a \`check\`, or \`check: none\`: ${idsOf(undecided)}.`;
    return { kind: 'unmet', why };
  }
  const checked = tasks.filter(hasCheck);
  if (checked.length === 0) return { kind: 'met', skipped: 'no task has or needs a check' };
  const circular = checked.filter(({ check }) => pathsNamedIn(check).includes(planPath(evidence.spec.dir)));
  if (circular.length > 0)
    return { kind: 'unmet', why: `A check must run tests, and these read the plan: ${idsOf(circular)}.` };

  const written = (await testsWritten(evidence)).map(({ path }) => path);
  const untouched = written.length === 0 && evidence.sessionsOf('red-tests').length === 0;
  const lacking = await lackingTests(evidence, plan, checked, written, untouched);
  if (lacking) return { kind: 'unmet', why: lacking, untouched };
  const verdict = await provenRed(evidence, checked);
  if (verdict.kind !== 'met') return verdict;
  const notRed: string[] = [];
  for (const task of checked.filter(({ id }) => verdict.proven?.includes(id)))
    notRed.push(...(await criteriaWithout(evidence, plan, task, 'failed')));
  const why = `No test for ${notRed.join(', ')} fails yet. Each criterion needs one that runs, and fails for want of its code: see that it does not pass on a stub. ${HOW_TO_NAME}`;
  return sendBack(evidence, 'red-tests', notRed.length > 0 ? why : undefined) ?? verdict;
}

function idsOf(tasks: Task[]): string {
  return tasks.map(({ id }) => id).join(', ');
}

/** After an amend or a rebase the checks are no longer red, and need not be: the freeze has seen them fail. */
async function frozenTestsRemain(evidence: Evidence): Promise<boolean> {
  const { freeze, start } = evidence;
  if (!freeze || !evidence.testsFrozen) return false;
  const frozen = await testChanges(evidence, start, freeze.commit);
  return frozen.length === 0 || (await testsWritten(evidence)).length > 0;
}

/** A check that fails only because nobody wrote its test proves nothing. */
async function lackingTests(
  evidence: Evidence,
  plan: Plan,
  tasks: CheckedTask[],
  written: string[],
  untouched: boolean,
): Promise<string | undefined> {
  const { objects, head } = evidence;
  const named = new Set<string>();
  for (const task of tasks) {
    const paths = pathsNamedIn(task.check).filter((path) => !/[*?{$]/.test(path) && /\.\w+$/.test(path));
    const tests = paths.filter((path) => evidence.isTest(path) && isCaseFile(path));
    for (const path of tests) {
      // A runner may take the name as a filter, start in another folder, or run what the build made of the test.
      const exists =
        written.some((file) => file.endsWith(path) || namesFile(path, file)) || (await objects.file(head.id, path));
      if (exists) named.add(path);
      else if (untouched || !((await committedSomewhere(evidence, path)) || (await isBuiltTest(evidence, path)))) {
        return `The check of ${task.id} names ${path}, which is not committed.`;
      }
    }
    if (untouched && tests.length === 0) return `No test has been written for ${task.id}.`;
  }
  const criteria = await criteriaIn(evidence, plan);
  const covered = [...new Set(tasks.flatMap((task) => coveredBy(task, criteria)))];
  const found = await findMentions(evidence, head.tree, covered, [...written, ...named]);
  // Before the first session, an older test that names the same id is another spec's.
  const isNamed = (id: string): boolean => filesNaming(found, id).some((path) => !untouched || named.has(path));
  const missing = covered.filter((id) => !isNamed(id));
  if (missing.length === 0) return undefined;
  return `No committed test names ${missing.join(', ')}. ${HOW_TO_NAME} Its file must be named and placed like the project's tests.`;
}

async function committedPaths({ objects, head }: Evidence): Promise<string[]> {
  return (await tryGit(objects.cwd, ['ls-tree', '-r', '-z', '--name-only', head.id])).stdout.split('\0');
}

async function committedSomewhere(evidence: Evidence, name: string): Promise<boolean> {
  return (await committedPaths(evidence)).some((path) => path.endsWith(`/${name}`));
}

/** An ignored dist/a.test.js, which the build makes from a committed test/a.test.ts. */
async function isBuiltTest(evidence: Evidence, path: string): Promise<boolean> {
  const { name } = posix.parse(path);
  const isSource = (file: string): boolean => posix.parse(file).name === name && evidence.isTest(file);
  if (!(await committedPaths(evidence)).some(isSource)) return false;
  // check-ignore refuses to run with literal pathspecs.
  const env = { GIT_LITERAL_PATHSPECS: undefined };
  return (await tryGit(evidence.objects.cwd, ['check-ignore', '--quiet', '--', `./${path}`], { env })).passed;
}

/** Prose in the place of a command fails too, and no code could ever make it pass. */
async function isNotShell({ command, exitCode }: StepResult): Promise<boolean> {
  return exitCode === 2 && !(await runCommand(['/bin/sh', '-n', '-c', command], { cwd: '/' })).passed;
}

async function provenRed(evidence: Evidence, tasks: CheckedTask[]): Promise<Verdict> {
  const green: CheckedTask[] = [];
  const broken = await evidence.onTree('here', evidence.head.tree, async (runner) => {
    for (const task of tasks) {
      const result = await runner.tests(task.check);
      if (!wasReached(result) || (!result.passed && DOES_NOT_COMPILE.test(result.output)))
        return red([result], 'The project and its tests must still compile: add stubs for what the tests call.');
      if (couldNotRun(result) || result.timedOut || (await isNotShell(result)))
        return red([result], `The check of ${task.id} must run, and then fail.`);
      if (result.passed) green.push(task);
    }
    return undefined;
  });
  if (broken) return broken;

  // A task that is finished already shows its red on the code that the run began with.
  const hollow: Task[] = [];
  for (const task of green) if (!task.done || (await passesOnFrozenCode(evidence, task.check))) hollow.push(task);
  if (hollow.length === 0)
    return { kind: 'met', proven: tasks.filter((task) => !green.includes(task)).map(({ id }) => id) };
  const why = `The checks of these tasks already pass, so they prove nothing: ${idsOf(hollow)}. Make each fail for want of its task's code, or set \`check: none\` if no honest test can. If you have finished a task's code as well, mark the task done.`;
  return { kind: 'unmet', why };
}
