import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findProgram } from '../../src/host/process/programs.ts';
import { startGitHub } from '../support/github.ts';
import { BRANCH, commit, feeCode, RUN, shop, tick } from '../support/shop.ts';
import { world } from '../support/world.ts';

export const SECRET = 'hunter2-for-the-deploy';

/** The real gh, and the stand-in for it to talk to. */
export async function withGitHub(rig, settings = {}) {
  symlinkSync(findProgram('gh'), join(rig.bin, 'gh'));
  const hub = await startGitHub(rig, settings);
  onTestFinished(hub.close);
  return hub;
}

/** A shop whose one task is already done on its branch, so that the only sessions are those of `land`. */
export async function shopOnGitHub({ land = undefined, config = '', done = true, files = {}, ...settings } = {}) {
  const project = shop({
    tasks: 1,
    checks: false,
    gates: 'test: test ! -e broken',
    config: `review: false\nland: pr\n${config}`,
  });
  const rig = await world({
    files: { ...project.files, ...files },
    agent: project.agentWith({ land }),
    env: { DEPLOY_TOKEN: SECRET },
  });
  const hub = await withGitHub(rig, settings);
  if (done) rig.sh(`git switch -q -c ${BRANCH}\n${feeCode(1)}${tick('t1')}${commit('Add a fee')}git switch -q main`);
  return { rig, hub, ship: (...flags) => rig.cplat('ship', RUN, ...flags) };
}
