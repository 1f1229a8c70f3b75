import { isWithin } from '../../files/paths.ts';
import type { GateCommands } from '../project.ts';
import { type App, isAside, isTested } from './apps.ts';
import type { Ci } from './ci.ts';
import { checksWith, type Folder, inCi, REWRITES } from './folder.ts';
import { recipesOf, TASK_RUNNERS } from './recipes.ts';
import { type Step, stepsOf } from './steps.ts';

/** Commands that the project wrote for itself: targets of make and its like, or a script. */
export interface OwnCommands {
  name: string;
  dir: string;
  gates: GateCommands;
  /** What the test command runs, and the apps whose tests are among that. */
  steps: Step[];
  covered: App[];
}

type Open = (dir: string) => Folder;

const TEST_TARGETS = ['test', 'tests', 'check'];
const TEST_SCRIPT = /^[\w./-]*test[\w.-]*$|^(make|just|task) (tests?|check)$/;
const NEEDS_MORE_THAN_A_CHECKOUT = /^(docker|podman|nix|kubectl|curl|wget|\S+ install)\b/;

/** Python has no standard test command, so what cplat finds for it is a guess, and any script may run its tests. */
const isGuessed = ({ stack }: App): boolean => stack.language === 'python';

function coveredBy(steps: Step[], apps: App[]): App[] {
  const runs = (app: App, { line, dir }: Step): boolean => {
    const isThere = dir === app.dir || (isWithin(app.dir, dir) && line.includes(app.dir));
    return isThere && !!app.stack[isGuessed(app) ? 'programs' : 'runsTests']?.test(line);
  };
  return apps.filter((app) => steps.some((step) => runs(app, step)));
}

function fromTaskRunner(runner: (typeof TASK_RUNNERS)[number], apps: App[], open: Open): OwnCommands | undefined {
  const root = open('.');
  const recipes = recipesOf(runner, root);
  const commandsFor = (targets: string[]): string[] =>
    targets.filter((target) => recipes.has(target)).map((target) => `${runner.program} ${target}`);
  const asRun = (command: string): RegExp => new RegExp(`^${command.replace(' ', '( \\S+)* ')}( |$)`);
  const reaches = (command: string, pattern: RegExp): boolean =>
    stepsOf(command, '.', open).some(({ line }) => pattern.test(line));

  const tested = apps.filter((app) => app.dir === '.' && isTested(app));
  const tests = commandsFor(TEST_TARGETS).filter(
    (command) => !apps.some(isTested) || !reaches(command, NEEDS_MORE_THAN_A_CHECKOUT),
  );
  // The project's own command knows better than a guess, unless CI shows another way.
  const leads = tested.every((app) => isGuessed(app) && !root.ci?.some((line) => app.stack.programs?.test(line)));
  // `check` is as often a linter.
  const inUse = tests.find(
    (command) => inCi(root, asRun(command)) && (tested.length === 0 || !command.endsWith('check')),
  );
  const test = leads ? (tests.find((command) => !command.endsWith('check')) ?? tests[0]) : inUse;
  if (!test) return undefined;
  const [build, lint] = ['build', 'lint'].map((target) =>
    commandsFor(leads ? [target] : []).find(
      (command) =>
        checksWith(root, asRun(command), true) && !reaches(command, REWRITES) && !reaches(command, /^docker/),
    ),
  );
  const steps = stepsOf(test, '.', open);
  return { name: runner.name, dir: '.', gates: { build, lint, test }, steps, covered: coveredBy(steps, apps) };
}

/** The project's own commands, where they are a better guide than its stacks. */
export function ownCommands(apps: App[], ci: Ci | undefined, open: Open): OwnCommands | undefined {
  const found = TASK_RUNNERS.map((runner) => fromTaskRunner(runner, apps, open)).find(Boolean);
  if (found) return found;
  const tested = apps.filter(isTested);
  for (const { line, typed, dir } of ci?.steps ?? []) {
    if (!TEST_SCRIPT.test(line) || isAside(dir) || (tested.length > 0 && dir !== '.')) continue;
    const steps = stepsOf(line, dir, open);
    const covered = coveredBy(steps, tested);
    const has = (pattern: RegExp): boolean => steps.some((step) => pattern.test(step.line));
    // A stack's own command is the plainer, unless the script gives the tests variables that they need.
    const adds = covered.length > 0 && has(/^export \w+=[\w.]+$/) && !has(NEEDS_MORE_THAN_A_CHECKOUT);
    // A Makefile or script that is not in the repository was made by an earlier step.
    if (steps.length > 1 && (tested.length === 0 || adds))
      return { name: 'CI', dir, gates: { test: typed }, steps, covered };
  }
  return undefined;
}
