import { posix } from 'node:path';
import picomatch from 'picomatch';
import { MAKEFILES, parseMakefile } from '../../host/config/makefile.ts';
import { type PackageJson, packageJsonSchema } from '../../host/config/package-json.ts';
import { fromFirstOperand, optionValues, simpleCommands } from '../../host/text/shell-commands.ts';
import { languageOf } from '../syntax/languages.ts';
import { makeReach } from './make-reach.ts';
import {
  anyChange,
  contentOf,
  differsIn,
  KNOWN_PROGRAMS,
  valueAt,
  type Watcher,
  WORKSPACES,
} from './runner-settings.ts';

const MANAGERS = ['npm', 'pnpm', 'yarn', 'bun'];
const SHELLS = ['sh', 'bash', 'zsh', 'dash', 'source', '.'];
const INTERPRETER = /^(node|tsx|ts-node|zx|deno|ruby|perl|python[\d.]*)$/;
/** Programs that run the rest of their arguments. */
const WRAPPER =
  /^(env|cross-env|exec|command|time|timeout|nice|xargs|xvfb-run|dotenv|npx|bunx|c8|nyc|uvx?|poetry|pdm|pipenv|coverage)$/;
const VERBS = ['run', 'run-script', 'exec', 'x', 'dlx', 'foreach', 'workspaces', 'recursive', 'run-many'];
const DIR_OPTIONS = ['--prefix', '-C', '--dir', '--cwd', '--directory'];
const FILTER_OPTIONS = ['--filter', '-F', '--workspace'];
const PRELOAD_OPTIONS = ['--require', '-r', '--import', '--loader', '--test-reporter'];
const CONFIG_OPTIONS = ['--config', '-c', '--project', '-p', '--config-file', '--rcfile'];
const ALL_PACKAGES = ['-r', '--recursive', '--workspaces', '-ws', 'workspaces'];

const packageIn = (text: string): PackageJson =>
  packageJsonSchema.parse(Object(contentOf({ path: 'package.json', text })));

/**
 * Follows gate commands through the tree as it was, and notes which parts of which files decide what they run. The
 * new tree needs no walk: whatever it reaches in addition, it reaches through a change to one of those parts.
 */
export class GateWalk {
  readonly programs = new Set<string>();
  readonly watchers = new Map<string, Watcher[]>();
  private readonly visited = new Set<string>();

  constructor(
    /** Empty for a missing file. */
    private readonly read: (path: string) => Promise<string>,
    /** The folders that may hold a workspace package which the change concerns. */
    private readonly packageDirs: string[],
  ) {}

  async shell(script: string, startDir: string, scriptDir = startDir): Promise<void> {
    for (const { words, dir } of simpleCommands(script, startDir)) {
      // `"$(dirname "$0")/x.sh"` and `$ROOT/x.sh` start from the script's folder or the root.
      for (const guess of new Set([posix.relative(`/${dir}`, `/${scriptDir}`), posix.relative(`/${dir}`, '/')])) {
        await this.command(
          words.map((word) => word.replace(/^\$[^/]*\//, `./${guess}/`)),
          dir,
        );
      }
    }
  }

  private isNew(...key: string[]): boolean {
    return this.visited.size < this.visited.add(JSON.stringify(key)).size;
  }

  private watch(path: string, watcher: Watcher): void {
    this.watchers.set(path, [...(this.watchers.get(path) ?? []), watcher]);
  }

  private async command([first, ...args]: string[], dir: string): Promise<void> {
    if (!first || dir.startsWith('..') || !this.isNew(dir, first, ...args)) return;
    const program = posix.basename(first).replace(/@[^/]*$/, '');
    this.programs.add(program);
    for (const file of optionValues(args, ...CONFIG_OPTIONS)) this.watch(posix.join(dir, file), anyChange);
    for (const file of optionValues(args, ...PRELOAD_OPTIONS)) await this.scriptFile(file, dir);
    if (first.includes('/')) await this.scriptFile(first, dir);

    if (MANAGERS.includes(program)) await this.manager(program, args, dir);
    else if (/^g?make$/.test(program)) await this.make(args, dir);
    else if (SHELLS.includes(program) || INTERPRETER.test(program)) await this.interpreter(program, args, dir);
    else if (WRAPPER.test(program)) {
      // Which options take a value differs by wrapper, so the command may start at either of the next operands.
      const rest = fromFirstOperand(args.filter((arg) => !/^(run|\d+[smh]?)$/.test(arg) || args.indexOf(arg) > 1));
      await this.command(rest, dir);
      if (/^-[^=]*$/.test(args.at(-rest.length - 1) ?? '')) await this.command([first, ...rest.slice(1)], dir);
    } else if (/^(npm-run-all2?|run-[sp])$/.test(program)) {
      for (const name of args) await this.script(name.split(' ')[0] ?? '', dir);
    } else if (program === 'concurrently') {
      for (const arg of args) await this.shell(arg.replace(/^(npm|pnpm|yarn|bun):/, '$1 run '), dir);
    } else if (/^(turbo|lerna|nx)$/.test(program)) {
      for (const name of args) await this.scriptEverywhere(name.replace(/^--targets?=/, ''), dir, []);
    }
  }

  private async interpreter(program: string, args: string[], dir: string): Promise<void> {
    const [operand = '', ...rest] = fromFirstOperand(
      args.filter((arg) => program !== 'deno' || arg !== 'run'),
      [...PRELOAD_OPTIONS, '-o', '-W', '-X'],
    );
    const options = args.slice(0, args.indexOf(operand));
    if (options.includes('-m')) return this.command([operand, ...rest], dir);
    if (options.includes('--run')) return this.script(operand, dir);
    if (SHELLS.includes(program) && options.some((option) => /^-\w*c$/.test(option))) return this.shell(operand, dir);
    const onlyReads = options.some((option) => /^(--test|--check|--eval|-[cnp])$/.test(option));
    if (!onlyReads) await this.scriptFile(operand, dir);
  }

  private async scriptFile(file: string, dir: string): Promise<void> {
    const path = posix.join(dir, file);
    if (/^[/~]|\$|(^|\/)(node_modules|\.venv)\//.test(file) || /^\.\.|^\.$|\/$/.test(path) || !this.isNew(path, dir))
      return;
    for (const ending of posix.extname(path) ? [''] : ['', '.js']) this.watch(path + ending, anyChange);
    const text = await this.read(path);
    if (!languageOf(path) && !/^#!.*(node|python)/.test(text)) return this.shell(text, dir, posix.dirname(path));
    for (const word of text.match(/[\w-]+/g) ?? []) if (KNOWN_PROGRAMS.has(word)) this.programs.add(word);
  }

  private async manager(manager: string, all: string[], from: string): Promise<void> {
    const args = all.includes('--') && !all.includes('exec') ? all.slice(0, all.indexOf('--')) : all;
    const filterOptions = [...FILTER_OPTIONS, manager === 'npm' ? '-w' : 'workspace'];
    const dir = posix.join(from, optionValues(args, ...DIR_OPTIONS)[0] ?? '.');
    const verbs = [...VERBS, 'workspace'];
    const words = fromFirstOperand(
      args.filter(
        (arg, index) =>
          !verbs.includes(arg) && !filterOptions.includes(args[index - 1] ?? '') && !filterOptions.includes(arg),
      ),
      [...DIR_OPTIONS, '--loglevel', '--reporter'],
    );
    const name = words[0] === 't' ? 'test' : words[0];
    if (!name || (manager === 'bun' && args[0] === 'test')) return;
    const filters = optionValues(args, ...filterOptions);
    if (filters.length > 0 || args.some((arg) => ALL_PACKAGES.includes(arg)))
      await this.scriptEverywhere(name, dir, filters);
    else await this.script(name, dir);
    // A name that is no script is a program, or for bun a file.
    if (name !== 'test') await this.command(manager === 'bun' && languageOf(name) ? ['node', ...words] : words, dir);
  }

  private async scriptEverywhere(name: string, root: string, filters: string[]): Promise<void> {
    this.programs.add(WORKSPACES);
    const path = posix.join(root, 'pnpm-workspace.yaml');
    const listed = valueAt(contentOf({ path, text: await this.read(path) }), 'packages');
    const globs = Array.isArray(listed)
      ? listed
      : packageIn(await this.read(posix.join(root, 'package.json'))).workspaces;
    const isMember = picomatch(
      globs.filter((glob) => /^[^!]/.test(glob)).map((glob) => posix.join(root, `${glob}`, 'package.json')),
    );
    for (const dir of this.packageDirs.filter((candidate) => isMember(`${candidate}/package.json`))) {
      const member = packageIn(await this.read(`${dir}/package.json`));
      const selects = (filter: string): boolean =>
        /[*![{]|\.\.\./.test(filter) || member.name.endsWith(filter) || dir.startsWith(posix.join(root, filter));
      if (name in member.scripts && (filters.length === 0 || filters.some(selects))) await this.script(name, dir);
    }
  }

  private async script(pattern: string, dir: string): Promise<void> {
    if (!/^[^-]/.test(pattern)) return;
    const path = posix.join(dir, 'package.json');
    const matches = picomatch(['', 'pre', 'post'].map((hook) => hook + pattern));
    const scriptsIn = (text: string): [string, string][] =>
      Object.entries(packageIn(text).scripts)
        .filter(([name]) => name && matches(name))
        .sort();
    const spacing = (body: string): string => body.trim().replace(/[ \t]+/g, ' ');
    this.watch(
      path,
      differsIn(({ text }) => scriptsIn(text).map(([name, body]) => [name, spacing(body)])),
    );
    for (const [, body] of scriptsIn(await this.read(path))) await this.shell(body, dir);
  }

  private async make(args: string[], from: string): Promise<void> {
    const dir = posix.join(from, ...optionValues(args, '-C', '--directory'));
    const named = optionValues(args, '-f', '--file');
    const files = new Set<string>();
    for (const path of (named.length > 0 ? named : MAKEFILES).map((name) => posix.join(dir, name))) {
      files.add(path);
      if (named.length === 0 && (await this.read(path))) break;
    }
    let source = '';
    for (const path of files) {
      const text = await this.read(path);
      source += `${text}\n`;
      for (const included of parseMakefile(text).includes) files.add(posix.join(dir, included));
    }
    const goals = args.filter(
      (arg, index) => !/^-|=|^\d+$/.test(arg) && !/^(-[Cf]|--file|--directory)$/.test(args[index - 1] ?? ''),
    );
    const { recipes, watcher } = makeReach(source, goals);
    for (const path of files) this.watch(path, watcher);
    for (const recipe of recipes) await this.shell(recipe.replace(/^[@+-]+/, ''), dir);
  }
}
