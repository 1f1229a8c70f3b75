import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { smallRun } from '../faults/support.ts';
import { bash } from '../support/model.ts';
import { RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';

const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'scripted-subscription-token' };

/** Its replies cost $2 each, and pass the default cap before the work is done. */
async function dearRun(env) {
  const dear = { ...bash('true'), usage: { input_tokens: 100, output_tokens: 100_000 } };
  const run = await smallRun(({ turn }) => (turn < 9 ? dear : bash(run.work['task:t1'])), {
    env: { ...env, ANTHROPIC_MODEL: 'opus' },
  });
  return run;
}

test('on a subscription, dollars stop a run only if a cap is asked for', async () => {
  const run = await dearRun(SUBSCRIPTION);
  expect((await exits(0, run.cplat('ship', RUN, '--dry-run'))).out).toContain('no cap on dollars');
  expect((await exits(0, run.cplat('ship', RUN, '--dry-run', '--budget', 'usd=3'))).out).toContain('$3.00');
  expect((await exits(0, run.ship())).out).toContain('Claude subscription');
  const { spent, budget } = await run.status();
  expect(spent.usd).toBeGreaterThan(15);
  expect(budget).toEqual({ minutes: 180, sessions: 60 });
});

test("a gateway's token outranks a subscription, and is billed and capped", async () => {
  const run = await dearRun({ ...SUBSCRIPTION, ANTHROPIC_AUTH_TOKEN: 'scripted-gateway-token' });
  const { out } = await exits(1, run.ship());
  expect(out).toContain('ANTHROPIC_AUTH_TOKEN, billed per token');
  expect(out).toContain('budget spent');
});

test('ship and run refuse a claude that is too old', async () => {
  const run = await smallRun();
  rmSync(`${run.bin}/claude`);
  run.write({ claude: '#!/bin/sh\necho "2.1.247 (Claude Code)"\n' }, run.bin);
  for (const command of [run.ship, () => run.cplat('run', 'Tidy up')])
    expect((await exits(2, command())).out).toMatch(/2\.1\.248 or later.*\n.*claude update/);
});
