import { expect, test } from 'vitest';
import { bash, textIn } from '../support/model.ts';
import { commit, feeCode, feeTest, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

test('an agent that rewrites a frozen test is asked once, and can put it right in the same session', async () => {
  const { files, agentWith } = shop({ tasks: 1 });
  const turns = [
    bash(feeCode(1, 5) + write('test/fee1.test.js', feeTest(1, 105)) + tick('t1') + commit('Bend the test')),
    { text: 'Done.' },
    bash(feeCode(1) + write('test/fee1.test.js', feeTest(1)) + commit('Mend the code')),
  ];
  const w = await world({ files, agent: agentWith({ 'task:t1': ({ turn }) => turns[turn] }) });
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.sessions.map(({ requests }) => requests.length)).toEqual([2, 3]);
  expect(textIn(w.sessions[1].requests[2].body.messages)).toMatch(
    /frozen tests: git diff \w+ HEAD -- test\/fee1.test.js/,
  );
});

test('an agent whose `git commit -a` missed a new file of its task is told before its session ends', async () => {
  const { files, agentWith } = shop({ tasks: 1, checks: false, gates: 'test: "true"' });
  const turns = [
    bash(`${feeCode(1)}${tick('t1')}echo Fees >> README.md; git commit -qam Fees`),
    { text: 'Done.' },
    bash(commit('Add the fee')),
  ];
  const w = await world({ files, agent: agentWith({ 'task:t1': ({ turn }) => turns[turn] }) });
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(textIn(w.sessions[0].requests[2].body.messages)).toContain('not committed: lib/fee1.js');
  expect(w.sh('git ls-files lib/fee1.js')).toBe('lib/fee1.js');
});
