import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, textIn } from '../support/model.ts';
import { BRANCH, commit, feeCode, feeTest, PLAN, RUN, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

describe('a run is a list of units', () => {
  test('each gets one fresh session, in dependency order, and the change lands', async () => {
    const project = shop({ planned: false, config: '' });
    const plan = project.plan.replace('  - id: t1\n', '  - id: t1\n    depends_on: [t2]\n');
    const agent = project.agentWith({ plan: write(PLAN, plan) + commit('Plan') });
    const w = await world({ files: { ...project.files, 'CLAUDE.md': 'Prices are in cents.' }, agent });

    const { out } = await exits(0, w.cplat('headless', '/component:ship 012 --yes'));
    expect(w.units()).toEqual(['plan', 'red-tests', 'task:t2', 'task:t1', 'verification']);
    expect(w.sh('node --test >/dev/null && ls lib && git status --porcelain')).toBe('fee1.js\nfee2.js\nprice.js');
    expect(w.sh('git worktree list --porcelain | grep -c ^worktree')).toBe('1');
    expect(out).toMatch(
      /branch +feature\/012-fees → main[\s\S]*gates +test: node --test[\s\S]*budget +\$15[\s\S]*API key/,
    );
    expect(out).toMatch(/Landed 012-fees on main · .*s · 6 files, \+\d+ -0 · \$0\.0\d\n.*Next: /);

    // A claim ends its session without another request; a plan or a set of tests is not a claim.
    expect(w.sessions.map(({ requests }) => requests.length)).toEqual([2, 2, 1, 1, 1]);
    const prefixes = w.sessions.map(({ requests: [{ body }] }) => JSON.stringify([body.tools, body.system.slice(1)]));
    expect(new Set(prefixes.slice(1)).size).toBe(1);
    for (const { prompt } of w.sessions) expect(prompt).toContain('Prices are in cents.');
    expect(w.sessions[2].prompt).toMatch(/covers AC-012\.2: lib\/fee2.js adds 2/);
    expect(prefixes[2]).toContain('lib/: price.js');

    const again = await exits(0, w.cplat('ship', 'fees'));
    expect(again.out).toContain('already landed');
    expect(w.sessions).toHaveLength(5);
  });

  test('a goal becomes a spec, and build stops at a branch that ship then lands', async () => {
    const dir = 'docs/specs/say-who-we-are';
    const plan = '---\ntasks:\n  - { id: a, title: Say it, check: none, done: false }\n---';
    const { files, agentWith } = shop({ planned: false });
    const agent = agentWith({
      plan: write(`${dir}/plan.md`, plan) + commit('Plan'),
      'task:a': write('ABOUT.md', 'A shop.') + write(`${dir}/plan.md`, plan.replace('false', 'true')) + commit('About'),
    });
    const w = await world({ files, agent });

    await exits(0, w.cplat('build', 'say who we are'));
    expect(await w.status()).toMatchObject({ state: 'built', next: 'cplat ship say-who-we-are' });
    expect(w.landed()).toBe(false);
    const { out } = await exits(3, w.cplat('ship', 'say-who-we-are'));
    expect(out).toMatch(/a Say it +no check/);
    await exits(0, w.cplat('approve'));
    expect(w.sh(`cat ABOUT.md ${dir}/spec.md`)).toMatch(/A shop\.[\s\S]*say who we are/);
    expect(w.units()).toEqual(['plan', 'task:a']);
  });

  test('headless goes on past a spec that stops, and checks every name first', async () => {
    const { files, agentWith } = shop({ tasks: 1, checks: false });
    const w = await world({
      files: { ...files, 'docs/specs/011-stuck/spec.md': '# Stuck\n' },
      agent: agentWith({ plan: '' }),
    });
    await exits(2, w.cplat('headless', 'ship', '012', 'nonesuch', '--yes'));
    expect(w.sessions).toEqual([]);
    await exits(1, w.cplat('headless', 'ship', '011', '012', '--yes'));
    expect([(await w.status('011')).state, (await w.status('012')).state]).toEqual(['escalated', 'landed']);
  });

  test('the items of an imported list are ticked as their tasks finish, and no other byte changes', async () => {
    const list = '\ufeff# Tasks\r\n\r\n- [x] T001 Old\r\n- [ ] T002 Add a fee\r\n- [ ] T003 Open the PR\r\n';
    const planPath = 'docs/specs/004-fee/plan.md';
    const plan =
      '---\nelsewhere: [T003]\ntasks:\n  - { id: a, title: Fee, covers: [T002], check: node test/fee1.test.js, done: false }\n---';
    const { files, agentWith } = shop({ tasks: 1 });
    const agent = agentWith({
      plan: write(planPath, plan) + commit('Plan'),
      'task:a': feeCode(1) + write(planPath, plan.replace('false', 'true')) + commit('Fee'),
    });
    const w = await world({ files: { ...files, 'specs/004-fee/tasks.md': list }, agent });

    const { out } = await exits(3, w.cplat('ship', 'specs/004-fee/tasks.md'));
    expect(out).toMatch(/T003 Open the PR/);
    expect((await w.status()).flags).toEqual([]);
    await exits(0, w.cplat('approve'));
    expect(readFileSync(join(w.repo, 'specs/004-fee/tasks.md'), 'utf8')).toBe(list.replace('[ ] T002', '[x] T002'));
    expect(w.units()).toEqual(['plan', 'red-tests', 'task:a']);

    w.write({ 'specs/004-fee/tasks.md': list.replaceAll('[ ]', '[x]') });
    expect((await exits(0, w.cplat('ship', 'specs/004-fee/tasks.md'))).out).toContain('Nothing to do');
  });

  test('any CLI that takes a prompt on stdin can be the agent', async () => {
    const { files, work } = shop({ tasks: 1, config: 'review: false\nagent: { command: sh agent.sh }\n' });
    const script = `case "$(cat /dev/stdin)" in\n*"--unit red-tests"*) ${work['red-tests']};;\n*"--unit task:t1"*) ${work['task:t1']};;\nesac`;
    const w = await world({ files: { ...files, 'agent.sh': script } });
    await exits(0, w.cplat('ship', '012', '--yes'));
    expect(w.landed()).toBe(true);
    expect(w.sessions).toEqual([]);
  });

  test('the model is chosen by kind of unit, and tools and MCP servers can be brought back', async () => {
    const config =
      'review: false\nagent:\n  model: { default: claude-haiku-5-5, task: claude-sonnet-5-6 }\n  tools: [Grep]\n  mcp: mcp.json\n';
    const server = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method, params } = JSON.parse(line);
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'till', version: '1' } },
        'tools/list': { tools: [{ name: 'total', inputSchema: { type: 'object' } }] },
        'tools/call': { content: [{ type: 'text', text: 'the till holds 42' }] },
      }[method];
      if (id !== undefined) console.log(JSON.stringify(result ? { jsonrpc: '2.0', id, result } : { jsonrpc: '2.0', id, error: { code: -32601, message: 'no' } }));
    });`;
    const { files, agentWith, work } = shop({ tasks: 1, config });
    const task = ({ requests }) => {
      const { tools, messages } = requests.at(-1).body;
      if (JSON.stringify(messages).includes('"name":"mcp__till__total"')) return bash(work['task:t1']);
      // claude does not wait long for a server that is slow to start.
      const offered = tools.some(({ name }) => name === 'mcp__till__total');
      return offered ? { tool: { name: 'mcp__till__total', input: {} } } : bash('sleep 0.2');
    };
    const mcp = JSON.stringify({ mcpServers: { till: { command: 'node', args: ['till.js'] } } });
    const w = await world({
      files: { ...files, 'till.js': server, 'mcp.json': mcp },
      agent: agentWith({ 'task:t1': task }),
    });
    await exits(0, w.cplat('ship', '012', '--yes'));
    expect(w.sessions.map(({ requests }) => requests[0].body.model)).toEqual(['claude-haiku-5-5', 'claude-sonnet-5-6']);
    expect(w.sessions[0].requests[0].body.tools.map(({ name }) => name)).toContain('Grep');
    expect(textIn(w.sessions[1].requests.at(-1).body.messages)).toContain('the till holds 42');
  });
});

describe('a checkpoint is detected, not declared', () => {
  test('it is recorded with its commit, and stops counting when that leaves the branch', async () => {
    const { files, honest } = shop();
    const w = await world({ files, agent: honest });
    await exits(2, w.cplat('ship', '012', '--unit', 'task:t1'));
    await exits(2, w.cplat('ship', '012', '--unit', 'task:t9'));
    await exits(1, w.cplat('ship', '012', '--max-runs', '2'));

    const { worktree } = await w.status();
    const stored = JSON.parse(w.sh('cat "$(git rev-parse --git-dir)/cplat-units.json"', worktree));
    expect(stored).toMatchObject({ version: 1, command: 'ship', spec: RUN });
    expect(stored.units[2]).toEqual({
      id: 'task:t1',
      status: 'done',
      sessions: 1,
      stalls: 0,
      commit: w.sh(`git rev-parse ${BRANCH}`),
    });

    w.sh('git reset -q --hard HEAD~', worktree);
    expect((await w.status()).units[2].status).toBe('open');
    await exits(0, w.cplat('resume', '--unit', 'task:t1'));
    expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1']);
  });

  test('a unit that is already complete costs no session', async () => {
    const { files, agentWith, work } = shop();
    const w = await world({ files, agent: agentWith({ 'task:t1': work['task:t1'] + work['task:t2'] }) });
    await exits(0, w.cplat('ship', '012', '--yes'));
    expect(w.units()).toEqual(['red-tests', 'task:t1']);
  });
});

describe('the Stop hook', () => {
  test('holds a stop that brings a commit, lets go of one that does not, and never escalates', async () => {
    const { files, agentWith } = shop({ tasks: 1 });
    const first = [bash(feeCode(1, 555) + tick('t1') + commit('Wrong')), { text: 'Finished.' }, { text: 'Really.' }];
    const task = ({ attempt, turn }) => (attempt === 1 ? first[turn] : bash(feeCode(1) + commit('Right')));
    const settings = { '.claude/settings.json': '{ "disableAllHooks": true }' };
    const w = await world({ files: { ...files, ...settings }, agent: agentWith({ 'task:t1': task }) });
    await exits(0, w.cplat('ship', '012', '--yes'));

    const [, held, next] = w.sessions;
    expect(held.requests).toHaveLength(3);
    expect(textIn(held.requests[2].body.messages)).toMatch(/task:t1 is not done yet[\s\S]*655/);
    expect(next.prompt).toMatch(/Why the unit is still open[\s\S]*655[\s\S]*Its last words: Really\./);
    expect(w.ledger('escalated')).toEqual([]);
  });
});

describe('sessions are counted for each unit', () => {
  test('two in a row without a commit escalate, across a restart; resume gives two more', async () => {
    const { files, agentWith, honest } = shop({ tasks: 1, checks: false });
    const w = await world({
      files,
      agent: agentWith({ 'task:t1': (step) => (step.attempt > 3 ? honest(step) : undefined) }),
    });
    await exits(1, w.cplat('ship', '012', '--yes', '--max-runs', '1'));
    expect((await w.status()).state).toBe('stopped');
    await exits(1, w.cplat('ship', '012', '--yes'));
    expect(w.sessions).toHaveLength(2);
    expect((await w.status()).escalation).toMatchObject({
      reason: 'no progress: unit task:t1 after 2 sessions without a commit',
      cause: 'decision',
    });
    await exits(0, w.cplat('resume'));
    expect(w.landed()).toBe(true);
  });
});

describe('a run in flight from 5.5', () => {
  const halfDone = (work) => `git switch -qc ${BRANCH}\n${work['red-tests']}${work['task:t1']}`;
  const shipState = (phase) => JSON.stringify({ spec: '012', branch: BRANCH, phase });

  test('continues in the checkout that holds its branch, without a question', async () => {
    const { files, honest, work } = shop({ tasks: 3 });
    const w = await world({ files, agent: honest, base: 'master' });
    w.sh(halfDone(work));
    w.write({ '.git/cplat-ship.json': shipState('build') });
    await exits(0, w.cplat('resume', '--yes'));
    expect(w.units()).toEqual(['task:t2', 'task:t3']);
    expect(await w.status()).toMatchObject({ state: 'landed', worktree: w.repo });
    expect(w.sh('git rev-parse master')).toBe(w.sh('git rev-parse HEAD'));
  });

  test('that had reached its pull request gets no review, but its gates still run', async () => {
    const { files, agentWith, work } = shop({ tasks: 1, config: '' });
    const w = await world({ files, agent: agentWith({ verification: feeCode(1) + commit('Mend') }) });
    w.sh(
      `${halfDone(work)}${feeCode(1, 9)}${write('test/fee1.test.js', feeTest(1))}${commit('Break it')}git switch -q main`,
    );
    w.write({ '.git/cplat-ship.json': shipState('pr') });
    await exits(0, w.cplat('ship', '012', '--yes'));
    expect(w.units()).toEqual(['verification']);
    expect(w.sessions[0].prompt).toContain('does not pass verification');
  });
});
