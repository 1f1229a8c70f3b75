import { PassThrough } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { humanInterruptGate, requireApproval } from '../../src/index.ts';

function terminal(isTTY = true) {
  const shown = [];
  return { input: Object.assign(new PassThrough(), { isTTY }), output: { write: (text) => shown.push(text) }, shown };
}

test('without a terminal nothing is asked or read, and the verdict is the unattended one', async () => {
  const pipe = terminal(false);
  pipe.input.write('deny\n');
  expect(await humanInterruptGate('work', pipe)).toEqual({ verdict: 'allow', answered: false });
  expect(await requireApproval('work', { ...pipe, unattended: 'quit' })).toBe(false);
  expect(pipe.shown).toEqual([]);
});

test.each([
  ['a\n', 'allow'],
  [' YES \r\n', 'allow'],
  ['\nalmost\nconstructor\nno\n', 'deny'],
  ['Skip\n', 'skip'],
  ['q\n', 'quit'],
])('%j is %s', async (typed, verdict) => {
  const tty = terminal();
  tty.input.write(typed);
  expect(await humanInterruptGate('\x1b[2Jwork', tty)).toEqual({ verdict, answered: true });
  expect(tty.shown[0]).toMatch(/^work\n/);
});

test('the end of input is quit, for every question that waits', async () => {
  const tty = terminal();
  const asking = [humanInterruptGate('one', tty), humanInterruptGate('two', tty)];
  tty.input.end();
  expect(await Promise.all(asking)).toEqual(Array(2).fill({ verdict: 'quit', answered: false }));
});

test('a question that is withdrawn while it waits is never shown, and holds nobody up', async () => {
  const tty = terminal();
  const withdrawal = new AbortController();
  const first = requireApproval('one', tty);
  const second = requireApproval('two', { ...tty, signal: withdrawal.signal });
  const third = requireApproval('three', tty);
  withdrawal.abort(new Error('withdrawn'));
  await expect(second).rejects.toThrow('withdrawn');
  tty.input.write('a\n');
  expect(await first).toBe(true);
  await turn();
  tty.input.write('d\n');
  expect(await third).toBe(false);
  expect(tty.shown.map((text) => text.split('\n')[0])).toEqual(['one', 'three']);
});
