import { expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { exits, world } from '../support/world.ts';

const printed = (out, pattern) => new RegExp(`^ +(${pattern}.*)$`, 'm').exec(out)[1];
const project = (config) => ({ 'README.md': '# Shop\n', '.gitignore': '.env\n', 'cplat.yaml': config });

test('claude works after copy and setup, and the printed commands merge its work and tidy up', async () => {
  let follower: ReturnType<typeof rig.cplat> | undefined;
  const rig = await world({
    files: project(
      'copy: [.env]\nsetup: cp .env installed; echo noise >> README.md\ngates:\n  test: test -f fee.txt\n',
    ),
    async agent({ turn }) {
      if (turn === 0) return bash('test -f installed && echo 1 > fee.txt');
      follower ??= rig.cplat('logs', '--follow');
      await follower.sees(/fee\.txt/);
      await rig.cplat('clean');
      return { text: 'The fee is in.' };
    },
  });
  rig.write({ '.env': 'A=1\n' });
  const { out } = await exits(0, rig.cplat('run', 'Add a fee'));

  const [entry] = rig.ledger('pipeline.ended');
  expect(out).toContain(`Worktree: ${entry.worktree}`);
  expect(entry.usd).toBeGreaterThan(0);
  expect(rig.sessions).toHaveLength(1);
  expect(rig.sessions[0].prompt).toContain(`${entry.worktree}\n./: README.md`);
  expect(rig.landed()).toBe(false);
  expect((await exits(0, rig.cplat('ledger'))).stdout).toContain('pipeline.ended');
  expect((await exits(0, follower)).out).toContain('The fee is in.');
  expect((await exits(0, rig.cplat('clean'))).out).toContain(`${entry.run}: removed its logs`);
  rig.sh(printed(out, 'git merge'));
  expect(rig.sh(`git diff --name-only ${rig.firstCommit} main`)).toBe('fee.txt');
  rig.sh(printed(out, 'git.* worktree remove'));
  expect(rig.sh('git branch')).toBe('* main');
});

test('a red gate exits 1, and the printed command brings the work back', async () => {
  const rig = await world({
    files: project('gates:\n  test: echo wrong fee; false\nagent:\n  command: cat > prompt.txt\n'),
  });
  const { out, stdout } = await exits(1, rig.cplat('run', 'Add a fee', '--json'));
  const { run, outcome, changed } = JSON.parse(stdout);
  expect([outcome, changed]).toEqual(['failed', ['prompt.txt']]);
  expect(out).toContain('wrong fee');
  expect(rig.sh(`${printed(out, 'git branch')}; git show ${run}:prompt.txt`)).toContain('Add a fee');
  expect((await exits(2, rig.cplat('status'))).out).toContain(`cplat ledger ${run}`);
  expect((await exits(0, rig.cplat('ledger', run))).out).toContain('failed');
});

test('after a supervised run, a bare `cplat ledger` shows the later one-shot task', async () => {
  const rig = await world({ files: project('gates: {}\nagent:\n  command: "true"\n') });
  await exits(1, rig.cplat('build', 'Add a fee', '--max-runs', '1'));
  await exits(0, rig.cplat('run', 'Mend a typo'));
  expect((await exits(0, rig.cplat('ledger'))).stdout).toMatch(/Mend a typo[\s\S]*approved/);
});

test('Ctrl-C ends the agent and saves what it had written', async () => {
  const rig = await world({
    files: project('gates: {}\nagent:\n  command: touch half.txt; kill -INT $PPID; sleep 600\n'),
    sandbox: false,
  });
  await exits(130, rig.cplat('run', 'Add a fee'));
  const [{ outcome, ref }] = rig.ledger('pipeline.ended');
  expect([outcome, rig.sh(`git diff --name-only main ${ref}`)]).toEqual(['interrupted', 'half.txt']);
});

test('no session starts on CI or after a failed setup, and one that fails is not verified', async () => {
  const rig = await world({
    files: project('setup: echo no registry; false\ngates: {}\nagent:\n  command: "false"\n'),
  });
  const onCi = await exits(2, rig.start([...rig.argv, 'run', 'Add a fee'], { env: { CI: 'true' } }));
  expect(onCi.out).toContain('must not run on CI');
  expect((await exits(2, rig.cplat('run', 'Add a fee'))).out).toMatch(/No session was started[\s\S]*no registry/);
  expect((await exits(2, rig.cplat('run', 'Add a fee', '--base', 'dev'))).out).toContain('no branch called "dev"');
  rig.write({ 'cplat.yaml': 'gates: {}\nagent:\n  command: "false"\n' });
  expect((await exits(1, rig.cplat('run', 'Add a fee'))).out).toContain('the session ended with an error');
  expect(rig.sh('git branch; git for-each-ref refs/cplat')).toBe('* main');
});
