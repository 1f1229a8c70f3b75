import { describe, expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { survivors } from '../support/processes.ts';
import { RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { costly, smallRun } from './support.ts';

describe('hangs', () => {
  test('a silent stream is ended with its spend counted, and a tool that is quiet for longer is not', async () => {
    const run = await smallRun(
      ({ turn }) => (turn === 0 ? costly(bash('touch ~/started; sleep 2.5; touch ~/slept')) : { hang: true }),
      { config: 'review: false\nagent:\n  idleTimeout: 2s\n' },
    );
    // On a busy machine claude can itself be silent for that long while it starts.
    run.wrapClaude(
      '(until ls ~/started ~/.cache/cplat/*/started 2>/dev/null | grep -q .; do echo; sleep 0.2; done) &\nexec real-claude "$@"',
    );
    const running = run.cplat('ship', RUN, '--yes', '--max-runs', '1');
    await run.reaches('slept');
    await exits(1, running);
    expect(run.endings()).toEqual(['silent']);
    expect((await run.status()).spentUsd).toBeGreaterThan(0.5);
    expect(await survivors(run)).toEqual([]);
  });

  test('a wrapper that waits for the end of stdin is named as the likely cause', async () => {
    const run = await smallRun(undefined, { config: 'agent:\n  idleTimeout: 200ms\n' });
    run.wrapClaude('cat > /dev/null');
    expect((await exits(1, run.ship())).out).toMatch(/printed nothing at all.*wrapper/);
  });

  test('a claude that stays after its result is ended, and its work counts', async () => {
    const run = await smallRun();
    run.wrapClaude('real-claude "$@"; sleep 600');
    await exits(0, run.ship());
    expect(run.endings()).toEqual(['finished']);
    expect(await survivors(run)).toEqual([]);
  });

  test('a gate that hangs is ended with all it started; one that reads input or is merely slow is not', async () => {
    const hangs = 'read answer; cat /dev/tty; trap "" TERM; nohup sleep 600 & sleep 600';
    const run = await smallRun(undefined, { gates: `test: ${hangs}`, config: 'gateTimeout: 500ms\n' });
    expect((await exits(2, run.ship())).out).toMatch(/timed out after .* \(gateTimeout\)/);
    expect(await survivors(run)).toEqual([]);

    run.write({ 'cplat.yaml': 'review: false\nmutants: 0\ngates:\n  test: read answer; cat /dev/tty; sleep 0.2\n' });
    run.sh('git commit -qam "Mend the gate"');
    await exits(0, run.ship());
  });
});
