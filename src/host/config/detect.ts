import { shellQuote } from '../text/text.ts';
import { detectNode } from './detect-node.ts';
import { detectPython } from './detect-python.ts';
import { GATE_NAMES } from './gate-names.ts';
import { MAKEFILES, parseMakefile } from './makefile.ts';
import { type GateCommands, leavingNo, type Project, type Toolchain } from './project.ts';

export interface Detected {
  toolchains: string[];
  setup?: string;
  gates: GateCommands;
}

function detectCargo(project: Project): Toolchain | undefined {
  if (!project.has('Cargo.toml')) return undefined;
  const scope = /^\s*\[workspace[\].]/m.test(project.read('Cargo.toml')) ? ' --workspace' : '';
  const locked = project.tracks('Cargo.lock');
  const ignored = /^(\/|\*\*\/)?Cargo\.lock\s*$/m.test(project.read('.gitignore'));
  const cargo = (verb: string): string => {
    const command = `cargo ${verb}${scope}${locked ? ' --locked' : ''}`;
    return locked || ignored ? command : leavingNo('Cargo.lock', command);
  };
  return { name: 'Cargo', gates: { build: cargo('build'), test: cargo('test') } };
}

function detectGo(project: Project): Toolchain | undefined {
  if (!project.has('go.mod') && !project.has('go.work')) return undefined;
  const used = project.tracks('go.work') ? project.read('go.work').matchAll(/^\s*(?:use\s+)?(\.[^\s)]*)/gm) : [];
  const packages = [...used].map(([, dir]) => shellQuote(`${dir}/...`)).join(' ') || './...';
  // Without -o, building a lone main package leaves its binary in the checkout.
  const build = `go build -o /dev/null ${packages}`;
  return { name: 'Go', gates: { build, lint: `go vet ${packages}`, test: `go test ${packages}` } };
}

function detectMake(project: Project): Toolchain | undefined {
  const file = MAKEFILES.find(project.has);
  if (!file) return undefined;
  const targets = new Set(parseMakefile(project.read(file)).rules.flatMap((rule) => rule.targets));
  const make = (...names: string[]): string | undefined =>
    names.filter((name) => targets.has(name)).map((name) => `make ${name}`)[0];
  return { name: 'Make', gates: { build: make('build'), lint: make('lint'), test: make('test', 'tests', 'check') } };
}

function hasTests({ gates }: Toolchain): boolean {
  return gates.test !== undefined;
}

function inTurn(commands: (string | undefined)[]): string | undefined {
  return commands.filter(Boolean).join(' && ') || undefined;
}

/** With `ownSetup`, the gates assume nothing about what the detected set-up would have made. */
export function detect(project: Project, { ownSetup = false } = {}): Detected {
  const stated = [detectNode(project), detectCargo(project), detectGo(project)].filter((found) => found !== undefined);
  const python = detectPython(project, ownSetup);
  const found = python ? [...stated, python] : stated;
  // A manifest with no gate beside a tested toolchain serves the docs or the git hooks.
  const used = found.some(hasTests) ? found.filter(({ gates }) => GATE_NAMES.some((name) => gates[name])) : found;
  // Python has no standard test command, so a Makefile knows better than a guess.
  const make = stated.some(hasTests) ? undefined : detectMake(project);
  const gates: GateCommands = {};
  for (const name of GATE_NAMES) {
    const command = make?.gates[name] ?? inTurn(used.map((toolchain) => toolchain.gates[name]));
    if (command) gates[name] = command;
  }
  const toolchains = [...used, ...(make ? [make] : [])].map(({ name }) => name);
  return { toolchains, setup: inTurn(used.map(({ setup }) => setup)), gates };
}
