import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { type Folder, inCi, readManifest } from '../folder.ts';
import { pythonEnvs, strings } from './python-envs.ts';

const DEVELOPMENT = /^(dev|develop|development|tests?|testing|lint)$/;
const REQUIREMENTS = /^((dev|tests?)[-_]|tests?\/)?requirements([-_./](dev|tests?|testing|base))?\.txt$/;

const lists = z.record(z.string(), strings).catch({});
const table = z.record(z.string(), z.unknown()).optional();
const member = z.union([z.string(), z.object({ 'include-group': z.string() })]);
const pyprojectSchema = z
  .object({
    project: z.object({ dependencies: strings, 'optional-dependencies': lists }).optional(),
    'dependency-groups': z.record(z.string(), z.array(member)).optional(),
    tool: z
      .object({
        pytest: table,
        pdm: z.object({ 'dev-dependencies': lists }).optional(),
        uv: z.object({ 'dev-dependencies': strings, workspace: table }).optional(),
        poetry: z
          .object({
            dependencies: table,
            'dev-dependencies': table,
            group: z.record(z.string(), z.object({ dependencies: table })).optional(),
          })
          .optional(),
      })
      .optional(),
  })
  .catch({});
const pipfileSchema = z.object({ packages: table, 'dev-packages': table }).catch({});

export type Pyproject = z.output<typeof pyprojectSchema>;

/** A named list of requirements, and how a project asks for it. */
interface Source {
  kind: 'own' | 'extra' | 'group' | 'file' | 'loose' | 'managed';
  name: string;
  /** Lines such as `requests>=2`. */
  lines: string[];
}

/** What must be installed to run a project's gates. */
export class Needs {
  readonly pyproject: Pyproject;
  readonly #offered: Source[];
  readonly #chosen: Set<Source>;

  constructor(folder: Folder) {
    this.pyproject = pyprojectSchema.parse(readManifest(folder, 'pyproject.toml', parseToml));
    this.#offered = sourcesOf(folder, this.pyproject).filter(({ lines }) => lines.length > 0);
    const envs = pythonEnvs(folder).filter(({ name }) => name === 'default');
    const asked = envs.flatMap(({ requirements }) => requirements).join(' ');
    const isAsked = ({ kind, name }: Source): boolean => {
      if (kind === 'file') return REQUIREMENTS.test(name) || asked.includes(name);
      if (kind !== 'extra' && kind !== 'group') return kind !== 'loose' || DEVELOPMENT.test(name) || name === 'default';
      return (
        DEVELOPMENT.test(name) ||
        (kind === 'extra' && isExtraOfCi(folder, name)) ||
        envs.some((env) => env[`${kind}s`].includes(name))
      );
    };
    this.#chosen = new Set(this.#offered.filter(isAsked));
  }

  of(...kinds: Source['kind'][]): Source[] {
    return [...this.#chosen].filter(({ kind }) => kinds.length === 0 || kinds.includes(kind));
  }

  get lines(): string[] {
    return this.of().flatMap(({ lines }) => lines);
  }

  has(name: string): boolean {
    return this.lines.some((line) => isPackage(line, name));
  }

  /** Takes a tool from where the project names it, so that it comes in the version, and with the stubs, that CI has. */
  add(name: string): void {
    if (this.has(name)) return;
    const source = this.#offered.find(({ lines }) => lines.some((line) => isPackage(line, name)));
    this.#chosen.add(source ?? { kind: 'loose', name, lines: [name] });
  }
}

function isExtraOfCi(folder: Folder, name: string): boolean {
  const extra = RegExp.escape(name);
  const asks = `--all-extras|(--extras?|-E)[ =]${extra}( |$)|\\.\\[(.*, *)?${extra}[,\\]]`;
  return inCi(folder, new RegExp(`^((uv )?pip3? install|uv sync|poetry install) .*(${asks})`)) !== undefined;
}

export function isPackage(requirement: string, name: string): boolean {
  return /^[\w.-]+/.exec(requirement)?.[0].toLowerCase() === name;
}

function sourcesOf(folder: Folder, { project, tool, 'dependency-groups': groups = {} }: Pyproject): Source[] {
  const each = (kind: Source['kind'], all: Record<string, string[]> = {}): Source[] =>
    Object.entries(all).map(([name, lines]) => ({ kind, name, lines }));
  const linesOfGroup = (name: string, depth = 5): string[] =>
    (groups[name] ?? []).flatMap((line) =>
      typeof line === 'string' ? line : depth ? linesOfGroup(line['include-group'], depth - 1) : [],
    );
  const linesOfFile = (file: string, depth = 5): string[] =>
    (folder.read(file).match(/^[^\s#][^#\r\n]*/gm) ?? []).flatMap((line) => {
      const [, included] = /^-r *([\w./-]+)/.exec(line) ?? [];
      return included && depth ? linesOfFile(posix.join(file, '..', included), depth - 1) : line;
    });
  const legacy = folder.read('setup.py') + folder.read('setup.cfg');
  const legacyExtras =
    /extras_require[\s\S]*/
      .exec(legacy)?.[0]
      .matchAll(/(?:["']|^)(\w+)(?:["']\s*:| *=) *(\[[^\]]*\]|\w+|(?:\n[ \t]+.+)+)/gm) ?? [];
  const pipfile = pipfileSchema.parse(readManifest(folder, 'Pipfile', parseToml));
  const poetry = [tool?.poetry, ...Object.values(tool?.poetry?.group ?? {})].map((group) => group?.dependencies);
  const managed = [...poetry, tool?.poetry?.['dev-dependencies'], pipfile.packages, pipfile['dev-packages']];
  const files = folder
    .find(/^([^/]+\/)?[^/]*requirements[^/]*\.txt$|^requirements\/[^/]+\.txt$/)
    .filter((file) => !/^docs?\//.test(file));
  return [
    ...each('own', {
      project: project?.dependencies ?? [],
      legacy: /install_requires(?!\s*=\s*\[\s*\])/.test(legacy) ? ['install_requires'] : [],
    }),
    ...each('group', Object.fromEntries(Object.keys(groups).map((name) => [name, linesOfGroup(name)]))),
    ...each('extra', project?.['optional-dependencies']),
    ...[...legacyExtras].map(
      ([, name = '', list = '']): Source => ({
        kind: 'extra',
        name,
        lines: list.match(/(?<=^|["'\s])[a-z][\w.-]*/gi) ?? [],
      }),
    ),
    ...each('file', Object.fromEntries(files.map((file) => [file, linesOfFile(file)]))),
    ...each('managed', {
      tables: managed.flatMap((names) => Object.keys({ ...names })).filter((name) => name !== 'python'),
      uv: [...(tool?.uv?.['dev-dependencies'] ?? []), ...(tool?.uv?.workspace ? ['workspace'] : [])],
    }),
    ...each('loose', tool?.pdm?.['dev-dependencies']),
    ...pythonEnvs(folder).map(
      ({ name, requirements }): Source => ({
        kind: 'loose',
        name,
        lines: requirements.filter((line) => /^\w[^$]*$/.test(line)),
      }),
    ),
  ];
}
