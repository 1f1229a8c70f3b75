// A git repository on a scratch machine, with the built cplat, the real claude CLI and a scripted model.

import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LedgerEntry } from '../../src/ledger/entry.ts';
import { type Argv, cplatCommand, type Env, type Files, scratchMachine, writeFiles } from './machine.ts';
import { type ModelRequest, type Reply, type Script, startModel, textIn } from './model.ts';
import { HAS_SANDBOX } from './sandbox.ts';

interface Session {
  id: string;
  /** Empty outside a supervised run. */
  unit: string;
  attempt: number;
  prompt: string;
  requests: ModelRequest[];
}

export type Step = Session & { turn: number };
/** Called for each model request. No reply means "I am done". */
export type Agent = (step: Step) => Reply | undefined | Promise<Reply | undefined>;
export type Rig = Awaited<ReturnType<typeof openRig>>;
export type Running = ReturnType<Rig['start']>;

interface RigOptions {
  files: Files;
  agent?: Agent;
  base?: string;
  folder?: string;
  env?: Env;
  cplat?: Argv;
  /** False adds --no-sandbox, for a script that must reach outside its worktree. */
  sandbox?: boolean;
}

/** Takes the number of words in cplat's command, the command, and its arguments. */
const UNCONFINED = `#!/usr/bin/env bash
words=$1; shift
case \${@:words+1:1} in ship | build | headless | resume | run | prove) set -- "\${@:1:words+1}" --no-sandbox "\${@:words+2}" ;; esac
exec "$@"
`;

function sessionScript(sessions: Session[], agent: Agent): Script {
  return async (request) => {
    const { messages } = request.body;
    let session = sessions.find(({ id }) => id === request.sessionId);
    if (!session) {
      const prompt = textIn(messages);
      const unit = /--unit (.+)/.exec(prompt)?.[1] ?? '';
      const attempt = 1 + sessions.filter((other) => other.unit === unit).length;
      session = { id: request.sessionId, unit, attempt, prompt, requests: [] };
      sessions.push(session);
    }
    session.requests.push(request);
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    return (await agent({ ...session, turn })) ?? { text: 'I am done.' };
  };
}

/** Hold it with `await using`, or call `close()`; test/support/world.ts does that for vitest. */
export async function openRig({
  files,
  agent = () => undefined,
  base = 'main',
  folder = 'repo',
  env,
  cplat: command = cplatCommand(),
  sandbox = true,
}: RigOptions) {
  const sessions: Session[] = [];
  const model = await startModel(sessionScript(sessions, agent));
  const machine = scratchMachine(model.url, env);
  const repo = join(machine.root, folder);
  if (!sandbox || !HAS_SANDBOX) writeFiles(machine.root, { unconfined: UNCONFINED });
  const cplat: Argv =
    sandbox && HAS_SANDBOX ? command : [join(machine.root, 'unconfined'), `${command.length}`, ...command];
  const children = new Set<ChildProcess>();

  const sh = (script: string, cwd = repo) =>
    execFileSync('bash', ['-ec', script], { cwd, env: machine.env, encoding: 'utf8', stdio: 'pipe' }).trim();

  /** Resolves to `{ code, stdout, out }`. Meanwhile `.child` is the process, and `.sees(pattern)` waits for output. */
  function start([program, ...args]: Argv, options: SpawnOptions = {}) {
    const child = spawn(program, args, {
      cwd: repo,
      stdio: ['ignore', 'pipe', 'pipe'],
      ...options,
      env: { ...machine.env, ...options.env },
    });
    const output = { stdout: '', out: '' };
    children.add(child);
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text) => {
        if (stream === child.stdout) output.stdout += text;
        output.out += text;
        child.emit('output');
      });
    }
    const done = once(child, 'close').then(() => {
      children.delete(child);
      return { code: child.exitCode, signal: child.signalCode, ...output };
    });
    const sees = async (pattern: RegExp) => {
      while (!pattern.test(output.out)) {
        if ((await Promise.race([once(child, 'output').then(() => false), done])) && !pattern.test(output.out)) {
          throw new Error(`ended without printing ${pattern}:\n${output.out}`);
        }
      }
    };
    return Object.assign(done, { child, sees });
  }

  async function close({ keep = false } = {}) {
    await Promise.all([...children].map((child) => child.kill() && once(child, 'close')));
    model.close();
    if (!keep) machine.remove();
  }

  mkdirSync(repo);
  writeFiles(repo, files);
  const firstCommit = sh(`git init -q -b ${base}; git add -A; git commit -q -m Start; git rev-parse HEAD`);
  const run = (...args: string[]) => start([...cplat, ...args]);
  return {
    ...machine,
    repo,
    sessions,
    firstCommit,
    argv: cplat,
    sh,
    start,
    cplat: run,
    write: (more: Files, dir = repo) => writeFiles(dir, more),
    /** The unit of each session so far. */
    units: () => sessions.map(({ unit }) => unit),
    landed: () => sh(`git rev-parse ${base}`) !== firstCommit,
    status: async (...args: string[]) => JSON.parse((await run('status', ...args, '--json')).stdout),
    /** The stored entries, or those of one type. */
    ledger: (type?: string): LedgerEntry[] =>
      readFileSync(join(repo, '.git/cplat/ledger.jsonl'), 'utf8')
        .split('\n')
        // What follows the last line break is still being written.
        .slice(0, -1)
        .filter(Boolean)
        .map((line) => JSON.parse(line))
        .filter((entry) => !type || entry.type === type),
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}
