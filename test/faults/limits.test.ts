import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash } from '../support/model.ts';
import { RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

const SUBSCRIPTION = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'scripted-subscription-token' };
const usageLimit = (resetsAt, window = 'five_hour') => ({
  status: 429,
  headers: {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': `${resetsAt}`,
    'anthropic-ratelimit-unified-representative-claim': window,
  },
});

/** Stops the run once it says that it waits, so that no test sits the wait out. */
async function untilItWaits(running) {
  await running.sees(/waiting until/);
  running.child.kill('SIGINT');
  return exits(130, running);
}

describe('limits and outages', () => {
  test('a usage limit is slept out until its reset, and costs no stall, minute or session', async () => {
    let resetsAt = 0;
    const run = await smallRun(
      ({ attempt }) => {
        resetsAt ||= Math.ceil(Date.now() / 1000) + 2;
        return attempt === 1 ? usageLimit(resetsAt) : undefined;
      },
      { env: SUBSCRIPTION },
    );
    const { out } = await exits(0, run.ship());
    expect(out).toMatch(/usage limit: waiting until /);
    expect(run.endings()).toEqual(['limit', 'finished']);
    expect(Date.parse(run.ledger('session.started')[1].at)).toBeGreaterThanOrEqual(resetsAt * 1000);
    const worked = [...run.ledger('gate').filter(({ session }) => !session), run.ledger('session.ended')[1]];
    const { spent } = await run.status();
    expect(spent.sessions).toBe(1);
    expect(spent.minutes * 60_000).toBeCloseTo(worked.reduce((sum, { durationMs }) => sum + durationMs, 0));
  });

  test('a limit that falls in the middle of a session shows its reset, hours away, in status', async () => {
    const resetsAt = Math.ceil(Date.now() / 1000) + 7200;
    const run = await smallRun(({ turn }) => (turn === 0 ? bash('true') : usageLimit(resetsAt)), { env: SUBSCRIPTION });
    const running = run.ship();
    await running.sees(/waiting until/);
    // The line is printed before `status` is told.
    await expect
      .poll(async () => (await run.status()).activity, { timeout: 60_000 })
      .toMatch(/usage limit: waiting until/);
    await untilItWaits(running);
    expect(Date.parse(run.ledger('wait')[0].until)).toBe(resetsAt * 1000 + 1000);
  });

  test('a weekly limit on one model gives the date, the model and a way on that works', async () => {
    const resetsAt = Math.ceil(Date.now() / 1000) + 6 * 86_400;
    const run = await smallRun(
      ({ requests }) => (requests[0].body.model.includes('opus') ? usageLimit(resetsAt, 'seven_day_opus') : undefined),
      { env: SUBSCRIPTION },
    );
    run.sh(`echo 'notify: echo "$CPLAT_MESSAGE" >> ~/notices' >> cplat.yaml; git commit -qam Notify`);
    const running = run.cplat('ship', RUN, '--yes', '--model', 'opus');
    await running.sees(/--model\s+sonnet/);
    await exits(0, run.cplat('stop', RUN, '--now'));
    const date = new Date(resetsAt * 1000 + 1000).toLocaleDateString('en-US', { dateStyle: 'medium' });
    for (const text of [(await running).out, run.sh('cat ~/notices')])
      expect(text).toMatch(new RegExp(`usage limit on opus: waiting until ${date}.*resume ${RUN} --model sonnet`));
    await exits(0, run.cplat('resume', RUN, '--model', 'sonnet'));
  });

  test("a 400 stops ship and run at once, in the service's words", async () => {
    const message = 'You have reached your specified API usage limits.';
    const run = await smallRun(() => ({ status: 400, message }));
    for (const command of [run.ship, () => run.cplat('run', 'Tidy up')])
      expect((await exits(1, command())).out).toContain(message);
    expect(run.endings()).toEqual(['refused']);
    expect(run.ledger('escalated')).toMatchObject([{ cause: 'environment' }]);
  });

  test('a denial that the session went on from is named, and is not the cause of its stall', async () => {
    const run = await smallRun(({ turn }) => [bash('git push origin HEAD'), bash('ls')][turn] ?? { text: 'No idea.' });
    expect((await exits(1, run.ship())).out).toContain('Denied: Bash git push origin HEAD');
    expect(run.ledger('escalated')).toMatchObject([
      { cause: 'decision', reason: expect.not.stringContaining('denied') },
    ]);
  });

  test('a 429 and a 500 in a row are no stall: it backs off for 2 s, then for 4', async () => {
    // If the wait runs out before the signal arrives, the third session must not finish the run.
    let third = { hang: true };
    const run = await smallRun(({ attempt }) => [{ status: 429 }, { status: 500 }][attempt - 1] ?? third);
    const running = run.ship();
    await running.sees(/waiting until[\s\S]*waiting until/);
    await untilItWaits(running);
    const ended = run.ledger('session.ended');
    for (const [index, { at, until }] of run.ledger('wait').entries()) {
      expect(Date.parse(until) - Date.parse(ended[index].at)).toBeGreaterThanOrEqual(2000 << index);
      expect(Date.parse(until) - Date.parse(at)).toBeLessThanOrEqual(2000 << index);
    }
    third = undefined;
    await exits(0, run.cplat('resume'));
    expect(run.endings().filter((ending) => ending !== 'interrupted')).toEqual(['outage', 'outage', 'finished']);
  });

  test('no connection is an outage', async () => {
    // A free port could be handed to another test's model. This one is taken by a connection, and nothing listens on it.
    const peer = createServer();
    await once(peer.listen(0, '127.0.0.1'), 'listening');
    const holder = connect({ host: '127.0.0.1', port: peer.address().port, localAddress: '127.0.0.1' });
    onTestFinished(() => void [holder.destroy(), peer.close()]);
    await once(holder, 'connect');
    const run = await smallRun(undefined, { env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${holder.localPort}` } });
    await untilItWaits(run.ship());
    expect(run.endings()[0]).toBe('outage');
  });

  test('a blip in the middle of a session keeps its conversation', async () => {
    const run = await smallRun(({ turn, requests }) => {
      if (turn === 0) return bash('true');
      return requests.length === 2 ? { status: 529 } : bash(run.work['task:t1']);
    });
    await exits(0, run.ship());
    expect(run.endings()).toEqual(['finished']);
  });

  test('a bad key, no credit and an unknown model each stop it at once with a remedy; resume goes on', async () => {
    const faults = [
      [{ status: 401 }, /claude auth login/],
      [{ status: 400, message: 'Your credit balance is too low to access the Anthropic API.' }, /Add credit/],
      [{ status: 404, message: 'model: nonesuch' }, /--model/],
    ];
    // Left to itself, claude would go on trying a bad key. The third try gets no answer, so only cplat can end it.
    const run = await smallRun(({ attempt, requests }) =>
      attempt === 1 && requests.length > 2 ? { hang: true } : faults[attempt - 1]?.[0],
    );
    for (const [index, [, remedy]] of faults.entries()) {
      const { out } = await exits(1, index === 0 ? run.ship() : run.cplat('resume'));
      expect(out).toMatch(remedy);
      expect(run.ledger('escalated').at(-1).cause).toBe('environment');
    }
    await exits(0, run.cplat('resume'));
    expect(run.endings()).toEqual(['login', 'billing', 'model', 'finished']);
  });

  test('a credential that claude can renew gets one more try, and no more', async () => {
    const run = await smallRun(
      ({ attempt, requests }) => {
        if (requests.length > 3) return { hang: true };
        return attempt === 1 || requests.length === 1 ? { status: 401 } : undefined;
      },
      { env: { ANTHROPIC_API_KEY: undefined } },
    );
    run.write({ '.claude/settings.json': '{"apiKeyHelper": "echo scripted-short-lived-key"}' }, run.home);
    await exits(1, run.ship());
    await exits(0, run.cplat('resume'));
    expect(run.endings()).toEqual(['login', 'finished']);
  });

  test('prose about limits causes no wait, and an overflow gets a fresh session', async () => {
    const prose = {
      text: "API Error: 429 rate_limit_error. Claude AI usage limit reached|9999999999. You've hit your limit",
    };
    const run = await smallRun(({ attempt, turn }) => {
      if (attempt === 1) return turn === 0 ? bash('touch a; git add a; git commit -qm "Handle 429"') : prose;
      return attempt === 2 ? { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' } : undefined;
    });
    await exits(0, run.ship());
    expect(run.endings()).toEqual(['finished', 'overflow', 'finished']);
    expect(run.ledger('wait')).toEqual([]);
  });
});
