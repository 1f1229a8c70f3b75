import { describe, expect, test } from 'vitest';
import { toolchain } from '../proof/results/support.ts';
import { commit, feeTest, RUN, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const flagsOf = (w) => w.ledger('checkpoint').findLast(({ unit }) => unit === 'verification').flags;
const configure = (...settings) => settings.map((setting) => `git config ${setting}`).join('; ');

describe('a project with no tests yet', () => {
  const { files, work, agentWith } = shop({ tasks: 1, planned: false });
  const spec = Object.fromEntries(Object.entries(files).filter(([path]) => path.startsWith('docs/')));
  const bare = { ...spec, 'cplat.yaml': 'review: false\n' };
  const runner = (test) => write('package.json', JSON.stringify({ scripts: { test } }));

  test('takes its gates from what the run commits, and is flagged once', async () => {
    const w = await world({
      files: bare,
      agent: agentWith({ 'red-tests': runner('node --test') + work['red-tests'] }),
    });
    const { out } = await exits(3, w.cplat('ship', RUN, '--yes'));
    expect(flagsOf(w)).toMatchObject([{ kind: 'new-gates', message: expect.stringContaining('test `npm test`') }]);
    expect(out).toContain('none yet');
    await exits(0, w.cplat('approve', '--yes'));
    expect(w.sh('git show main:lib/fee1.js')).toContain('price + 1');
  });

  test('is held to the gate that it set up', async () => {
    const task = `${runner('node --test')}${write('test/other.test.js', feeTest(1, 7))}${work['task:t1']}`;
    const w = await world({ files: bare, agent: agentWith({ 'task:t1': task }) });
    await exits(1, w.cplat('ship', RUN, '--yes'));
    expect(w.ledger('gate')).toContainEqual(expect.objectContaining({ command: 'npm test', passed: false }));
    expect(w.landed()).toBe(false);
  });

  test('is refused by cplat run, which has only the gates to go by', async () => {
    const w = await world({ files: bare });
    expect((await exits(2, w.cplat('run', 'Add a fee'))).out).toContain('Found no test command');
  });
});

describe('a git filter', () => {
  test('git-crypt: the gates read the plain text, and what lands is encrypted', async ({ skip }) => {
    toolchain('command -v git-crypt', 'apt-get install git-crypt', skip);
    const { files, work, agentWith } = shop({ tasks: 1, gates: 'test: grep -q sesame a.key && node --test' });
    const w = await world({ files, agent: agentWith({ 'task:t1': `echo barley > b.key\n${work['task:t1']}` }) });
    w.sh(`git-crypt init; echo '*.key filter=git-crypt' > .gitattributes; echo sesame > a.key\n${commit('Lock')}`);
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.sh('cat b.key; git cat-file blob main:b.key | head -c 9 | tail -c 8')).toBe('barley\nGITCRYPT');
  });

  test('one that fails in a worktree is named before any session', async () => {
    const w = await world({ files: shop().files });
    w.write({ unlock: '#!/bin/sh\ntest -f "$(git rev-parse --git-dir)/pass" && cat\n' }, w.bin);
    w.sh(`touch .git/pass; ${configure('filter.vault.smudge unlock', 'filter.vault.clean cat', 'filter.vault.required true')}
      echo 'README.md filter=vault' > .gitattributes\n${commit('Lock')}`);
    expect((await exits(2, w.cplat('ship', RUN))).out).toContain('The git filter vault cannot write README.md');
    expect(w.sessions).toEqual([]);
  });
});

test('a commit that a task makes in a submodule is proved, flagged and kept', async () => {
  const { files, agentWith } = shop({ tasks: 1 });
  const inSubmodule = `(cd rates; echo 'exports.vat = 1;' > vat.js; ${commit('Raise it')})\n`;
  const code = write('lib/fee1.js', "exports.fee = (price) => price + require('../rates/vat.js').vat;");
  const w = await world({ files, agent: agentWith({ 'task:t1': inSubmodule + code + tick('t1') + commit('Add it') }) });
  w.sh(`git init -q rates; cd rates; echo 'exports.vat = 0;' > vat.js; ${commit('VAT')}`, w.root);
  w.sh(`git -c protocol.file.allow=always submodule -q add ../rates rates; ${commit('Rates')}`);
  await exits(3, w.cplat('ship', RUN, '--yes'));
  expect(flagsOf(w)).toMatchObject([{ kind: 'submodule', message: expect.stringContaining('only this machine has') }]);
  await exits(0, w.cplat('approve', '--yes'));
  expect(w.sh('git submodule -q update --no-fetch; cat rates/vat.js')).toBe('exports.vat = 1;');
});
