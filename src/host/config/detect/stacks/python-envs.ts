import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { fromFirstOperand, optionValues } from '../../../text/shell-commands.ts';
import { type Folder, readManifest } from '../folder.ts';

/** An environment of tox, or a script of hatch with its environment. The one for the tests is named `default`. */
export interface PythonEnv {
  name: string;
  requirements: string[];
  extras: string[];
  groups: string[];
  commands: string[];
}

export const strings = z
  .array(z.unknown())
  .transform((items) => items.filter((item) => typeof item === 'string'))
  .catch([]);

const toxEnv = z.object({
  deps: strings,
  extras: strings,
  dependency_groups: strings,
  commands: z.array(strings).catch([]),
});
const toxSchema = z.object({
  env_run_base: toxEnv.optional(),
  env: z.record(z.string(), toxEnv).catch({}),
  legacy_tox_ini: z.string().catch(''),
});
const hatchEnv = z.object({
  dependencies: strings,
  'extra-dependencies': strings,
  features: strings,
  'dependency-groups': strings,
  scripts: z.record(z.string(), z.union([z.string(), strings])).catch({}),
});
const hatchSchema = z.object({ envs: z.record(z.string(), hatchEnv).catch({}) });
const toolsSchema = z.object({ tool: z.record(z.string(), z.unknown()) }).catch({ tool: {} });

/** What `hatch test` brings by itself. */
const HATCH_TEST = ['pytest', 'pytest-mock', 'pytest-rerunfailures', 'pytest-xdist'];

/** As in `py{311,312}-mypy`. */
const VARIANTS = /\{[^{}]*\}/g;

/** Puts the default in the place of `{posargs:tests}` and its like. */
const plain = (line: string): string =>
  line
    .replace(/\{(pos)?args(?::([^{}]*))?\}/g, '$2')
    .replace(/\{(toxinidir|tox_root|root)\}/g, '.')
    .replace(/\{env_?python\}/g, 'python')
    .replace(/(?<!\$)\{[^{}]*\}/g, '$$TOX')
    .trim();

function fromToxIni(text: string): PythonEnv[] {
  const sections = text.replace(/\\?\r?\n/g, (end) => (end.startsWith('\\') ? ' ' : '\n')).split(/^(?=\[)/m);
  return sections.flatMap((section) => {
    const header = /^\[testenv(?::(.*))?\]/.exec(section);
    const values = (key: string): string[] =>
      (new RegExp(`^${key} *=(.*(?:\\n[ \\t#].*|\\n$)*)`, 'm').exec(section)?.[1] ?? '')
        .split('\n')
        .map((line) => plain(line.replace(/(^|\s)#.*/, '')))
        // A line such as `py38: mock` holds for some environments only.
        .filter((line) => line !== '' && !/^[\w$!,.-]+: /.test(line));
    if (!header) return [];
    const [extras = [], groups = []] = ['extras', 'dependency_groups'].map((key) =>
      values(key).flatMap((line) => line.split(/, */)),
    );
    return {
      name: header[1]?.replace(VARIANTS, '') ?? 'default',
      requirements: values('deps'),
      extras,
      groups,
      commands: values('commands'),
    };
  });
}

export function pythonEnvs(folder: Folder): PythonEnv[] {
  const { tool } = toolsSchema.parse(readManifest(folder, 'pyproject.toml', parseToml));
  const settings = (name: string): object => ({
    ...Object(tool[name]),
    ...Object(readManifest(folder, `${name}.toml`, parseToml)),
  });
  const tox = toxSchema.safeParse(settings('tox')).data;
  const fromTox = Object.entries({ ...(tox?.env_run_base && { default: tox.env_run_base }), ...tox?.env }).map(
    ([name, env]) => ({
      name,
      requirements: env.deps,
      extras: env.extras,
      groups: env.dependency_groups,
      commands: env.commands.map((words) => plain(words.join(' '))),
    }),
  );
  const fromHatch = Object.entries(hatchSchema.parse(settings('hatch')).envs).flatMap(([name, env]) => {
    const needs = {
      requirements: [...env.dependencies, ...env['extra-dependencies'], ...(name === 'hatch-test' ? HATCH_TEST : [])],
      extras: env.features,
      groups: env['dependency-groups'],
    };
    const scripts = Object.entries(env.scripts).map(([script, lines]) => ({
      name: `${name}:${script}`,
      ...needs,
      commands: [lines].flat().map(plain),
    }));
    const forTests = /^(default|(hatch-)?tests?)$/.test(name);
    const commands = scripts.find((script) => /:(test|run)$/.test(script.name))?.commands ?? [];
    return forTests ? [{ name: 'default', ...needs, commands }, ...scripts] : scripts;
  });
  return [...fromToxIni(`${folder.read('tox.ini')}\n${tox?.legacy_tox_ini ?? ''}`), ...fromTox, ...fromHatch];
}

/** What a call of tox or hatch runs. */
export function envCommands(program: 'tox' | 'hatch', args: string[], folder: Folder): string[] {
  const envs = pythonEnvs(folder);
  const [, script = ''] = fromFirstOperand(args);
  const asked = optionValues(args, '-e', '-f').flatMap((names) => names.split(','));
  const settings = ['tox.ini', 'tox.toml', 'pyproject.toml'].map(folder.read).join('\n');
  const listed =
    /^env_?list *=.*(\r?\n[ \t].*)*/m
      .exec(settings)?.[0]
      .replace(VARIANTS, '')
      .split(/[\s,="']+/) ?? [];
  const tox = asked.length > 0 ? asked : listed;
  const wanted = program === 'tox' ? tox : [script.includes(':') ? script : `default:${script}`];
  const fits = (name: string, one: string): boolean => `-${name}-`.includes(`-${one}-`);
  // A name without a section of its own, such as py312, takes the default's commands.
  const byDefault = wanted.length === 0 || !wanted.every((one) => envs.some(({ name }) => fits(name, one)));
  return envs.flatMap(({ name, commands }) =>
    (name === 'default' ? byDefault : wanted.some((one) => fits(name, one))) ? commands : [],
  );
}
