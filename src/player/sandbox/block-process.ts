import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { closeSync, constants as fileFlags, openSync } from 'node:fs';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { signalProcess } from '../../host/process/sweep.ts';
import { readProc } from '../../host/process/table.ts';
import { duration } from '../../host/text/text.ts';
import { type Limits, MB } from '../definition/format.ts';
import type { Stopper } from '../stopper.ts';
import { descendantsOf, memoryOf } from './process-tree.ts';

const SAMPLE_MS = 50;
const MOST_PROCESSES = 256;
const KEPT_STDERR = 64 * 1024;
const NEWLINE = 10;
const CANNOT_START = 127;

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  cwd?: string;
  sandboxed: boolean;
  /** The sandbox waits for a byte on descriptor 3. */
  held?: boolean;
  beforeStart?(): void;
}

export interface Answer {
  exitCode: number;
  stdout: string;
  stderr: string;
  /** The limit for which it was killed. */
  breach?: string;
}

type Child = ChildProcessByStdio<Writable | null, Readable, Readable>;

const size = (bytes: number): string => (bytes < MB ? `${bytes / 1024} KB` : `${bytes / MB} MB`);

/** A block's running program. It uses `spawn` itself because loading execa takes longer than a whole step. */
export class BlockProcess {
  readonly #child: Child;
  readonly #sandboxed: boolean;
  readonly #closed: Promise<number>;
  #release: (() => void) | undefined;
  #stderr = '';

  /** With `inputFile`, stdin is that file, which must be filled before the block starts. */
  constructor({ argv: [program = '', ...args], env, cwd, sandboxed, held, beforeStart }: Launch, inputFile?: string) {
    if (!held) beforeStart?.();
    this.#sandboxed = sandboxed;
    // What `spawn` calls a pipe is a socket, which a program cannot open again as /dev/stdin.
    const stdin = inputFile ? openSync(inputFile, fileFlags.O_RDONLY | fileFlags.O_CREAT) : 'pipe';
    const stdio = [stdin, ...Array(held ? 3 : 2).fill('pipe')];
    // Its own group, so that Ctrl-C reaches the player alone, which then stops the block as the contract says.
    const child = spawn(program, args, { env, cwd, stdio, detached: true }) as Child;
    if (stdin !== 'pipe') closeSync(stdin);
    if (held) {
      const gate = (child.stdio[3] as Writable).on('error', () => {});
      this.#release = () => {
        beforeStart?.();
        gate.end('1');
      };
      child.on('exit', () => gate.destroy());
    }
    this.#child = child;
    child.stdin?.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    });
    if (!sandboxed) child.on('exit', () => signalProcess(-Number(child.pid), 'SIGKILL'));
    this.#closed = new Promise((resolve) => {
      child.on('close', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
      child.on('error', (error) => {
        this.#stderr = error.message;
        resolve(CANNOT_START);
      });
    });
  }

  /** To a `call` the answer is the next line of output, and the process stays; without one it is all until the exit. */
  async ask(call: object | undefined, limits: Limits, stopper: Stopper): Promise<Answer> {
    const { stdin, stdout } = this.#child;
    const chunks: Buffer[] = [];
    let [bytes, breach]: [number, string | undefined] = [0, undefined];
    const exceed = (limit: string): void => {
      breach ??= limit;
      this.#kill();
    };
    const answered = new Promise<number>((resolve) => {
      stdout.on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > limits.output) return exceed(`wrote more than its output limit of ${size(limits.output)}`);
        chunks.push(chunk);
        if (call && chunk.at(-1) === NEWLINE) resolve(0);
      });
    });
    const sampler = setInterval(() => {
      const processes = this.#sandboxed ? descendantsOf(Number(this.#child.pid)) : [];
      const memory = processes.reduce((sum, pid) => sum + memoryOf(pid), 0);
      if (memory > limits.memory) exceed(`used more than its memory limit of ${size(limits.memory)}`);
      if (processes.length > MOST_PROCESSES) exceed(`started more than ${MOST_PROCESSES} processes`);
    }, SAMPLE_MS);
    const timer = setTimeout(() => exceed(`ran past its timeout of ${duration(limits.timeout)}`), limits.timeout);
    using _ = stopper.watch({ warn: () => this.#terminate(), kill: () => this.#kill() });

    this.#release?.();
    stdin?.write(`${JSON.stringify(call)}\n`);
    const exitCode = await Promise.race([answered, this.#closed]);

    clearInterval(sampler);
    clearTimeout(timer);
    stdout.removeAllListeners('data');
    return { exitCode, stdout: Buffer.concat(chunks).toString(), stderr: this.#stderr, breach };
  }

  /** Ends a process that is not being asked, and resolves when nothing of it can write any more. */
  async end(): Promise<void> {
    const inside = this.#kill();
    while (inside.some((pid) => /\) [^ZX]/.test(readProc(pid, 'stat')))) await sleep(1);
  }

  /** As `end`, with no wait. */
  close(): void {
    if (this.#isRunning()) signalProcess(-Number(this.#child.pid), 'SIGKILL');
    // Without a sandbox, a process that left the group could hold the pipes open for ever.
    for (const pipe of this.#child.stdio) pipe?.destroy();
    // The kernel takes some milliseconds to take the namespaces down, and nothing needs to wait for that.
    this.#child.unref();
  }

  #isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  #kill(): number[] {
    const { pid } = this.#child;
    // For a moment after its start, a sandbox is not yet set to die with bubblewrap.
    const inside = this.#sandboxed && this.#isRunning() ? descendantsOf(Number(pid)) : [];
    this.close();
    for (const member of inside) signalProcess(member, 'SIGKILL');
    return inside;
  }

  #terminate(): void {
    const pid = Number(this.#child.pid);
    // bubblewrap passes no signal on: it would die, and take the block with it.
    const inside = (): number[] => descendantsOf(pid).filter((member) => readProc(member, 'comm').trim() !== 'bwrap');
    for (const target of this.#sandboxed ? inside() : [-pid]) signalProcess(target, 'SIGTERM');
  }
}
