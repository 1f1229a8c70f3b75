import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { behindPipes } from '../../host/process/pipes.ts';
import { Tail } from '../../host/process/tail.ts';
import { openBridge } from '../sandbox/bridge.ts';
import { type Call, inWorkspace } from './context.ts';

const KEPT_OUTPUT = 256 * 1024;
/** A server that the command left running holds the pipe open. It ends with the sandbox. */
const LAST_WORDS_MS = 500;

interface Input {
  run: (string | number)[];
  cwd?: string;
  env?: Record<string, string | number | boolean>;
  stdin?: string;
}

export async function run({ input }: Call<Input>): Promise<{ exitCode: number; ok: boolean; output: string }> {
  const cwd = inWorkspace(input.cwd ?? '.');
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`the workspace has no folder "${input.cwd}"`);
  const proxy = process.env.CPLAT_PROXY_SOCKET ? await openBridge() : {};
  const own = Object.fromEntries(Object.entries(input.env ?? {}).map(([name, value]) => [name, String(value)]));
  const [program = '', ...args] = behindPipes(input.run.map(String), { stdin: false, stdout: true });
  const child = spawn(program, args, { cwd, env: { ...process.env, CI: 'true', ...proxy, ...own } });
  const output = new Tail(KEPT_OUTPUT);
  child.stderr.on('data', output.add);
  child.stdout.resume();
  child.stdin.on('error', () => {}).end(input.stdin);

  const drained = once(child.stderr, 'close');
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  await Promise.race([drained, sleep(LAST_WORDS_MS)]);
  const exitCode = code ?? 128 + constants.signals[signal];
  return { exitCode, ok: exitCode === 0, output: output.text() };
}
