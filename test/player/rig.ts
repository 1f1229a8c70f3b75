import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { readText } from '../../src/host/files/files.ts';
import { findProgram } from '../../src/host/process/programs.ts';
import { cplatCommand, scratchMachine, writeFiles } from '../support/machine.ts';

const INSTALL = {
  bwrap: 'apt-get install bubblewrap',
  chromium: 'apt-get install chromium',
  busybox: 'apt-get install busybox-static',
  gh: 'apt-get install gh',
  skopeo: 'apt-get install skopeo',
  umoci: 'apt-get install umoci',
  openssl: 'apt-get install openssl',
  'redis-server': 'apt-get install redis-server',
  script: 'apt-get install bsdutils',
  vault: 'micromamba create -p ~/.cache/cplat/vault -c conda-forge vault, and put its bin on PATH',
};

/** For `describe.skipIf`. In CI a missing program is a failure. */
export function missing(...programs) {
  const absent = programs.filter((name) => !findProgram(name));
  const advice = absent.map((name) => `${name} is missing: ${INSTALL[name]}`).join('\n');
  if (advice && process.env.CI) throw new Error(advice);
  if (advice) process.stderr.write(`Skipped. ${advice}\n`);
  return absent.length > 0;
}

/** A file that is not there yet has none, and a line that is still being written does not count. */
const linesOf = (path) => (readText(path) ?? '').split('\n').slice(0, -1);

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 10 });

/** A definition whose one output is all that its last step gave. */
export function definition(steps, { scope, contract, ...rest } = {}) {
  return stringify({
    id: 'job',
    version: 1,
    inputs: {},
    outputs: { result: { schema: {}, retention: '1d', from: `\${{ steps.${steps.at(-1).id} }}` } },
    ...rest,
    scope: { privacy: 'internal', ...scope },
    contract: { timeout: '1m', ...contract },
    steps,
  });
}

export const step = (id, input = {}) => ({ id, block: `${id}@v1`, with: input });

export const sh = (id, script, more = {}) => ({
  id,
  block: 'run-command@v1',
  with: { run: ['sh', '-c', script] },
  ...more,
});

export const WORKSPACE = { filesystem: { write: ['workspace'] } };

/** The files of a block written in sh. */
export function block(id, script, manifest = {}, folder = `blocks/${id}`) {
  const open = { type: 'object' };
  return {
    [`${folder}/block.yaml`]: stringify({
      id,
      version: 1,
      run: ['sh', 'main'],
      input: open,
      output: open,
      scope: {},
      ...manifest,
    }),
    [`${folder}/main`]: script,
  };
}

export function nodeBlock(id, script, manifest = {}) {
  const main = `import fs from 'node:fs';const input=JSON.parse(fs.readFileSync(0));console.log(JSON.stringify(await(async()=>{${script}})()))`;
  return { ...block(id, '', { run: ['node', 'main.mjs'], ...manifest }), [`blocks/${id}/main.mjs`]: main };
}

/** A folder outside any repository, on a scratch machine that ends with the test. */
export function project(files = {}, env = {}, commandFor = (_root) => cplatCommand()) {
  const machine = scratchMachine(undefined, env);
  const dir = join(machine.root, 'project');
  const state = join(machine.home, '.local/state/cplat');
  const shared = join(machine.root, 'shared');
  const command = commandFor(machine.root);
  const children = [];
  mkdirSync(shared);
  mkdirSync(dir);
  writeFiles(dir, files);
  onTestFinished(async () => {
    for (const { child } of children) child.kill('SIGKILL');
    await Promise.all(children.map(({ done }) => done));
    machine.remove();
  });

  const start = (...args) => {
    const child = spawn(command[0], [...command.slice(1), ...args], {
      cwd: dir,
      env: machine.env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const done = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
      ([[code], stdout, stderr]) => ({
        code,
        stdout,
        stderr,
        get json() {
          return JSON.parse(stdout);
        },
      }),
    );
    children.push({ child, done });
    return { child, done };
  };
  const cplat = (...args) => start(...args).done;
  const configure = (name, value) => {
    writeFiles(machine.home, { [`.config/cplat/${name}`]: stringify(value) });
    chmodSync(join(machine.home, '.config/cplat', name), 0o600);
  };
  return {
    ...machine,
    ...{ dir, state, shared, start, cplat },
    write: (more) => writeFiles(dir, more),
    policy: (value) => configure('player.yaml', value),
    /** Starts a player, kills it once `reached` holds, and resolves when it has gone. */
    async killPlayerWhen(reached) {
      const { child, done } = start('player');
      await until(reached);
      child.kill('SIGKILL');
      await done;
    },
    vault: (value) => configure('vault.yaml', value),
    run: (...args) => cplat('pipeline', 'run', 'job.yaml', '--json', ...args),
    submit: async (...args) => (await cplat('pipeline', 'submit', 'job.yaml', '--json', ...args)).json.job,
    show: async (id) => (await cplat('pipeline', 'show', id, '--json')).json,
    /** The lines that blocks have added to a file of the shared folder. */
    marks: (name) => linesOf(join(shared, name)),
    ledger: (type?) =>
      linesOf(join(state, 'ledger.jsonl'))
        .map((line) => JSON.parse(line))
        .filter((entry) => !type || entry.type === type),
    /** Everything that cplat has stored. */
    stored: () =>
      readdirSync(state, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
        .join('\n'),
  };
}

/** A loopback server that answers with JSON and keeps what it was sent. */
export async function service(answer = () => ({})) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const seen = { method: request.method, url: request.url, headers: request.headers, body: await text(request) };
    requests.push(seen);
    response.end(JSON.stringify(await answer(seen, response)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests };
}

/** Stands between a client and a server, and keeps its port after `cut`, so that no stranger can answer there. */
export async function relay(port?) {
  const sockets = new Set();
  const server = createTcpServer((client) => {
    if (!port) return client.resetAndDestroy();
    const pair = [client, connect(port, '127.0.0.1')];
    for (const socket of pair) sockets.add(socket.setNoDelay().on('error', () => {}));
    client.pipe(pair[1]).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    port = undefined;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { host: `127.0.0.1:${server.address().port}`, cut };
}

async function freePort() {
  const server = createTcpServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a server on a free port and waits for the line that says it is ready. */
export async function daemon(program, argsFor, ready) {
  const port = await freePort();
  const { root, env, remove } = scratchMachine();
  const child = spawn(findProgram(program), argsFor(port), { cwd: root, env });
  const closed = once(child, 'close').then(remove);
  let said = '';
  const isUp = await new Promise((resolve) => {
    const listen = (chunk) => {
      said += chunk;
      if (said.includes(ready)) resolve(true);
    };
    child.stdout.on('data', listen);
    child.stderr.on('data', listen);
    closed.then(() => resolve(false));
  });
  const stop = () => {
    child.kill('SIGKILL');
    return closed;
  };
  if (isUp) return { port, stop };
  // Anything on the machine can take the port before the server binds it.
  if (/address already in use/i.test(said)) return daemon(program, argsFor, ready);
  throw new Error(said);
}

export async function startRedis() {
  const argsFor = (port) => ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--databases', '64'];
  const redis = await daemon('redis-server', argsFor, 'Ready to accept');
  return { ...redis, url: `redis://127.0.0.1:${redis.port}` };
}

/** Declares `tests` once for each queue. They are given a function that makes the environment of a new, empty one. */
export function onBothQueues(tests) {
  for (const kind of ['folder', 'redis']) {
    describe.skipIf(missing('bwrap', ...(kind === 'redis' ? ['redis-server'] : [])))(`on the ${kind} queue`, () => {
      let redis: Awaited<ReturnType<typeof startRedis>> | undefined;
      let database = 0;
      beforeAll(async () => {
        redis = kind === 'redis' ? await startRedis() : undefined;
      });
      afterAll(() => redis?.stop());
      tests(() => (redis ? { CPLAT_QUEUE: `${redis.url}/${database++}` } : {}), kind);
    });
  }
}

/** Whether any process has this text in its argv. */
export function isRunning(marker, how = 'includes') {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .some((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8')[how](marker);
      } catch {
        return false;
      }
    });
}

export function git(machine, cwd, ...args) {
  return execFileSync('git', args, { cwd, env: machine.env, encoding: 'utf8' }).trim();
}

/** A real repository, served on loopback under any name. */
export async function gitHost(p, onRequest = () => {}) {
  const origin = join(p.root, 'origin');
  git(p, p.root, 'init', '-qb', 'main', origin);
  const host = await service(({ method, body }, response) => {
    onRequest();
    const [kind, flags] = method === 'GET' ? ['advertisement', ['--advertise-refs']] : ['result', []];
    const { stdout } = spawnSync('git', ['upload-pack', '--stateless-rpc', ...flags, origin], {
      input: body,
      env: { ...p.env, GIT_PROTOCOL: 'version=2' },
    });
    response.writeHead(200, { 'content-type': `application/x-git-upload-pack-${kind}` }).write(stdout);
  });
  const commit = (files, branch?) => {
    if (branch) git(p, origin, 'checkout', '-qb', branch, 'main');
    writeFiles(origin, files);
    git(p, origin, 'add', '.');
    git(p, origin, 'commit', '-qm', 'Change');
    return git(p, origin, 'rev-parse', 'HEAD');
  };
  return { ...host, commit };
}

/** A server that a step waits at: it answers no request until it is opened. */
export async function turnstile() {
  const { promise, resolve } = Promise.withResolvers();
  const server = await service(() => promise);
  return { ...server, open: () => resolve({}), wait: `node -e "fetch('${server.url}')"` };
}
