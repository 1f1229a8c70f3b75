import { expect, test } from 'vitest';
import { textIn } from '../support/model.ts';
import { RUN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

test('a source file that git ignores is pointed out to its session, and saved if it stays', async () => {
  const { files, work, agentWith } = shop({ tasks: 1 });
  const agent = agentWith({ 'task:t1': write('lib/build/report.js', 'exports.report = 1;') + work['task:t1'] });
  const w = await world({ files: { ...files, '.gitignore': 'build/\n' }, agent });
  const { out } = await exits(0, w.cplat('ship', RUN, '--yes'));
  expect(textIn(w.sessions[1].requests.at(-1).body.messages)).toContain('will not land: lib/build/report.js');
  expect(out).toContain('git ignores: lib/build/report.js');
  expect(w.sh(`git show ${w.ledger('saved')[0].ref}:lib/build/report.js`)).toBe('exports.report = 1;');
});

test('work in a folder that a gate once made is committed', async () => {
  const { files, work, agentWith } = shop({
    tasks: 1,
    gates: 'test: mkdir -p data && date > data/last-run && node --test',
  });
  const w = await world({ files, agent: agentWith({ 'task:t1': write('data/rates.json', '{}') + work['task:t1'] }) });
  await exits(0, w.cplat('ship', RUN, '--yes'));
  expect(w.sh('git ls-files data')).toBe('data/rates.json');
});

test('setup runs again after a session has cleaned its files away', async () => {
  const config = 'review: false\nsetup: mkdir -p deps && touch deps/ready\n';
  const { files, work, agentWith } = shop({ tasks: 1, config, gates: 'test: test -f deps/ready && node --test' });
  const agent = agentWith({ 'task:t1': `git clean -fdxq\n${work['task:t1']}` });
  const w = await world({ files: { ...files, '.gitignore': 'deps/\n' }, agent });
  await exits(0, w.cplat('ship', RUN, '--yes'));
  expect(w.sessions.map(({ requests }) => requests.length)).toEqual([2, 1]);
});
