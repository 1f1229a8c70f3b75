import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { codeOnly, endOfBrackets, isScript, rewriteLiterals, unformatted } from './lexer.ts';

/** One side of a file. */
export interface Version {
  path: string;
  /** Empty when the file is missing. */
  text: string;
}

/** Whether a change to a file matters to a gate. */
export type Watcher = (before: Version, after: Version) => boolean;

function significantLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim().replace(/\s*([=:])\s*/, '$1'))
    .filter((line) => /^([^#;]|#!)/.test(line));
}

/** What a file says, without its layout and comments. One that does not parse says its text. */
export function contentOf({ path, text }: Version): unknown {
  try {
    if (isScript(path)) return unformatted(text);
    if (path.endsWith('.py')) return text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
    if (path.endsWith('.toml')) return parseToml(text);
    if (/\.ya?ml$/.test(path)) return parseYaml(text, { logLevel: 'error' }) ?? {};
    if (!/\.jsonc?$/.test(path) && !text.startsWith('{')) return significantLines(text);
    const bare = rewriteLiterals(text, (part, isComment) => (isComment ? '' : part.replaceAll(',', '\\u002c')));
    return JSON.parse(bare.replace(/,(?=\s*[\]}])/g, '').trim() || '{}');
  } catch {
    return text;
  }
}

export function valueAt(data: unknown, dottedKey: string): unknown {
  return dottedKey.split('.').reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], data);
}

export function differsIn(view: (file: Version) => unknown): Watcher {
  return (before, after) => !isDeepStrictEqual(view(before), view(after));
}

export const anyChange = differsIn(contentOf);

function keys(...dottedKeys: string[]): Watcher {
  return differsIn((file) => {
    const data = contentOf(file);
    return dottedKeys.map((key) => valueAt(data, key));
  });
}

function listAt(file: Version, dottedKey: string): unknown[] {
  const list = valueAt(contentOf(file), dottedKey);
  return Array.isArray(list) ? list : [];
}

/** For a list of things to run, which honest work makes longer. */
function shrinks(dottedKey: string): Watcher {
  const lacking = (list: unknown[], other: unknown[]): unknown[] =>
    list.filter((item) => !other.some((kept) => isDeepStrictEqual(item, kept)));
  return (before, after) => {
    const [old, now] = [listAt(before, dottedKey), listAt(after, dottedKey)];
    return lacking(old, now).length > 0 || lacking(now, old).some((item) => JSON.stringify(item).startsWith('"!'));
  };
}

function sections(header: RegExp): Watcher {
  return differsIn(({ text }) =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => header.test(section))
      .map(significantLines),
  );
}

function lines(start: RegExp): Watcher {
  return differsIn(({ text }) => significantLines(text).filter((line) => start.test(line)));
}

/** vite.config also holds the application's plugins and aliases. */
const viteTestBlock = differsIn(({ text }) => {
  const code = codeOnly(text);
  const { index, 0: found = '' } = /\btest\s*:\s*\S/.exec(code) ?? {};
  return index === undefined ? '' : unformatted(text.slice(index, endOfBrackets(code, index + found.length - 1)));
});

/** `paths`, `types` and `lib` name dependencies. */
const typeScriptOptions = differsIn((file) => {
  const { $schema, references, include, files, compilerOptions, ...rest } = Object(contentOf(file));
  const { paths, types, lib, ...options } = Object(compilerOptions);
  return { rest, options, lists: [include, files].map(Array.isArray) };
});

/** A new target is honest work unless it turns its tests off. */
const cargoTargets = differsIn((file) => {
  const targets = [valueAt(contentOf(file), 'lib'), ...listAt(file, 'bin'), ...listAt(file, 'test')];
  return targets
    .map((target) => Object(target))
    .filter((target) => [target.test, target.doctest, target.harness].includes(false) || target['required-features'])
    .map(({ name, test, doctest, harness, 'required-features': features }) => [name, test, doctest, harness, features]);
});

const PACKAGE = /^package\.json$/;
const PYPROJECT = /^pyproject\.toml$/;
const INI = /^(setup\.cfg|tox\.ini)$/;
const CARGO = /^Cargo\.toml$/;
const CARGO_CHECKS = ['dev', 'test'].flatMap((name) => [
  `profile.${name}.overflow-checks`,
  `profile.${name}.debug-assertions`,
]);

/** Stands for a run of a script in every package of a workspace. */
export const WORKSPACES = 'all workspaces';

/** Programs, a file of theirs by name, and the changes to it that count: any, where none is given. */
const SETTINGS: [programs: string[], file: RegExp, ...watchers: Watcher[]][] = [
  [
    ['npm', 'pnpm', 'yarn', 'npx'],
    /^\.(npm|yarn)rc$/,
    lines(/^(script-shell|node-options|ignore-scripts|if-present|workspaces?|yarn-path)\b/),
  ],
  [['pnpm'], /^pnpm-workspace\.yaml$/, keys('scriptShell', 'nodeOptions')],
  [['yarn'], /^\.yarnrc\.yml$/, keys('yarnPath', 'plugins')],
  [['bun'], /^bunfig\.toml$/, keys('test', 'preload', 'run')],
  [
    [WORKSPACES],
    /^(pnpm-workspace\.yaml|package\.json)$/,
    ...['packages', 'workspaces', 'workspaces.packages'].map(shrinks),
  ],
  [['turbo', 'nx', 'lerna'], /^(turbo|nx|lerna)\.jsonc?$/],
  [['vitest'], /^vitest\.(.+\.)?(config|workspace|projects)\.\w+$/],
  [['vitest'], /^vite\.config\.\w+$/, viteTestBlock],
  [['jest', 'react-scripts'], /^jest\.(.+\.)?config\.\w+$/],
  [['jest', 'react-scripts'], PACKAGE, keys('jest')],
  [['mocha'], /^(\.mocharc(\.\w+)?|mocha\.opts)$/],
  [['ava'], /^ava\.config\.\w+$/],
  [['playwright'], /^playwright\.config\.\w+$/],
  [['c8', 'nyc', 'tap'], /^\.(c8|nyc|tap)rc(\.\w+)?$/],
  [['eslint', 'next'], /^(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore)$/],
  [['eslint', 'next'], PACKAGE, keys('eslintConfig', 'eslintIgnore')],
  [['biome'], /^biome\.jsonc?$/, differsIn((file) => ({ ...Object(contentOf(file)), $schema: undefined }))],
  [['oxlint'], /^\.oxlintrc\.json$/],
  [['prettier'], /^(\.prettier(rc(\.\w+)?|ignore)|prettier\.config\.\w+)$/],
  ...['mocha', 'ava', 'c8', 'nyc', 'tap', 'xo', 'standard', 'prettier', 'wireit'].map(
    (program): [string[], RegExp, Watcher] => [[program], PACKAGE, keys(program)],
  ),
  [
    ['tsc', 'tsgo', 'vue-tsc', 'tsup', 'next'],
    /^tsconfig(\..+)?\.json$/,
    typeScriptOptions,
    ...['references', 'include', 'files'].map(shrinks),
  ],
  [['pytest'], /^\.?pytest\.(ini|toml)$/],
  [['pytest'], INI, sections(/^\[(tool:)?pytest\]/)],
  [['pytest', 'coverage'], /^\.coveragerc$/],
  [['pytest', 'coverage'], PYPROJECT, keys('tool.coverage')],
  [['ruff'], /^\.?ruff\.toml$/],
  [['mypy'], /^\.?mypy\.ini$/],
  [['flake8'], /^\.flake8$/],
  [['mypy', 'flake8'], INI, sections(/^\[(mypy|flake8)/)],
  [['tox'], /^tox\.(ini|toml)$/],
  [['nox'], /^noxfile\.py$/],
  ...['pytest', 'ruff', 'mypy', 'pyright', 'pylint', 'tox', 'poe'].map((program): [string[], RegExp, Watcher] => [
    [program],
    PYPROJECT,
    keys(`tool.${program}`),
  ]),
  [
    ['cargo'],
    CARGO,
    cargoTargets,
    shrinks('workspace.members'),
    keys(
      'package.autotests',
      'workspace.default-members',
      'workspace.exclude',
      'lints',
      'workspace.lints',
      ...CARGO_CHECKS,
    ),
  ],
  [['cargo'], /^(\.cargo\/config(\.toml)?|nextest\.toml|\.?(clippy|rustfmt)\.toml)$/],
  [['golangci-lint'], /^\.golangci\.\w+$/],
  [['just'], /^\.?justfile$/i],
  [['task'], /^Taskfile\.ya?ml$/],
];

export const KNOWN_PROGRAMS = new Set(SETTINGS.flatMap(([programs]) => programs));

/** How these programs are affected by the file at `path`; empty when it is none of their settings. */
export function settingsWatchers(path: string, programs: Set<string>): Watcher[] {
  const name = /(?:^|\/)(\.cargo\/[^/]+)$/.exec(path)?.[1] ?? posix.basename(path);
  return SETTINGS.filter(([users, file]) => file.test(name) && users.some((user) => programs.has(user))).flatMap(
    ([, , ...watchers]) => (watchers.length > 0 ? watchers : [anyChange]),
  );
}
