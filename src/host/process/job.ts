import { randomUUID } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';
import { behindPipes, type Pipes } from './pipes.ts';
import { endJob, type JobKind, markName, signalProcess } from './sweep.ts';
import { ownId, processTable } from './table.ts';
import { watchOverJob } from './watchdog.ts';

export type Env = Record<string, string | undefined>;

/** What it takes to start a command in a sandbox. */
export interface Confinement {
  /** Goes in front of its argv. */
  prefix: string[];
  /** Goes on top of all the rest of its environment. */
  env: Env;
}

export interface JobOptions {
  cwd: string;
  /** On top of this process's environment; undefined removes a variable. */
  env?: Env;
  stdin?: 'pipe' | 'ignore';
  kind?: JobKind;
  /** For a command that starts nothing else, so that no search for leftovers follows it. */
  childless?: boolean;
  /** For a user's own programs, which may open /dev/stderr and its like. */
  pipes?: Pipes;
  confinement?: Confinement;
}

export interface Exit {
  /** 127 when the program could not be started, as in a shell; null when a signal ended it. */
  exitCode: number | null;
  startError?: string;
}

/** @internal A child process and everything that it starts. None of it outlives the child, or cplat. */
export interface Job {
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
  /** Settles when the child has exited, its leftovers are ended and its output has been read. */
  exit: Promise<Exit>;
  /** SIGINT, to the child alone. */
  interrupt(): void;
  end(): Promise<void>;
}

/** Set when cplat is called from a git hook; they would point every git command at the wrong checkout. */
export const REPOSITORY_VARIABLES: Env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
/** How long a process that escaped the sweep may keep the output pipes open. */
const PIPE_GRACE_MS = 500;
const PIPE_GRACE_TURNS = 10;

/** A sandbox would exit 1 for a program that is missing, where a shell exits 127. */
function throughShell(argv: readonly string[]): readonly string[] {
  return argv[0] === '/bin/sh' ? argv : ['/bin/sh', '-c', 'exec "$@"', 'sh', ...argv];
}

/** @internal */
export function startJob(argv: readonly string[], options: JobOptions): Job {
  const { confinement, pipes } = options;
  const confined = confinement ? [...confinement.prefix, ...throughShell(argv)] : argv;
  const [program = '', ...args] = pipes ? behindPipes(confined, pipes) : confined;
  const owner = ownId();
  const name = `${options.kind ?? 'work'}-${randomUUID()}`;
  const watch = watchOverJob();
  const child = execa(program, args, {
    cwd: options.cwd,
    env: { ...REPOSITORY_VARIABLES, PWD: options.cwd, ...options.env, ...confinement?.env, [markName(owner)]: name },
    stdio: [options.stdin ?? 'ignore', 'pipe', 'pipe'],
    // A session of its own: no terminal to read a password from, and Ctrl-C reaches cplat alone.
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  if (child.pid !== undefined && options.kind !== 'git') watch.addGroup(child.pid);
  const end = (): Promise<void> =>
    endJob(owner, name, child.pid, processTable, options.kind === 'git' ? undefined : options.cwd);

  async function finish(): Promise<Exit> {
    await Promise.race([new Promise((exited) => child.nodeChildProcess.once('exit', exited)), child]);
    if (!options.childless) await end();
    // Counted in turns: on a busy machine one timer could fire before cplat has had a chance to read at all.
    let turns = 0;
    const giveUp = setInterval(() => {
      if (++turns < PIPE_GRACE_TURNS) return;
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    }, PIPE_GRACE_MS / PIPE_GRACE_TURNS);
    const result = await child;
    clearInterval(giveUp);
    if (child.pid !== undefined) return { exitCode: result.exitCode ?? null };
    return { exitCode: 127, startError: `could not start ${program}: ${result.code ?? result.shortMessage}` };
  }

  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    exit: finish().finally(watch.release),
    interrupt: () =>
      child.pid !== undefined && child.nodeChildProcess.exitCode === null && signalProcess(child.pid, 'SIGINT'),
    end,
  };
}
