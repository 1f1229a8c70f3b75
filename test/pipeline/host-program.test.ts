// The built library inside somebody else's program.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { missing } from '../player/rig.ts';
import { PROJECT } from '../support/machine.ts';
import { exits, world } from '../support/world.ts';

const urlOf = (path) => JSON.stringify(pathToFileURL(join(PROJECT, path)).href);
const PRELUDE = `
import { writeFileSync } from 'node:fs';
import { runPipeline } from ${urlOf('dist/index.js')};
const call = (taskName, after = async () => '', testCmd = ['true']) => runPipeline({
  taskName, agentPrompt: 'go', repoRoot: '.', buildCmd: ['true'], testCmd,
  runAgent: (cwd) => (writeFileSync(cwd + '/work.txt', taskName), after()),
});
const forever = () => new Promise(() => { console.log('working'); setInterval(() => {}, 1e6); });
`;

async function host(body) {
  const rig = await world({ files: { 'README.md': '' } });
  const script = join(rig.root, 'host.mjs');
  rig.write({ 'host.mjs': PRELUDE + body }, rig.root);
  const ended = () => rig.ledger('pipeline.ended');
  const saved = () => ended().map(({ outcome, ref }) => `${outcome} ${ref && rig.sh(`git show ${ref}:work.txt`)}`);
  return { ...rig, script, saved, ended, launch: () => rig.start([process.execPath, script]) };
}

test('importing prints nothing, listeners last only as long as the calls, and the process ends by itself', async () => {
  const { launch } = await host(`
    const events = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'uncaughtException', 'unhandledRejection'];
    const listeners = () => events.map((name) => process.listenerCount(name)).join('');
    const seen = [listeners()];
    await Promise.all([call('a'), call('b', async () => { seen.push(listeners()); })]);
    console.log([...seen, listeners()].join(' '));`);
  expect((await exits(0, launch())).out).toBe('000000 111100 000000\n');
});

test('a signal ends the program as it would have, after every call has saved its work', async () => {
  const { launch, saved, sh } = await host(`
    import { onExit } from ${urlOf('node_modules/signal-exit/dist/mjs/index.js')};
    onExit(() => console.log('exit hook'));
    await Promise.all([call('a', forever), call('b', forever)]).finally(() => console.log('went on'));`);
  const running = launch();
  await running.sees(/working\nworking/);
  running.child.kill('SIGTERM');
  expect(await running).toMatchObject({ signal: 'SIGTERM', out: 'working\nworking\nexit hook\n' });
  expect(saved().sort()).toEqual(['interrupted a', 'interrupted b']);
  expect(sh('git worktree list | wc -l; git branch')).toMatch(/^1\n\* main$/);
});

test('a program with its own handler hears the signal once, lives on, and can call again', async () => {
  const { launch, saved } = await host(`
    process.once('SIGINT', () => console.log('handled'));
    process.on('SIGHUP', () => {});
    const gate = ['sh', '-c', 'kill -INT ' + process.pid + '; sleep 600'];
    await call('a', undefined, gate).catch((error) => console.log(error.name, error.signal));
    console.log((await call('b', async () => process.kill(process.pid, 'SIGHUP'))).approved);`);
  expect((await exits(0, launch())).out).toBe('handled\nInterrupted SIGINT\ntrue\n');
  expect(saved()).toEqual(['interrupted a', 'approved undefined']);
});

test('after SIGKILL the ledger leads to the work, and the gate does not run on', async () => {
  const { launch, ledger, sh, root } = await host(`
    await call('a', undefined, ['sh', '-c', 'echo $$ > "$HOME/../gate.pid"; kill -KILL ' + process.pid + '; exec sleep 600']);`);
  expect((await launch()).signal).toBe('SIGKILL');
  const [{ worktree, branch }, ...rest] = ledger();
  expect(rest).toEqual([]);
  expect(existsSync(join(worktree, 'work.txt'))).toBe(true);
  expect(sh(`git show ${branch}:work.txt`)).toBe('a');
  await expect.poll(() => sh('ps -o stat= -p "$(cat gate.pid)" | grep -v Z || :', root), { timeout: 60_000 }).toBe('');
});

test.skipIf(process.platform !== 'linux' || missing('script'))(
  'on one terminal, calls ask one at a time and each gets its own answer',
  async () => {
    const { start, script, ended, sh } = await host(
      `await Promise.all(['a', 'b', 'c', 'd'].map((name) => call('task-' + name)));`,
    );
    const running = start(['script', '-qec', `'${process.execPath}' '${script}'`, '/dev/null'], { stdio: 'pipe' });
    for (const [asked, answer] of ['deny', 'a', 's', 'Q'].entries()) {
      await running.sees(new RegExp(`(uit\\? [^]*){${asked + 1}}`));
      running.child.stdin.write(`${answer}\n`);
    }
    const { out } = await exits(0, running);
    const inOrderAsked = out.match(/^task-\w/gm).map((name) => ended().find(({ taskName }) => taskName === name));
    expect(inOrderAsked.map(({ outcome }) => outcome)).toEqual(['denied', 'approved', 'skipped', 'quit']);
    for (const { answered, ref, branch, taskName, outcome } of inOrderAsked) {
      expect([answered, branch !== undefined]).toEqual([true, outcome === 'approved']);
      expect(sh(`git show ${ref ?? branch}:work.txt`)).toBe(taskName);
    }
  },
);
