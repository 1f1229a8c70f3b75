import { expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { commit, feeTest, PLAN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

test("a check may name the build's copy of a test, once its source is committed", async () => {
  const gates = 'build: mkdir -p dist; [ ! -f test/fee1.test.ts ] || cp test/fee1.test.ts dist/fee1.test.js';
  const { files, plan, agentWith } = shop({ tasks: 1, gates });
  const turns = [
    bash(write('test/other.test.ts', feeTest(1)) + commit('Test under the wrong name')),
    { text: 'Done.' },
    bash(`git mv test/other.test.ts test/fee1.test.ts\n${commit('Rename the test')}`),
  ];
  const w = await world({
    files: { ...files, '.gitignore': 'dist/\n', [PLAN]: plan.replace('node test/', 'node dist/') },
    agent: agentWith({ 'red-tests': ({ turn }) => turns[turn] }),
  });

  const { out } = await exits(0, w.cplat('ship', '012', '--yes'));
  expect(out).toContain('names dist/fee1.test.js, which is not committed');
  expect(w.units()).toEqual(['red-tests', 'task:t1']);
});
