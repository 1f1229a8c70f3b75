// What check-install.ts and check-projects.ts share.

import { equal } from 'node:assert/strict';
import { execaSync } from 'execa';
import type { Env, Files } from '../test/support/machine.ts';
import type { Rig, Running } from '../test/support/rig.ts';

/** A project that check-projects.ts ships a change in. `redTests` and `task` are the agent's shell scripts. */
export interface Project {
  files: Files;
  env: Env;
  /** A folder to put first on PATH. */
  programs?: string;
  prepare?(rig: Rig): void;
  format?: string;
  wish: string;
  check: string;
  redTests: string;
  task: string;
  /** For a runner whose tests cplat cannot name. */
  evidence?: 'exit-code';
  /** The files that must land, and no others. */
  changes: string[];
}

/** All that a scratch machine learns of this one's npm: where packages come from. No token is among it. */
export function registrySettings() {
  const setting = (name: string) => execaSync`npm config get ${name}`.stdout;
  const cafile = setting('cafile');
  return {
    npm_config_registry: Object.assign(new URL(setting('registry')), { username: '', password: '' }).href,
    npm_config_cache: setting('cache'),
    ...(cafile !== 'null' && { npm_config_cafile: cafile }),
    npm_config_offline: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
  };
}

/** Awaits a command of the rig's, and shows its output if it fails. */
export async function succeeds(running: Running) {
  const result = await running;
  equal(result.code, 0, result.out);
  return result;
}

/** Runs the cases named on the command line, or else the usual ones, in turn. A case may resolve to a remark. */
export async function runCases(cases: Record<string, () => Promise<string | undefined>>, usual = Object.keys(cases)) {
  const names = process.argv.length > 2 ? process.argv.slice(2) : usual;
  const unknown = names.find((name) => !Object.hasOwn(cases, name));
  if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(cases).join(', ')}.`);
  for (const name of names) {
    const started = performance.now();
    try {
      const remark = await cases[name]?.();
      console.log(`✓ ${name}  ${Math.round((performance.now() - started) / 1000)}s  ${remark ?? ''}`.trim());
    } catch (error) {
      console.error(`✗ ${name}\n`, error);
      process.exitCode = 1;
    }
  }
}
