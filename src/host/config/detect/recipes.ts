import { posix } from 'node:path';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { unlessItFails } from '../../errors.ts';
import { parseJson } from '../../files/files.ts';

import { MAKEFILES, parseMakefile } from '../makefile.ts';
import type { Folder } from './folder.ts';
import { envCommands } from './stacks/python-envs.ts';

/** The shell text behind each name. */
type Recipes = Map<string, string>;

/** A program that runs a project's own commands by name. */
interface TaskRunner {
  name: string;
  program: string;
  files: string[];
  read(text: string): Recipes;
}

/** Fills in `$A`, `${A}` and `$(A)`, where the value is known. */
export function withValues(text: string, values: Map<string, string>, depth = 3): string {
  const filled = text.replace(/\$(?:\((\w+)\)|\{(\w+)\}|(\w+))/g, (whole, a, b, c) => values.get(a ?? b ?? c) ?? whole);
  return depth > 1 && filled !== text ? withValues(filled, values, depth - 1) : filled;
}

function makeRecipes(text: string): Recipes {
  const { rules, variables } = parseMakefile(text);
  const values = new Map([
    ['MAKE', 'make'],
    ...variables.toReversed().map(({ name, value }) => [name, value] as const),
  ]);
  const recipes: Recipes = new Map();
  for (const { targets, prerequisites, recipe } of rules) {
    // Each line has a shell of its own.
    const lines = [...prerequisites.map((name) => `make ${name}`), ...recipe].map((line) => `( ${line}\n)`);
    const script = withValues(lines.join('\n'), values).replace(/\$\((\w+)\)/g, '$${$1}');
    for (const target of targets) recipes.set(target, `${recipes.get(target) ?? ''}\n${script}`);
  }
  return recipes;
}

function justRecipes(text: string): Recipes {
  // A recipe that needs an argument cannot be a gate.
  const recipe =
    /^@?([\w-]+)(?: +(?:\*\$?[\w-]+|[+$]?[\w-]+=(?:"[^"]*"|'[^']*'|[\w-]+)))* *:(?!=)(.*)((?:\n[ \t].*|\n$)*)/gm;
  return new Map(
    [...text.replaceAll('\r', '').matchAll(recipe)].map(([, name = '', needed = '', body = '']) => [
      name,
      `just ${needed.replace(/#.*|[()&]/g, ' ')}${body.replace(/^\s+[@-]+|\{\{.*?\}\}/gm, '')}`,
    ]),
  );
}

const taskCommand = z.union([
  z.string(),
  z.object({ cmd: z.string() }).transform(({ cmd }) => cmd),
  z.object({ task: z.string() }).transform(({ task }) => `task ${task}`),
]);
const taskCommands = z.array(taskCommand.catch(''));
const taskSchema = z.union([taskCommands, z.object({ cmds: taskCommands }).transform(({ cmds }) => cmds), taskCommand]);
const taskfileSchema = z.object({ tasks: z.record(z.string(), taskSchema.catch('')) }).catch({ tasks: {} });

function taskRecipes(text: string): Recipes {
  const { tasks } = taskfileSchema.parse(looseYaml(text));
  return new Map(Object.entries(tasks).map(([name, commands]) => [name, [commands].flat().join('\n')]));
}

/** For files that are only hints: one that does not parse says nothing. */
export function looseYaml(text: string): unknown {
  return unlessItFails(() => parseDocument(text, { merge: true, logLevel: 'silent' }).toJS({ maxAliasCount: 10_000 }));
}

export const TASK_RUNNERS: TaskRunner[] = [
  { name: 'Make', program: 'make', files: MAKEFILES, read: makeRecipes },
  { name: 'just', program: 'just', files: ['justfile', 'Justfile', '.justfile'], read: justRecipes },
  { name: 'Task', program: 'task', files: ['Taskfile.yml', 'Taskfile.yaml'], read: taskRecipes },
];

export function recipesOf({ files, read }: TaskRunner, folder: Folder): Recipes {
  const file = files.find(folder.has);
  return file ? read(folder.read(file)) : new Map();
}

const lines = z.union([z.string(), z.array(z.string()).transform((all) => all.join('\n'))]).catch('');
const named = z.record(z.string(), lines).catch({});
const scriptsSchema = z.object({ scripts: named, tasks: named }).catch({ scripts: {}, tasks: {} });
const SCRIPT_FILES = new Map([
  ...['npm', 'pnpm', 'yarn', 'bun'].map((program) => [program, 'package.json'] as const),
  ['composer', 'composer.json'],
  ['deno', 'deno.json'],
]);

/** The shell texts that a command hands on to. */
export function scriptsCalled([program = '', ...args]: string[], folder: Folder): string[] {
  const runner = TASK_RUNNERS.find((candidate) => candidate.program === program);
  if (runner) {
    const recipes = recipesOf(runner, folder);
    return args.flatMap((name) => recipes.get(name) ?? []);
  }
  const manifest = SCRIPT_FILES.get(program);
  if (manifest) {
    const { scripts, tasks } = scriptsSchema.parse(parseJson(folder.read(manifest)));
    const script = args.map((name) => new Map(Object.entries({ ...scripts, ...tasks })).get(name)).find(Boolean);
    return script ? [script.replace(/^@(?!php )/gm, 'composer ').replace(/^@/gm, '')] : [];
  }
  if (program === 'tox' || program === 'hatch') return envCommands(program, args, folder);
  const path = posix.normalize(program);
  const isScript = /\/|\.sh$/.test(program) && !/(mvn|gradle)w$/.test(path) && folder.files.includes(path);
  const text = isScript ? folder.read(path) : '';
  return isScript && (path.endsWith('.sh') || /^#!.*\b(ba|z)?sh\b/.test(text)) ? [text] : [];
}
