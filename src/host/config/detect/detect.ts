import { GATE_NAMES, type GateName } from '../gate-names.ts';
import type { GateCommands, Project } from '../project.ts';
import { type App, findApps, isTested } from './apps.ts';
import { type Ci, readCi } from './ci.ts';
import { type Folder, inFolder, inTurn, openFolder } from './folder.ts';
import { gapsOf } from './gaps.ts';
import { itemsOf, LANGUAGES } from './languages.ts';
import { ownCommands } from './own-commands.ts';

export interface Detected {
  toolchains: string[];
  setup?: string;
  /** Some app has dependencies, whether or not `setup` is to install them. */
  installs: boolean;
  gates: GateCommands;
  /** Tests that the repository seems to have, and these gates do not run. */
  gaps: string[];
  /** There is no test yet, and nothing that would keep a runner from being found once there is one. */
  untested: boolean;
}

const EXTENSIONS = itemsOf(...Object.values(LANGUAGES).map(({ extensions }) => extensions));
const TEST_CODE = new RegExp(`((^|[/._-])([tT]ests?|spec)|[a-z]Tests?)([/._-].*)?\\.(${EXTENSIONS.join('|')})$`);

/** An app below the root that CI passes over, where it tests others, may well not work. */
function gatedOf(apps: App[], ci: Ci | undefined): App[] {
  const isWanted = ({ dir }: App): boolean =>
    dir === '.' ||
    !ci ||
    ci.steps.some((step) => step.dir === dir) ||
    new RegExp(`(?<![\\w-]/?)${RegExp.escape(dir)}(?![\\w:.-]| \\w)`).test(ci.text);
  const tested = apps.filter(isTested);
  const wanted = tested.some(isWanted) ? tested.filter(isWanted) : tested;
  // A manifest with no gate beside a tested one serves the docs or the git hooks.
  const adds = ({ dir, toolchain }: App): boolean =>
    dir === '.' && !!toolchain && (tested.length === 0 || GATE_NAMES.some((name) => toolchain.gates[name]));
  return apps.filter((app) => (isTested(app) ? wanted.includes(app) : adds(app)));
}

/** What the operator has written, and detection is not to replace. */
interface Given {
  /** The gates then assume nothing about what the detected set-up would have made. */
  ownSetup?: boolean;
  /** An app below the root is then set up only if they name its folder. */
  ownGates?: GateCommands;
}

export function detect(project: Project, { ownSetup = false, ownGates }: Given = {}): Detected {
  const tracked = project.list();
  const folders = new Map<string, Folder>();
  const open = (dir: string): Folder => folders.getOrInsertComputed(dir, () => openFolder(project, tracked, dir));
  const ci = readCi(open);
  const withCi = (dir: string): Folder => {
    // A folder that a matrix picks may be any.
    const here = ci?.steps.filter((step) => step.dir === dir || (dir !== '.' && step.dir.includes('$')));
    return { ...open(dir), ownSetup, ci: here?.map(({ line }) => line) };
  };

  const apps = findApps([...new Set([...project.names, ...tracked])], withCi);
  const gated = gatedOf(apps, ci);
  const own = ownCommands(gated, ci, withCi);
  const gate = (name: GateName): string | undefined => {
    const command = own?.gates[name];
    const others = gated.filter((app) => !command || (name === 'test' && !own?.covered.includes(app)));
    return inTurn(
      inFolder(own?.dir ?? '.', command),
      ...others.map((app) => inFolder(app.dir, app.toolchain?.gates[name])),
    );
  };
  const gates = Object.fromEntries(GATE_NAMES.map((name) => [name, gate(name)]).filter(([, command]) => command));
  const gaps = gapsOf({ apps, gated, own, ci, open });
  // The tests of a sideline would pass whatever happened to the main code.
  if (gaps.some(({ main }) => main)) delete gates.test;
  const isUsed = ({ dir }: App): boolean => dir === '.' || !ownGates || Object.values(ownGates).join().includes(dir);
  const names = gated.map(({ stack, toolchain }) => toolchain?.name ?? stack.name);
  return {
    toolchains: [...new Set([...names, ...(own ? [own.name] : [])])],
    setup: inTurn(...gated.filter(isUsed).map(({ dir, toolchain }) => inFolder(dir, toolchain?.setup))),
    installs: gated.some(({ toolchain }) => toolchain?.setup),
    gates,
    gaps: gaps.map(({ text }) => text),
    untested: !gates.test && apps.every(({ stack }) => stack.read) && open('.').find(TEST_CODE).length === 0,
  };
}
