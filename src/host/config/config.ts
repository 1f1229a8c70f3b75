import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Refusal, unlessRefused } from '../errors.ts';
import { expandHome } from '../files/paths.ts';
import type { Grants } from '../sandbox/rules.ts';
import { shellQuote } from '../text/text.ts';
import { type Detected, detect } from './detect/detect.ts';
import type { PerUnit } from './per-unit.ts';
import { CONFIG_FILE, type GateCommands, openProject, type Project, projectAt } from './project.ts';
import { type ConfigFile, configFileSchema } from './schema.ts';
import { parseYaml } from './yaml-file.ts';

export type { GateCommands };

export interface Config {
  base?: string;
  setup?: string;
  /** `setup` was left to detection, which found nothing to install so far. */
  setupPending?: true;
  /** Paths or globs, from the repository's root. */
  copy: string[];
  gates: GateCommands;
  /** The project has no tests yet, so the gates are to be detected from what a run commits. */
  gatesPending?: true;
  /** The gates were detected, not named in cplat.yaml. */
  detected: boolean;
  /** Tests that the repository seems to have, and the detected gates do not run. */
  gaps?: string[];
  tests?: string[];
  mutants?: number;
  unmutated?: string[];
  report?: string;
  review: boolean;
  land: 'merge' | 'pr';
  squash?: boolean;
  ticket?: string;
  gateTimeoutMs: number;
  ciTimeoutMs: number;
  budget: { usd?: number; minutes?: number; sessions?: number };
  agent: {
    model?: PerUnit;
    effort?: PerUnit;
    fallbackModel?: PerUnit;
    idleTimeoutMs: number;
    /** In addition to the default ones. */
    tools: string[];
    /** A string is the absolute path of a config file. */
    mcp: boolean | string;
    /** What else confined code may have; false to run unconfined. */
    sandbox: Grants | false;
    command?: string;
  };
  notify?: string | false;
}

const MINUTE_MS = 60_000;

/** Settings in a file that is never read would be lost in silence. */
export function refuseMisnamedConfig(project: Project): void {
  const misnamed = project.names.find((name) => /^\.?cplat\.ya?ml$/i.test(name));
  if (!misnamed || project.has(CONFIG_FILE)) return;
  throw new Refusal(
    `${misnamed} is not read: the name must be ${CONFIG_FILE}. Rename it: mv ${misnamed} ${CONFIG_FILE}`,
  );
}

function withoutEmpty<T extends object>(values: T): { [Key in keyof T]: Exclude<T[Key], null> } {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value != null)) as never;
}

function agentOf(agent: NonNullable<ConfigFile['agent']>, root: string, mcpLine: number): Config['agent'] {
  const absolute = (path: string): string => resolve(root, expandHome(path));
  const { read, write, env } = (typeof agent.sandbox === 'object' && agent.sandbox) || {};
  const mcp = typeof agent.mcp === 'string' ? absolute(agent.mcp) : !!agent.mcp;
  if (typeof mcp === 'string' && !existsSync(mcp)) {
    throw new Refusal(
      `${CONFIG_FILE}:${mcpLine}: agent.mcp: there is no file ${mcp}. Name one, or write true or false.`,
    );
  }
  return withoutEmpty({
    model: agent.model,
    effort: agent.effort,
    fallbackModel: agent.fallbackModel,
    idleTimeoutMs: agent.idleTimeout ?? 10 * MINUTE_MS,
    // Commas inside parentheses belong to a rule such as Bash(a,b).
    tools: (agent.tools ?? []).flatMap((tools) => tools.split(/\s*,\s*(?![^(]*\))/)).filter(Boolean),
    mcp,
    sandbox: agent.sandbox !== false && withoutEmpty({ read: read?.map(absolute), write: write?.map(absolute), env }),
    command: Array.isArray(agent.command) ? agent.command.map(shellQuote).join(' ') : agent.command,
  });
}

function noTestCommand(root: string, gaps: string[] = []): Refusal {
  return new Refusal(
    [
      `Found no test command in ${root}, and without one nothing can be proved.`,
      ...gaps,
      `Name it under "gates" in ${CONFIG_FILE}${existsSync(join(root, CONFIG_FILE)) ? '' : ' (cplat init writes the file)'}:`,
      '  gates:',
      '    test: <a command that runs the tests once>',
      'Or write "gates: {}" to run without any.',
    ].join('\n'),
  );
}

type Commands = Pick<Config, 'setup' | 'setupPending' | 'gates' | 'gatesPending' | 'detected' | 'gaps'>;

function commandsOf(file: ConfigFile, project: Project): Commands {
  const ownSetup = file.setup != null;
  if (file.gates && ownSetup) return { setup: file.setup || undefined, gates: file.gates, detected: false };
  const found = detect(project, { ownSetup, ownGates: file.gates ?? undefined });
  const pending = !file.gates && !found.gates.test;
  if (pending && !found.untested) throw noTestCommand(project.root, found.gaps);
  return {
    setup: (ownSetup ? file.setup : found.setup) || undefined,
    setupPending: ownSetup || (found.installs && !pending) ? undefined : true,
    gates: file.gates ?? found.gates,
    gatesPending: pending || undefined,
    detected: !file.gates,
    gaps: file.gates || pending || found.gaps.length === 0 ? undefined : found.gaps,
  };
}

/** For a command that judges by the gates as they are now. */
export function loadTestedConfig(root: string): Config {
  const config = loadConfig(root);
  if (config.gatesPending) throw noTestCommand(root);
  return config;
}

/** The settings of the checkout at `root`: its cplat.yaml, with detected commands and defaults for what that leaves out. */
export function loadConfig(root: string): Config {
  const project = openProject(root);
  refuseMisnamedConfig(project);
  // Text copied from a web page has no-break spaces, which neither YAML nor a shell takes for spaces.
  const text = project.read(CONFIG_FILE).replaceAll('\u00a0', ' ');
  const { value: file, lineOf } = parseYaml(text, configFileSchema, { path: CONFIG_FILE });
  return withoutEmpty({
    base: file.base,
    agent: agentOf(file.agent ?? {}, root, lineOf(['agent', 'mcp'])),
    ...commandsOf(file, project),
    copy: file.copy ?? [],
    tests: file.tests,
    mutants: file.mutants,
    unmutated: file.unmutated,
    report: file.report,
    review: file.review ?? true,
    land: file.land ?? 'merge',
    squash: file.squash,
    ticket: file.ticket,
    gateTimeoutMs: file.gateTimeout ?? 30 * MINUTE_MS,
    ciTimeoutMs: file.ciTimeout ?? 120 * MINUTE_MS,
    budget: withoutEmpty(file.budget ?? {}),
    notify: file.notify === true ? undefined : file.notify,
  });
}

/** Where a project lies in a subfolder, gates detected at the root would stand in for the ones that it wrote down. */
export function refuseConfigInSubfolder(root: string, cwd: string): void {
  if (existsSync(join(root, CONFIG_FILE))) return;
  for (let folder = relative(root, cwd); !/^(\.?$|\.\.)/.test(folder); folder = dirname(folder)) {
    if (!existsSync(join(root, folder, CONFIG_FILE))) continue;
    throw new Refusal(
      `${join(folder, CONFIG_FILE)} is not read: ${CONFIG_FILE} belongs at the repository's root, ${root}.\nMove it there, and begin its commands with: cd ${shellQuote(folder)} &&`,
    );
  }
}

/** A manifest that cannot be read is left for the gates to report. */
function tryDetect(project: Project, ownSetup: boolean): Detected | undefined {
  return unlessRefused(() => detect(project, { ownSetup }));
}

/** What would install a checkout's dependencies. */
export function detectSetup(root: string): string | undefined {
  return tryDetect(openProject(root), false)?.setup;
}

/** The gates that a tree of the repository shows. */
export function detectAt(root: string, tree: string, ownSetup: boolean): GateCommands {
  return tryDetect(projectAt(root, tree), ownSetup)?.gates ?? {};
}
