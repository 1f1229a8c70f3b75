import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/host/config/config.ts';
import { cplatCommand } from '../support/machine.ts';
import { scratchProject } from '../support/project.ts';

function init({ root, env }, args = [], dir = '.') {
  const [program, ...rest] = cplatCommand();
  return spawnSync(program, [...rest, 'init', ...args], { cwd: join(root, dir), env, encoding: 'utf8' });
}

test('writes what was detected at the root, from any folder', () => {
  const project = scratchProject(
    { 'Cargo.toml': '', 'api/x': '', '.gitignore': '.env*\n!.env.example\ntarget\n', '.env.example': '' },
    { '.env': '', 'api/.env.local': '', '.env.production': '', 'target/.env': '' },
  );
  const { gates } = loadConfig(project.root);
  const { status, stdout } = init(project, ['--json'], 'api');
  expect(status).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ path: join(project.root, 'cplat.yaml'), gates });
  expect(loadConfig(project.root)).toMatchObject({ gates, detected: false, copy: ['.env', 'api/.env.local'] });
});

test('replaces a file only when forced', () => {
  const project = scratchProject({ 'go.mod': '', 'cplat.yaml': 'mine: [' });
  expect(init(project)).toMatchObject({ status: 2, stderr: expect.stringContaining('cplat init --force') });
  expect(readFileSync(join(project.root, 'cplat.yaml'), 'utf8')).toBe('mine: [');
  expect(init(project, ['--force']).stdout).toContain('Next: cplat ship');
  expect(loadConfig(project.root).gates.test).toBe('go test ./...');
});

test('with no test command, says what to fill in and allows no run until then', () => {
  const project = scratchProject({ 'package.json': { scripts: { build: 'tsc' } }, 'a.test.ts': '' });
  expect(init(project)).toMatchObject({ status: 0, stdout: expect.stringContaining('fill in gates.test') });
  expect(readFileSync(join(project.root, 'cplat.yaml'), 'utf8')).toContain('#   build: npm run build');
  expect(() => loadConfig(project.root)).toThrow('Found no test command');
});

test('refuses outside a repository', () => {
  expect(init(scratchProject({}), [], '..')).toMatchObject({ status: 2, stderr: expect.stringContaining('git init') });
});
