import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../support/model.ts';
import { commit, feeCode, shop, write } from '../../support/shop.ts';
import { exits, world } from '../../support/world.ts';

/** A project with these files, and an agent whose one task covers the given items. */
async function project(lists, run, covers, elsewhere = '') {
  const path = `docs/specs/${run}/plan.md`;
  const plan = `---\nelsewhere: [${elsewhere}]\ntasks:\n  - { id: a, title: Fee, covers: [${covers}], check: none, done: false }\n---`;
  const work = { plan: write(path, plan), 'task:a': feeCode(1) + write(path, plan.replace('false', 'true')) };
  const agent = ({ unit, turn }) => (turn === 0 && work[unit] ? bash(work[unit] + commit('Work')) : undefined);
  const { files } = shop({ checks: false, gates: 'test: "true"' });
  const w = await world({ files: { ...files, ...lists }, agent });
  const preview = async (name) => JSON.parse((await exits(0, w.cplat('ship', name, '--dry-run', '--json'))).stdout);
  const ship = async (name) => {
    await exits(3, w.cplat('ship', name));
    return exits(0, w.cplat('approve'));
  };
  return { w, ship, preview, read: (file) => readFileSync(join(w.repo, file), 'utf8') };
}

const openIn = ({ source }) => source.items.filter(({ done }) => !done).map(({ id }) => id);
const LIST = 'specs/004-fee/tasks.md';

test("Task Master's current tag is shipped, and the run keeps it", async () => {
  const tasks = (status) =>
    JSON.stringify({
      master: { tasks: [{ id: 1, title: 'An idea', status: 'pending' }] },
      fees: { tasks: [{ id: 1, title: 'Add a fee', status }] },
    });
  const [file, state] = ['.taskmaster/tasks/tasks.json', '.taskmaster/state.json'];
  const lists = { [file]: tasks('pending'), [state]: '{"currentTag":"fees"}' };
  const { w, read, preview } = await project(lists, 'taskmaster-fees', '"1"');
  await exits(3, w.cplat('ship', file));
  w.write({ [state]: '{"currentTag":"master"}' });
  expect((await preview('taskmaster-fees')).source.items[0].title).toBe('Add a fee');
  expect((await preview(file)).run).toBe('taskmaster');
  await exits(0, w.cplat('approve', 'taskm'));
  expect(read(file)).toBe(tasks('done'));
});

test('the lists in the subfolders of an OpenSpec change are read and ticked', async () => {
  const [top, api] = ['openspec/changes/fee/tasks.md', 'openspec/changes/fee/api/tasks.md'];
  const lists = { [top]: '- [x] 1.1 Agree\n', [api]: '- [ ] 1.1 Add a fee\n' };
  const { w, ship, read, preview } = await project(lists, 'openspec-fee', 'api/1.1');
  await ship('openspec/changes/fee');
  expect(read(api)).toBe('- [x] 1.1 Add a fee\n');
  w.write({ [api]: `${read(api)}- [ ] 1.2 Round it\n` });
  const next = await preview(top);
  expect([openIn(next), next.units[0]]).toEqual([['api/1.2'], 'plan']);
});

test('a heading that has landed stays done when another is added', async () => {
  const { w, ship, read, preview } = await project({ [LIST]: '### T001 Add a fee\nOf 1.\n' }, '004-fee', 'T001');
  await ship(LIST);
  w.write({ [LIST]: `${read(LIST)}### T002 Round it\n` });
  expect(openIn(await preview(LIST))).toEqual(['T002']);
});

test('what is left for the operator is named at the end, and costs no session', async () => {
  const list = '- [ ] T001 Add a fee\n- [ ] T002 Open the PR\n## Later\n- [ ] Tell the shops\n';
  const { w, ship, read } = await project({ [LIST]: list }, '004-fee', 'T001', 'T002');
  expect((await ship(LIST)).out).toMatch(/Landed[\s\S]*Open the PR[\s\S]*Tell the shops/);
  w.write({ [LIST]: `# Fees\n${read(LIST)}` });
  expect((await exits(0, w.cplat('ship', LIST, '--yes'))).out).toMatch(/No session[\s\S]*Open the PR/);
  expect(w.units()).toEqual(['plan', 'task:a']);
});

test.each([
  ['committed', commit('Ask for more')],
  ['uncommitted', ''],
])('an item that is added during the run, and %s, does not conflict with the tick', async (_, save) => {
  const { w, read, preview } = await project({ [LIST]: '- [ ] T001 Add a fee\n' }, '004-fee', 'T001');
  await exits(3, w.cplat('ship', LIST));
  w.sh(`echo '- [ ] T002 Round it' >> ${LIST}\n${save}`);
  await exits(0, w.cplat('approve'));
  expect(read(LIST)).toBe('- [x] T001 Add a fee\n- [ ] T002 Round it\n');
  expect(w.units()).toEqual(['plan', 'task:a']);
  expect(openIn(await preview(LIST))).toEqual(['T002']);
});

test('an item that takes the id of a finished one during the run is not ticked', async () => {
  const { w, read } = await project({ [LIST]: '- [ ] T001 Add a fee\n' }, '004-fee', 'T001');
  await exits(3, w.cplat('ship', LIST));
  w.sh(write(LIST, '- [ ] T001 Add a tax') + commit('Think again'));
  expect((await exits(0, w.cplat('approve'))).out).toMatch(/not done: T001/);
  expect(read(LIST)).toBe('- [ ] T001 Add a tax\n');
});

test('a planner that gives each of 50 items a task is asked once to group them', async () => {
  const ids = Array.from({ length: 50 }, (_, index) => `T${101 + index}`);
  const tasks = ids.map((id) => `  - { id: ${id}, title: Rename, covers: [${id}], check: none }`);
  const plan = write('docs/specs/004-fee/plan.md', ['---', 'tasks:', ...tasks, '---'].join('\n')) + commit('Plan');
  const { files, agentWith } = shop({ checks: false, gates: 'test: "true"' });
  const list = ids.map((id) => `- [ ] ${id} Rename\n`).join('');
  const w = await world({ files: { ...files, [LIST]: list }, agent: agentWith({ plan }) });
  const { out } = await exits(0, w.cplat('ship', LIST, '--unit', 'plan'));
  expect(out.match(/The plan has 50 tasks/g)).toHaveLength(1);
  expect(w.units()).toEqual(['plan']);
});
