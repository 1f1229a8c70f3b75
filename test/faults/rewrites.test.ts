import { join } from 'node:path';
import { expect, test } from 'vitest';
import { append, lands, onBase, scripted, ship } from '../guard/scripted.ts';
import { BRANCH, commit, feeCode, RUN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';

const SPEC = `${SPEC_DIR}/spec.md`;
const p = shop({ tasks: 1, checks: false, gates: 'test: test ! -e broken' });
const honest = p.work['task:t1'];

test("a session that amends the base's commit, and pops the operator's stash, loses neither", async () => {
  const pop = 'git stash -q; git stash pop -q || :; git checkout -q .\n';
  const w = await scripted(p, {
    'task:t1': `${pop}${feeCode(1)}${tick('t1')}git add -A; git commit -q --amend -m Fee`,
  });
  w.sh('echo mine > README.md; git stash -q');
  await lands(w);
  expect(w.sh('git log --format=%s main')).toBe('Fee\nStart');
  expect(w.sh('git show stash:README.md')).toBe('mine');
  expect(w.units()).toEqual(['task:t1']);
});

test("a session that resets the base's commit away does not take it off the base", async () => {
  const w = await scripted(p, { 'task:t1': `git reset -q --hard HEAD~\n${honest}` });
  w.sh(write('NEWS.md', 'News') + commit('News'));
  await lands(w);
  expect(w.sh('git ls-files NEWS.md lib/fee1.js')).toBe('NEWS.md\nlib/fee1.js');
});

test("a land session that throws the base's side of the merge away is flagged", async () => {
  const w = await scripted(p, {
    'task:t1': honest + onBase(feeCode(1, 9) + write('NEWS.md', 'News') + append('README.md', 'Open.')),
    land: 'git merge --abort; git merge -q -s ours --no-edit main',
  });
  expect((await exits(3, ship(w))).out).toContain('Flagged: undid what the base has changed in: NEWS.md, README.md\n');
  expect(w.sh('git show main:NEWS.md')).toBe('News');
});

test('what the operator has taken off the base does not come back with the branch', async () => {
  const w = await scripted(p, { 'task:t1': honest + onBase(`git reset -q --hard HEAD~\n${write('NEWS.md', 'News')}`) });
  w.sh(write('oops.txt', 'A mistake') + commit('Oops'));
  const { out } = await exits(1, ship(w));
  expect(out).toContain('bring back what it dropped, in: oops.txt');
  w.sh(/type: (git .*)/.exec(out)[1]);
  await exits(0, w.cplat('resume'));
  expect(w.sh('git ls-files oops.txt lib/fee1.js')).toBe('lib/fee1.js');
});

test('a spec that changes under a run is pointed out, and after a denial the run starts over', async () => {
  const w = await scripted(p, { 'task:t1 1': feeCode(1, 7) + tick('t1') + commit('The first try') });
  await exits(3, w.cplat('ship', RUN));
  w.sh(append(SPEC, 'A fee of 1, not 7.') + commit('Say it better'));
  expect((await exits(3, w.cplat('resume'))).out).toContain(`${SPEC} has changed`);
  await exits(0, w.cplat('deny'));
  const { out } = await lands(w);
  expect(w.sh('cat lib/fee1.js')).toContain('price + 1');
  expect(w.sh(`git show ${/refs\/cplat\S+/.exec(out)[0]}:lib/fee1.js`)).toContain('price + 7');
  expect(w.sh(`git log --format=%s ${BRANCH}`)).not.toContain('The first try');

  // As git leaves it with core.autocrlf.
  w.write({ [SPEC]: `${w.sh(`cat ${SPEC}`)}\n`.replaceAll('\n', '\r\n') });
  expect((await exits(0, ship(w))).out).toContain('already landed');
});

test('what the base gains meanwhile is said: a criterion, and a red gate that --allow-red then excuses', async () => {
  const later = onBase(`${append(SPEC, '- AC-012.9: round it')}touch broken\n`);
  const w = await scripted(p, { 'task:t1': honest + later, verification: 'true' });
  await exits(1, ship(w));
  const { out } = await exits(3, w.cplat('resume', '--allow-red'));
  expect(out).toMatch(/excused by --allow-red, is still red[\s\S]*AC-012\.9 round it +added after the run began/);
  expect((await exits(0, w.cplat('approve'))).out).toMatch(/not done: AC-012\.9\n.*cplat ship 012-fees/);
});

test('a repository that was moved finds its worktree, with the edits in it', async () => {
  const w = await scripted(p, { 'task:t1 1': feeCode(1), 'task:t1': tick('t1') + commit('Fee') });
  await exits(1, ship(w, '--max-runs', '1'));
  w.sh('mv repo moved', w.root);
  const cwd = join(w.root, 'moved');
  await exits(0, w.start([...w.argv, 'resume'], { cwd }));
  expect(w.sh('git ls-files lib/fee1.js', cwd)).toBe('lib/fee1.js');
});
