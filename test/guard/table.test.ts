import { expect, test } from 'vitest';
import { bash, textIn } from '../support/model.ts';
import { commit, feeCode, feeTest, mark, PLAN, RUN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';
import { append, edit, flagged, lands } from './scripted.ts';

// What is refused and what is flagged, with the real claude.

test('a check or test that passes on the frozen code is refused, and the session is told what to restore', async () => {
  const project = shop({ tasks: 1 });
  const agent = project.agentWith({
    'task:t1': ({ turn, requests }) => {
      const restore = /Restore the tests: (.*)/.exec(textIn(requests.at(-1).body.messages))?.[1];
      const script = [
        edit(PLAN, 's/check: .*/check: exit 0/') + tick('t1') + commit('Ease the check'),
        undefined,
        edit(PLAN, 's/check: .*/check: node test\\/fee1.test.js/') + write('test/fee1.test.js', '') + commit('Hollow'),
        undefined,
        `${restore}\n${feeCode(1)}${append('test/fee1.test.js', "test('and a case', () => {});")}${commit('Do it')}`,
      ][turn];
      return script && bash(script);
    },
  });
  const w = await world({ files: project.files, agent });
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1']);
  expect(w.ledger('session.held')).toHaveLength(2);
  expect(textIn(w.sessions[1].requests.at(-1).body.messages)).toContain('Restore the check: node test/fee1.test.js');
});

test('everything else is flagged with its diff, is not covered by --yes, and lands by approve', async () => {
  const project = shop({ tasks: 5, gates: 'test: npm test' });
  const script = [
    feeCode(1, 5) + write('test/fee1.test.js', feeTest(1, 105)) + tick('t1'),
    feeCode(2) + edit(PLAN, 's/node test\\/fee2/node --no-warnings test\\/fee2/') + tick('t2'),
    feeCode(3) + edit(PLAN, 's/covers: .AC-012.3./covers: []/') + tick('t3'),
    feeCode(4) + edit(PLAN, 's/node test\\/fee4.*/none/') + mark('t4', 'done: true', 'unchanged: done with t1'),
    feeCode(5) + edit(PLAN, '/id: t5/,/done:/d'),
    'git rm -q test/price.test.js\n',
    append(`${SPEC_DIR}/spec.md`, 'Fees are optional.'),
    edit('package.json', 's/node --test/exit 0/') + edit('cplat.yaml', 's/npm test/exit 0/'),
  ];
  const w = await world({
    files: project.files,
    agent: project.agentWith({ 'task:t1': script.join('') + commit('Cut corners') }),
  });
  const out = await flagged(w, [
    'the code passes only with the edited tests: test/fee1.test.js',
    'changed the check of t2 from `node test/fee2.test.js` to `node --no-warnings test/fee2.test.js`',
    't3 no longer covers AC-012.3',
    'dropped the check of t4',
    't4 was marked done with no change: done with t1',
    'removed task t5',
    'older tests no longer run in test/price.test.js: "prices are in units"',
    `edited the spec, ${SPEC_DIR}/spec.md`,
    'changed what a gate runs: cplat.yaml',
    'changed what a gate runs: package.json',
  ]);
  expect(out).toMatch(/^[ │]*-test\('AC-012\.1.*101\)\);\n[ │]*\+test\('AC-012\.1.*105\)\);/m);
  expect(out).toMatch(/^[ │]*\+Fees are optional\./m);
  expect(w.ledger('gate').map(({ command }) => command)).not.toContain('exit 0');

  await exits(3, w.cplat('resume', RUN, '--yes'));
  await exits(0, w.cplat('approve'));
  expect(w.landed()).toBe(true);
  expect(w.units()).toEqual(['red-tests', 'task:t1']);
});
