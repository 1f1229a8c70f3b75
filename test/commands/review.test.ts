import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { missing } from '../player/rig.ts';
import { BRANCH, commit, RUN, SPEC_DIR, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

/** Too short for a commit that holds it to be refused. */
const SECRET = 'zq81kx7';

async function waitingRun(options = {}, odd = {}) {
  const project = shop({ tasks: 1, ...options });
  const w = await world({ files: project.files, agent: project.agentWith(odd), env: { DEPLOY_TOKEN: SECRET } });
  const { out } = await exits(3, w.cplat('ship', '012'));
  return { w, shown: out };
}
const reviewJson = async (w, ...args) => JSON.parse((await exits(0, w.cplat('review', ...args, '--json'))).stdout);

test("every form of a waiting run's review has the criteria, the change and the reviewer's words, and no secret", async () => {
  const verification =
    write(`${SPEC_DIR}/verification.md`, `Mind the rounding. ${SECRET}\n\n**Result:** pass`) + commit('Review');
  const { w, shown } = await waitingRun({ config: '' }, { verification });
  const text = (await exits(0, w.cplat('review', '--html', 'review.html'))).stdout;
  const markdown = (await exits(0, w.cplat('review', '12', '--markdown'))).stdout;
  const page = readFileSync(join(w.repo, 'review.html'), 'utf8');
  for (const form of [shown, text, markdown, page]) {
    for (const part of ['Mind the rounding', 'AC-012.1', 'lib/fee1.js']) expect(form).toContain(part);
    expect(form).not.toContain(SECRET);
  }
  expect(page).toContain('price + 1');
  expect(text).toContain(`Next: cplat approve ${RUN}`);
  expect(await reviewJson(w)).toMatchObject({
    ...(await w.status()),
    review: expect.stringContaining('Mind the'),
    diffstat: { files: 4 },
  });
  expect((await w.cplat('status')).stdout).toContain(`Next: cplat review ${RUN}`);
  expect((await exits(2, w.cplat('review', '--html', 'no/such.html'))).out).toContain('Cannot write no/such.html');
});

test('what others landed meanwhile is not counted, even once the branch has landed and gone', async () => {
  const { w } = await waitingRun();
  const { diffstat } = await reviewJson(w);
  w.sh(write('NEWS.md', 'one\ntwo') + commit('Tell the news'));
  const { out } = await exits(0, w.cplat('approve'));
  expect(out).toContain(`${diffstat.files} files, +${diffstat.insertions} -${diffstat.deletions}`);
  w.sh(`git branch -D ${BRANCH}; ${write('LATER.md', 'later')}${commit('Go on')}`);
  expect(await reviewJson(w)).toMatchObject({ state: 'landed', diffstat });
  expect((await w.cplat('review')).stdout).not.toMatch(/NEWS|the news|LATER/);
});

test('a run that stopped short says why, and --all lists it however old, unlike a finished one', async () => {
  const project = shop({ tasks: 1 });
  const w = await world({ files: project.files, agent: project.agentWith({ 'task:t1': '' }) });
  await exits(1, w.cplat('ship', '012'));
  expect((await exits(0, w.cplat('review'))).stdout).toMatch(
    /Unfinished.*escalated.*no progress.*AC-012\.1.*not done.*Next: cplat resume/s,
  );
  const ledger = join(w.repo, '.git/cplat/ledger.jsonl');
  const age = () => writeFileSync(ledger, readFileSync(ledger, 'utf8').replace(/"at":"\d{4}/g, '"at":"2020'));
  age();
  expect((await exits(0, w.cplat('review', '--all'))).stdout).toMatch(/no progress.*Next: cplat resume/s);
  await w.cplat('deny');
  expect(await reviewJson(w, '--all')).toMatchObject([{ run: RUN, state: 'denied' }]);
  age();
  expect(await reviewJson(w, '--all')).toEqual([]);
});

test.skipIf(process.platform !== 'linux' || missing('script'))(
  'on a terminal, approve shows the review and lands only when told to',
  async () => {
    const { w } = await waitingRun();
    async function approve(answer) {
      const running = w.start(
        ['script', '-qec', [...w.argv, 'approve'].map((word) => `'${word}'`).join(' '), '/dev/null'],
        { stdio: 'pipe' },
      );
      await running.sees(/AC-012\.1.*\[q\]uit\?/s);
      running.child.stdin.write(`${answer}\n`);
      return running;
    }
    await exits(3, approve('q'));
    expect(w.landed()).toBe(false);
    await exits(0, approve('a'));
    expect(w.landed()).toBe(true);
  },
);
