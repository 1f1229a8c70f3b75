import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

// A stopped process's clock runs on, as that of a sleeping Mac does.
test('a sleep longer than the idle timeout and the budget ends nothing, and is not charged', async () => {
  const ASLEEP_MS = 16_000;
  let slept = false;
  const run = await smallRun(async () => {
    if (slept) return;
    slept = running.child.kill('SIGSTOP');
    await sleep(ASLEEP_MS);
    running.child.kill('SIGCONT');
  });
  run.sh('printf "agent: { idleTimeout: 15s }\\nbudget: { minutes: 0.25 }\\n" >> cplat.yaml; git commit -qam Hurry');
  const running = run.ship();
  await exits(0, running);
  expect(run.endings()).toEqual(['finished']);
  expect(run.ledger('session.ended')[0].durationMs).toBeLessThan(ASLEEP_MS);
});
