import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { survivors, until } from '../support/processes.ts';
import { homeInside } from '../support/sandbox.ts';
import { RUN, shop } from '../support/shop.ts';
import { world } from '../support/world.ts';

/** The cheapest run: one task and one session. `script(step, rig)` may answer in the honest agent's place. */
export async function smallRun(script = () => undefined, { env, files, sandbox, ...options } = {}) {
  const project = shop({ tasks: 1, checks: false, gates: 'test: "true"', ...options });
  const agent = async (step) => (await script(step, rig)) ?? project.honest(step);
  const rig = await world({ files: { ...project.files, ...files }, agent, env, sandbox });
  onTestFinished(async () => void (await survivors(rig, 0)));
  return {
    ...rig,
    work: project.work,
    ship: () => rig.cplat('ship', RUN, '--yes'),
    endings: () => rig.ledger('session.ended').map(({ ending }) => ending),
    worktree: () => rig.sh(`echo "$HOME"/.local/state/cplat/*/${RUN}/work`),
    /** Waits until a script has touched this file in its HOME. */
    async reaches(name) {
      const touched = () => [rig.home, homeInside(rig)].some((home) => existsSync(join(home, name)));
      expect(await until(touched), name).toBe(true);
    },
    /** Puts a shell script in front of the real claude, which it can call as `real-claude`. */
    wrapClaude(script) {
      renameSync(join(rig.bin, 'claude'), join(rig.bin, 'real-claude'));
      rig.write({ claude: `#!/bin/sh\n[ "$1" = -p ] || exec real-claude "$@"\n${script}\n` }, rig.bin);
    },
  };
}

/** A reply that costs dollars and not cents. */
export const costly = (reply) => ({ ...reply, usage: { input_tokens: 100, output_tokens: 40_000 } });
