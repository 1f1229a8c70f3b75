// The player beside wireit on chains of steps that do nothing, and a fleet that loses a player while it drains Redis.
//
//   npm run build:binary && node bench/player.ts [--runs 30] [--jobs 1000] [--bin dist/cplat]
//
// Needs bubblewrap and redis-server. wireit is installed into a scratch folder; --jobs 0 leaves out the fleet.

import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs, promisify } from 'node:util';
import { stringify } from 'yaml';
import { type Argv, cplatCommand, type Env, scratchMachine, writeFiles } from '../test/support/machine.ts';
import { median, range } from './report.ts';

const WIREIT = 'wireit@0.15.0';
const PLAYERS = 4;

interface Place {
  cwd: string;
  env: Env;
}

interface Job {
  job: string;
  crashes: number;
  outputs: { text: string };
}

const shape = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] };
const COPY_BLOCK = stringify({ id: 'copy', version: 1, run: ['cat'], input: shape, output: shape, scope: {} });

/** Each step takes the text of the one before it. */
function chain(length: number, block: string) {
  const key = block === 'copy' ? 'text' : 'template';
  const textOf = (index: number) => (index < 0 ? 'hello' : `\${{ steps.s${index}.text }}`);
  return stringify({
    id: 'chain',
    version: 1,
    inputs: {},
    outputs: { text: { schema: { const: 'hello' }, retention: '1d', from: textOf(length - 1) } },
    scope: { privacy: 'public' },
    contract: { timeout: '1m', heartbeat: '500ms' },
    steps: range(length).map((index) => ({
      id: `s${index}`,
      block: `${block}@v1`,
      with: { [key]: textOf(index - 1) },
    })),
  });
}

function wireitPackage(length: number) {
  const entries = (value: (index: number) => unknown) =>
    Object.fromEntries(range(length).map((index) => [`s${index}`, value(index)]));
  const wireit = entries((index) => ({ command: 'true', dependencies: index > 0 ? [`s${index - 1}`] : [] }));
  return JSON.stringify({ private: true, scripts: entries(() => 'wireit'), wireit });
}

function measureChains(cplat: Argv, options: Place, runs: number) {
  writeFiles(options.cwd, { 'package.json': wireitPackage(20) });
  // The install alone uses the caller's own npm settings.
  execFileSync('npm', ['install', '--no-save', '--ignore-scripts', WIREIT], { cwd: options.cwd, stdio: 'pipe' });
  return [1, 20].map((steps) => {
    writeFiles(options.cwd, { 'own.yaml': chain(steps, 'copy'), 'built-in.yaml': chain(steps, 'file-template') });
    const commands: Argv[] = [
      [...cplat, 'pipeline', 'run', 'own.yaml'],
      [...cplat, 'pipeline', 'run', 'built-in.yaml'],
      ['npm', 'run', `s${steps - 1}`],
    ];
    // In turns, so that a busy moment costs each the same. The first round warms the caches.
    const rounds = range(runs + 1).map(() =>
      commands.map(([program, ...args]) => {
        const started = performance.now();
        execFileSync(program, args, { ...options, stdio: 'pipe' });
        return performance.now() - started;
      }),
    );
    const medianOf = (column: number) => Math.round(median(rounds.slice(1).map((round) => round[column])));
    return { steps, ownBlockMs: medianOf(0), builtInMs: medianOf(1), wireitMs: medianOf(2) };
  });
}

async function startRedis(options: Place) {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`, '--save', ''], options);
  for await (const line of createInterface(server.stdout)) {
    if (line.includes('Ready to accept')) return { server, url: `redis://127.0.0.1:${port}` };
  }
  throw new Error('redis-server did not start');
}

async function measureDrain([program, ...prefix]: Argv, options: Place, count: number) {
  const { server, url } = await startRedis(options);
  const argv = (...args: string[]) =>
    [program, [...prefix, ...args, '--queue', url, '--json'], { ...options, maxBuffer: 2 ** 28 }] as const;
  const cplat = async <T>(...args: string[]): Promise<T> =>
    JSON.parse((await promisify(execFile)(...argv(...args))).stdout);
  try {
    writeFiles(options.cwd, { 'job.yaml': chain(1, 'copy') });
    const submitted: string[] = [];
    const submitShare = async (lane: number) => {
      for (let next = lane; next < count; next += PLAYERS)
        submitted.push((await cplat<Job>('pipeline', 'submit', 'job.yaml')).job);
    };
    await Promise.all(range(PLAYERS).map(submitShare));

    const started = performance.now();
    const players = range(PLAYERS).map(() => spawn(...argv('player', '--jobs', 'all')));
    let reported = 0;
    for (const player of players) {
      createInterface(player.stdout).on('line', () => {
        // A little later, so that the kill falls within a job and not between two.
        if (++reported === Math.ceil(count / 4)) setTimeout(() => players[0]?.kill('SIGKILL'), 10);
      });
    }
    const exits = await Promise.all(players.map((player) => once(player, 'close')));
    const seconds = Number(((performance.now() - started) / 1000).toFixed(1));

    const done = new Map((await cplat<Job[]>('pipeline', 'jobs', '--status', 'done')).map((job) => [job.job, job]));
    return {
      jobs: count,
      players: PLAYERS,
      killed: exits.filter(([, signal]) => signal === 'SIGKILL').length,
      redelivered: [...done.values()].filter(({ crashes }) => crashes > 0).length,
      lost: submitted.filter((job) => done.get(job)?.outputs.text !== 'hello').length,
      seconds,
    };
  } finally {
    server.kill('SIGKILL');
  }
}

/** Times are medians of whole commands, with the sandbox, the schemas and the hashes on. */
export async function benchPlayer({ bin = 'dist/cplat', runs = 30, jobs = 1000 } = {}) {
  using machine = scratchMachine();
  const options = { cwd: join(machine.root, 'project'), env: machine.env };
  writeFiles(options.cwd, { 'blocks/copy/block.yaml': COPY_BLOCK });
  const chains = measureChains(cplatCommand(bin), options, runs);
  return { chains, drain: jobs > 0 ? await measureDrain(cplatCommand(bin), options, jobs) : null };
}

if (import.meta.main) {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { bin: text, runs: text, jobs: text } });
  const [runs, jobs] = [values.runs, values.jobs].map((given) => (given ? Number(given) : undefined));
  const { chains, drain } = await benchPlayer({ bin: values.bin, runs, jobs });
  console.table(chains);
  if (drain) console.table([drain]);
  if (drain?.lost) process.exitCode = 1;
}
