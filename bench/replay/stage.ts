// A scratch clone in which one commit at a time is laid out as a branch, and commands are timed.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { type Argv, type Files, scratchMachine, writeFiles } from '../../test/support/machine.ts';

/** Of this process's children that have ended, and theirs. */
function cpuSeconds() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ') ?? [];
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

export class Stage {
  readonly #machine = scratchMachine();
  readonly #env;
  readonly #folder;
  readonly #settings;
  readonly clone;

  /** `folder` keeps the clone, the compilers' caches and the results from one run to the next. */
  constructor(repo: string, folder: string, settings: Record<string, string>, path: string[]) {
    this.#folder = folder;
    this.#settings = settings;
    const { env } = this.#machine;
    this.clone = join(folder, 'clone');
    this.#env = { ...env, HOME: join(folder, 'home'), PATH: [...path, env.PATH].join(':') };
    for (const name of ['home', 'results']) mkdirSync(join(folder, name), { recursive: true });
    writeFiles(this.#env.HOME, { '.gitconfig': readFileSync(join(this.#machine.home, '.gitconfig')) });
    if (!existsSync(this.clone)) this.run(['git', 'clone', '--shared', '--no-checkout', repo, this.clone], folder);
  }

  run([program, ...args]: Argv, cwd = this.clone) {
    const [began, cpu] = [performance.now(), cpuSeconds()];
    const { status, stdout, stderr } = spawnSync(program, args, {
      cwd,
      env: this.#env,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    return { status, stdout, stderr, wall: (performance.now() - began) / 1000, cpu: cpuSeconds() - cpu };
  }

  /** `base` is the commit's parent, and HEAD the commit with `files` over it. Both get the settings, and `config`. */
  lay(id: string, files: Files = {}, config = {}) {
    const yaml = stringify({ ...parse(this.#settings['cplat.yaml'] ?? ''), ...config });
    const settings = { ...this.#settings, 'cplat.yaml': yaml };
    const git = (...args: string[]) => {
      const { status, stderr } = this.run(['git', ...args]);
      if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
    };
    git('checkout', '--force', '--detach', `${id}^`);
    for (const [tree, over] of [[`${id}^`, {}] as const, [id, files] as const]) {
      git('read-tree', '--reset', '-u', tree);
      writeFiles(this.clone, { ...over, ...settings });
      git('add', '--force', ...Object.keys({ ...over, ...settings }));
      git('commit', '--allow-empty', '--message', 'Replay');
      if (tree !== id) git('branch', '--force', 'base');
    }
  }

  /** Measures a thing once, unless `stale` says that the stored result will not do. */
  once<T>(name: string, measure: () => T, stale?: (result: T) => boolean): T {
    const path = join(this.#folder, 'results', `${name.replaceAll(' ', '-')}.json`);
    const stored: T | undefined = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
    if (stored !== undefined && !stale?.(stored)) return stored;
    const result = measure();
    writeFileSync(path, JSON.stringify(result, undefined, 1));
    return result;
  }

  [Symbol.dispose]() {
    this.#machine.remove();
  }
}
