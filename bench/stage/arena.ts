// A repository on a scratch machine, in which the tools take turns. Under root, all of them run as `nobody`.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type Argv, type Env, type Files, scratchMachine, writeFiles } from '../../test/support/machine.ts';
import { type Script, startModel } from '../../test/support/model.ts';
import { inKit } from './kit.ts';
import { importStream } from './project.ts';

const NOBODY = 65534;
const USER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
const OUTPUT_KEPT = 20_000;
const open = new Set<{ close(): void }>();

export type Arena = Awaited<ReturnType<typeof openArena>>;

export const now = () => performance.timeOrigin + performance.now();

export function closeArenas() {
  for (const arena of open) arena.close();
}

/** Set `.script` to answer the model's requests. */
export async function openArena({ files }: { files: number }) {
  const answering: { script: Script } = { script: () => ({ status: 404 }) };
  const model = await startModel((request) => answering.script(request));
  const machine = scratchMachine(model.url, { DO_NOT_TRACK: '1', NO_COLOR: '1' });
  const { root, home, bin } = machine;
  const [repo, tmp] = [join(root, 'repo'), join(root, 'tmp')];
  const options = { cwd: repo, env: { ...machine.env, TMPDIR: tmp }, ...USER };
  const handOver = (...paths: string[]) => USER.uid && execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, ...paths]);
  const sh = (script: string, input?: string) =>
    execFileSync('bash', ['-ec', script], { ...options, input, encoding: 'utf8', stdio: 'pipe' }).trim();

  function write(more: Files) {
    const staging = join(root, 'staging');
    writeFiles(staging, more);
    handOver(staging);
    sh('cp -R ../staging/. .; rm -r ../staging');
  }

  /** Only what was started here has its working folder in the arena, and an orphan keeps it. */
  function endProcesses() {
    const inArena = ['/proc', '-maxdepth', '2', '-name', 'cwd', '-lname', `${root}/*`];
    const found = () => spawnSync('find', inArena, { ...options, cwd: '/', encoding: 'utf8' }).stdout.match(/\d+/g);
    for (let pids = found(); pids; pids = found()) spawnSync('bash', ['-c', 'kill -KILL "$@"', 'kill', ...pids], USER);
  }

  /** Back to the first commit and an empty HOME, with `more` committed on top. */
  function reset(more: Files) {
    endProcesses();
    sh(`rm -rf ../home ../bin ../tmp .git/cplat* .git/worktrees; mkdir -p ../home ../bin ../tmp .git/info
      git config --global user.name Operator; git config --global user.email operator@example.invalid
      git reset -q --hard start; git clean -qffdx
      git for-each-ref --format='delete %(refname)' | grep -Ev 'heads/main$|tags/start$' | git update-ref --stdin`);
    for (const name of ['claude', 'bun']) symlinkSync(inKit('bin', name), join(bin, name));
    write(more);
    sh('git add -A; git commit -q -m "Say what to do"');
  }

  /** Resolves when the process has exited, though an orphan may still hold its output open. */
  function start([program, ...args]: Argv, env?: Env) {
    const began = now();
    const child = spawn(program, args, {
      ...options,
      env: { ...options.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let out = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        out = (out + text).slice(-OUTPUT_KEPT);
      });
    }
    const done = once(child, 'exit').then(async () => {
      const ended = now();
      await new Promise(setImmediate);
      return { code: child.exitCode, began, ended, ms: ended - began, out };
    });
    return Object.assign(done, { child });
  }

  function close() {
    open.delete(arena);
    endProcesses();
    model.close();
    machine.remove();
  }

  const arena = Object.assign(answering, {
    root,
    home,
    bin,
    repo,
    sh,
    write,
    handOver,
    reset,
    start,
    endProcesses,
    close,
  });
  open.add(arena);
  for (const folder of [repo, tmp]) mkdirSync(folder);
  handOver(root);
  sh('git init -q -b main; git fast-import --quiet; git tag start; git reset -q --hard', importStream(files));
  return arena;
}
