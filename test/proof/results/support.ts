import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { prepareTestRun, type TestRunRequest } from '../../../src/proof/results/index.ts';

const MODULES = join(import.meta.dirname, '../../../node_modules');

/** The folder of a real program. A version manager's shim would look for itself in the scratch HOME. */
export function toolchain(find: string, install: string, skip: (why: string) => never): string {
  try {
    return dirname(execFileSync('sh', ['-ec', find], { encoding: 'utf8', stdio: 'pipe' }).trim());
  } catch {
    if (process.env.CI) throw new Error(`A toolchain is missing. Install it: ${install}`);
    return skip(`A toolchain is missing. Install it: ${install}`);
  }
}

/** A project on disk. `packages` are linked from cplat's own, and `path` comes first on its PATH. */
export function project(
  files: Record<string, string>,
  { packages = [] as string[], path = [] as string[], env = {} } = {},
) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'cplat results ')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const checkout = join(root, 'checkout');
  const write = (more: Record<string, string>) => {
    for (const [file, text] of Object.entries(more)) {
      mkdirSync(dirname(join(checkout, file)), { recursive: true });
      writeFileSync(join(checkout, file), text);
    }
  };
  mkdirSync(checkout);
  write(files);
  for (const name of packages) {
    mkdirSync(join(checkout, 'node_modules/.bin'), { recursive: true });
    symlinkSync(join(MODULES, name), join(checkout, 'node_modules', name));
    symlinkSync(join(MODULES, '.bin', name), join(checkout, 'node_modules/.bin', name));
  }
  const PATH = [...path, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const base = { PATH, HOME: root, NO_COLOR: '1', npm_config_update_notifier: 'false', ...env };

  async function run(command: string, request: Partial<TestRunRequest> = {}) {
    const prepared = await prepareTestRun({ command, checkout, scratch: join(root, 'scratch'), env: base, ...request });
    const { exitCode, all: output } = await execa('sh', ['-c', prepared.command], {
      cwd: checkout,
      env: { ...base, ...prepared.env },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      all: true,
    });
    const results = await prepared.read();
    const { tests = [], broken = [] } = results.kind === 'named' ? results : {};
    const lines = tests.map(({ file, name, status, failure }) => `${file}: ${name}: ${failure ?? status}`).sort();
    return { exitCode, output, results, tests, broken, lines };
  }
  return { checkout, write, run };
}
