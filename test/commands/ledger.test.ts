import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exits, world } from '../support/world.ts';

const AT = '2020-01-02T03:04:05.000Z';
const lines = (entries) => entries.map((entry) => `${JSON.stringify({ v: 1, at: AT, ...entry })}\n`).join('');
const started = (run) => ({
  run,
  type: 'run.started',
  command: 'ship',
  options: { yes: false, pr: false, allowRed: false, budget: {} },
  spec: { path: 'spec.md', dir: '.', siblings: [], argument: run, typedIn: '/' },
  ...{ branch: `feature/${run}`, base: 'main', worktree: '/gone', root: '/gone', adopted: false },
});
const spent = (run, unit, usd) => ({ run, type: 'session.ended', unit, usd });
const ended = (run, state) => ({ run, type: 'run.ended', state });
/** Longer than the distance at which an answer is kept. */
const filler = (run = 'other') =>
  lines(Array.from({ length: 3000 }, (_, n) => ({ run, type: 'x', pad: `${n}`.repeat(150) })));

async function withLedger(text) {
  const w = await world({ files: { 'README.md': '' } });
  w.write({ '.git/cplat/ledger.jsonl': text });
  const out = async (...args) => (await exits(0, w.cplat(...args))).stdout;
  return { ...w, out, path: join(w.repo, '.git/cplat/ledger.jsonl') };
}

test('ledger filters, and prints entries as they are stored', async () => {
  const [first, second] = [
    [started('001-a'), spent('001-a', 'task:t1', 1), { run: '001-a', type: 'checkpoint', unit: 'task:t1' }],
    [started('002-b'), { run: '002-b', type: 'note', text: '001-a', at: new Date().toISOString() }],
  ];
  const { out, cplat } = await withLedger(lines([...first, ...second]));
  const cases = [
    [[], second],
    [['1'], first],
    [
      ['--all', '-n', '3'],
      [first[2], ...second],
    ],
    [['a', '--unit', 't1', '--type', 'session'], [first[1]]],
    [
      ['--all', '--type', 'note,checkpoint'],
      [first[2], second[1]],
    ],
    [['--all', '--since', '2h'], [second[1]]],
  ];
  await Promise.all(
    cases.map(async ([args, wanted]) => expect(await out('ledger', '--json', ...args)).toBe(lines(wanted))),
  );
  expect((await exits(2, cplat('ledger', '--since', 'lately'))).out).toContain('30m, 2h');
  expect((await exits(2, cplat('ledger', '003'))).out).toContain('no run called "003"');
});

test('outside a repository it reads any entry of the player, whatever its fields', async () => {
  const w = await withLedger('');
  const entries = [
    { run: 'job-1', type: 'job.ended', status: 'failed', outputHashes: { text: 'ab'.repeat(32) }, delayMs: 1500 },
    { run: 'job-1', type: 'gate', unit: { odd: [[[[null]]]] }, at: 'never', flags: [null, { message: 'm' }] },
    { run: 'job-2', type: 'constructor', text: 'a\nb\x1b[2J', usd: 'free' },
  ];
  w.write({ '.local/state/cplat/ledger.jsonl': `${lines(entries)}torn\n` }, w.home);
  const { stdout, out } = await exits(0, w.start([...w.argv, 'ledger'], { cwd: w.home }));
  expect(stdout.trim().split('\n')).toEqual([
    expect.stringMatching(/job-1 +job\.ended +failed +outputHashes=\{text=abababa\} delay=1\.5s$/),
    expect.stringMatching(/^\?\?-.*job-1 +gate .*flags=, m$/),
    expect.stringMatching(/job-2 +constructor +text="a b" usd=free$/),
  ]);
  expect(out).toContain('ledger.jsonl:4: this line is damaged');
});

test('a follower ends when its reader has gone', async () => {
  const w = await withLedger(filler());
  const follower = w.cplat('ledger', '--follow', '--json');
  await follower.sees(/pad/);
  follower.child.stdout.destroy();
  appendFileSync(w.path, filler());
  await exits(0, follower);
});

test('the index never changes an answer, as the ledger grows or is rewritten', async () => {
  const w = await withLedger(lines([started('001-a'), ended('001-a', 'landed')]) + filler());
  const index = join(w.repo, '.git/cplat/index');
  const answers = async () => {
    const [status, last] = await Promise.all([w.status(), w.out('ledger', '-n', '2', '--json')]);
    return [
      status.run,
      status.state,
      ...last
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).state ?? 'started'),
    ];
  };
  expect(await answers()).toEqual(['001-a', 'landed', 'started', 'landed']);
  expect(existsSync(index)).toBe(true);

  writeFileSync(w.path, readFileSync(w.path, 'utf8').replace('landed', 'denied'));
  expect(await answers()).toEqual(['001-a', 'denied', 'started', 'denied']);
  appendFileSync(w.path, lines([ended('001-a', 'built')]) + filler());
  expect(await answers()).toEqual(['001-a', 'built', 'denied', 'built']);
  writeFileSync(w.path, lines([started('02-bb'), ended('02-bb', 'waiting')]) + filler() + filler() + filler());
  expect(await answers()).toEqual(['02-bb', 'waiting', 'started', 'waiting']);
  for (const name of readdirSync(index)) writeFileSync(join(index, name), '{"end":"x"}');
  expect(await answers()).toEqual(['02-bb', 'waiting', 'started', 'waiting']);
});

test('status --all takes in what became of each run since it was last asked', async () => {
  const before = ['a', 'b', 'c', 'd'].flatMap((run) => [started(run), ended(run, 'waiting')]);
  const w = await withLedger(lines(before) + filler());
  const runs = async () => (await w.status('--all')).map(({ run, state }) => `${run} ${state}`);
  expect(await runs()).toEqual(['d waiting', 'c waiting', 'b waiting', 'a waiting']);
  expect(existsSync(join(w.repo, '.git/cplat/index/every-run.json'))).toBe(true);

  const resumed = (run) => ({ ...started(run), type: 'run.resumed' });
  appendFileSync(w.path, lines([resumed('a'), started('e'), ended('c', 'denied'), ended('a', 'landed')]));
  appendFileSync(w.path, lines([started('b'), resumed('never-started')]));
  const after = ['b stopped', 'e stopped', 'a landed', 'd waiting', 'c denied'];
  expect(await runs()).toEqual(after);
  rmSync(join(w.repo, '.git/cplat/index'), { recursive: true });
  expect(await runs()).toEqual(after);
});

test('ledger stats adds the runs up', async () => {
  const escalated = (run, cause) => ({ run, type: 'escalated', cause });
  const { out } = await withLedger(
    lines([
      ...[started('a'), started('b'), spent('a', 'plan', 1), spent('b', 'task:x', 1.5), spent('b', 'task:x', 2.5)],
      ...[escalated('a', 'code'), ended('a', 'escalated'), { run: 'a', type: 'run.resumed' }, spent('a', 'land', 2)],
      ...[ended('a', 'landed'), escalated('b', 'code'), escalated('b'), ended('b', 'escalated')],
      ...[started('a'), { run: 'a', type: 'session.spend', usd: 5 }, { run: 'job', type: 'job.ended' }],
    ]),
  );
  const [json, text, recent] = await Promise.all(
    [['--json'], [], ['--since', '1d']].map((args) => out('ledger', 'stats', ...args)),
  );
  const stats = JSON.parse(json);
  expect(stats).toMatchObject({ runs: 3, finishRate: 1 / 3, spentUsd: 12, usdPerLandedRun: 3, notLandedShare: 0.75 });
  expect(stats).toMatchObject({
    states: { landed: 1, escalated: 1, unfinished: 1 },
    escalations: { code: 2, unknown: 1 },
  });
  expect(stats.costliestUnits[0]).toEqual({ run: 'b', unit: 'task:x', usd: 4, sessions: 2 });
  expect(text).toMatch(/33% of 3 runs.*\$3\.00 per landed run.*did not land +█{15}░{5} +\$9\.00, 75%/s);
  expect(recent).toContain('no run');
});
