import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shop } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const byName = ({ stdout }) => Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check]));

test('doctor passes a ready machine, in a repository and outside one', async () => {
  const w = await world({ files: shop().files });
  const [inside, outside] = await Promise.all([
    exits(0, w.cplat('doctor', '--gates')),
    exits(0, w.start([...w.argv, 'doctor', '--json'], { cwd: w.home })),
  ]);
  expect(inside.out).toMatch(/✓ git .*✓ claude .*✓ login +API key.*✓ test +node --test: passed/s);
  expect(byName(outside)).toMatchObject({ claude: { status: 'ok' }, project: { status: 'warn' } });
});

test('doctor reports every fault with its fix', async () => {
  const gates = 'test: A=1 true && no-such-runner\n  lint: ./README.md';
  const w = await world({ files: shop({ gates, config: 'land: pr\nbase: dev\n' }).files });
  rmSync(join(w.bin, 'claude'));
  const oldClaude = '#!/bin/sh\n[ "$1" = --version ] && echo "2.1.99 (Claude Code)"\n';
  w.write({ claude: oldClaude, gh: '#!/bin/sh\n[ "$1" = --version ]\n' }, w.bin);
  w.sh('git config user.useConfigOnly true; git config --global --unset user.email');
  const fails = (fix) => ({ status: 'fail', fix: expect.stringContaining(fix) });
  expect(byName(await exits(2, w.cplat('doctor', '--json')))).toMatchObject({
    git: fails('user.email'),
    claude: fails('claude update'),
    login: fails('claude auth login'),
    gh: fails('gh auth login'),
    project: fails('correct `base`'),
    lint: fails('chmod +x'),
    test: fails('Install no-such-runner'),
  });
});

test.each(['uv', 'poetry'])('doctor fails when %s, which setup needs, is missing', async (manager) => {
  const pyproject = '[project]\nname = "a"\ndependencies = ["pytest"]\n';
  const w = await world({ files: { 'pyproject.toml': pyproject, [`${manager}.lock`]: '', 'test_a.py': '' } });
  w.sh(`ln -sf "$(command -v git)" "$(command -v node)" '${w.bin}'`);
  w.env.PATH = w.bin;
  expect(byName(await exits(2, w.cplat('doctor', '--json')))).toMatchObject({
    setup: { status: 'fail', fix: expect.stringContaining(`Install ${manager}`) },
    test: { status: 'ok' },
  });
});

test('bash completes commands, options, specs, runs and units', async () => {
  const w = await world({ files: shop({ checks: false, config: 'agent: { command: cat }\n' }).files });
  await exits(0, w.cplat('ship', '012', '--unit', 'plan'));
  w.write({ cplat: `#!/bin/sh\nexec ${w.argv.map((word) => `'${word}'`).join(' ')} "$@"\n` }, w.bin);
  const cases = {
    'cplat st': 'stop status',
    'cplat ledger --f': '--follow',
    'cplat headless ship 0': '012-fees',
    'cplat stop --run ': '012-fees',
    'cplat logs task:': 't1 t2',
  };
  const ask = (line) =>
    `COMP_LINE='${line}' COMP_POINT=${line.length} _cplat || :; printf '%s ' "$\{COMPREPLY[@]}"; echo`;
  const answers = w.sh(['eval "$(cplat completions bash)"', ...Object.keys(cases).map(ask)].join('\n'));
  expect(answers.split('\n').map((line) => line.trim())).toEqual(Object.values(cases));
});

test('help leads with examples, within 80 columns', async () => {
  const w = await world({ files: { 'README.md': '' } });
  const commands = (await w.cplat('complete', '--', '')).stdout.trim().split('\n');
  expect(commands).toEqual(expect.arrayContaining(['ship', 'open', 'doctor', 'player']));
  for (const { stdout } of await Promise.all(commands.map((name) => w.cplat(name, '--help')))) {
    expect(stdout).toMatch(/^Examples:\n {2}.*cplat /);
    expect(stdout).not.toMatch(/^.{81}/m);
  }
});
