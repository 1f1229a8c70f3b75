import { execFile } from 'node:child_process';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { FlatLedger } from '../../src/index.ts';
import { PROJECT, scratchMachine } from '../support/machine.ts';

const line = (fields) =>
  `${JSON.stringify({ v: 1, at: '2026-01-01T00:00:00.000Z', run: 'r', type: 't', ...fields })}\n`;
const numbers = (entries) => [...entries].map(({ n }) => n);

function scratchLedger() {
  const { root, env, remove } = scratchMachine();
  onTestFinished(remove);
  const path = join(root, 'ledger.jsonl');
  const damage = [];
  return { path, env, damage, ledger: new FlatLedger(path, { onDamage: (message) => damage.push(message) }) };
}

test('an entry is stamped, private and free of keys, and one that could not be read back is refused', () => {
  const { ledger, path } = scratchLedger();
  expect([...ledger.read(), ...ledger.readBackward()]).toEqual([]);
  const stored = ledger.append({ run: 'r', type: 'note', text: `one\ntwo sk-ant-${'x'.repeat(20)}` });
  expect(stored).toEqual({ v: 1, at: expect.any(String), run: 'r', type: 'note', text: 'one\ntwo [redacted]' });
  expect(() => ledger.append({ type: 'note' })).toThrow('needs "run" and "type"');
  expect(() => ledger.append({ run: 'r', type: 'note', v: 2 })).toThrow('Leave "v" and "at" out');
  expect([...ledger.read()]).toEqual([stored]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test('processes that append at once lose and mix nothing', async () => {
  const { ledger, path, env, damage } = scratchLedger();
  const [writers, each] = [['a', 'b', 'c'], 300];
  const script = `
    import { FlatLedger } from ${JSON.stringify(pathToFileURL(join(PROJECT, 'dist/index.js')))};
    const [, path, run] = process.argv;
    const ledger = new FlatLedger(path);
    ledger.append({ run, type: 'ready' });
    while ([...ledger.read({ typePrefix: 'ready' })].length < ${writers.length}) await new Promise((go) => setTimeout(go, 1));
    for (let n = 0; n < ${each}; n++) ledger.append({ run, type: 'tick', n, text: 'é'.repeat(n * 30) }, { durable: false });`;
  await Promise.all(
    writers.map((run) =>
      promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, path, run], { env }),
    ),
  );
  for (const run of writers) expect(numbers(ledger.read({ run, typePrefix: 'tick' }))).toEqual([...Array(each).keys()]);
  expect([...ledger.read()]).toHaveLength(writers.length * (each + 1));
  expect(damage).toEqual([]);
});

test('a torn line costs only itself, and damage is kept and reported once, by line', () => {
  const { ledger, path, damage } = scratchLedger();
  const before = `${line({ n: 1 })}not json\n${line({ n: 2 })}{"v":1,"at":"20`;
  writeFileSync(path, before);
  expect(numbers(ledger.read())).toEqual([1, 2]);
  expect(damage).toEqual([expect.stringContaining(`${path}:2: this line is damaged`)]);
  ledger.append({ run: 'r', type: 't', n: 3 });
  expect(numbers(ledger.readBackward())).toEqual([3, 2, 1]);
  expect(damage.slice(1)).toEqual([expect.stringContaining(`${path}:4:`)]);
  expect(readFileSync(path, 'utf8').startsWith(`${before}\n`)).toBe(true);
});

test('a follower resumes where it stopped, and waits for a line that is half written', () => {
  const { ledger, path } = scratchLedger();
  writeFileSync(path, line({ n: 1 }) + line({ n: 2 }).slice(0, 20));
  const reading = ledger.read();
  expect(reading.next().value.n).toBe(1);
  const { done, value: offset } = reading.next();
  appendFileSync(path, line({ n: 2 }).slice(20));
  expect([done, numbers(ledger.read({}, offset))]).toEqual([true, [2]]);
});

test('a newer format is refused, even by a query for another run', () => {
  const { ledger, path } = scratchLedger();
  writeFileSync(path, line({}) + line({ v: 2, run: 'other' }));
  expect(() => [...ledger.read()]).toThrow('written by a newer cplat');
  expect(() => [...ledger.readBackward({ run: 'r' })]).toThrow('written by a newer cplat');
});

test('whatever the sizes of the lines and the bytes between them, both directions find exactly what was written', async () => {
  const { path } = scratchLedger();
  const run = fc.constantFrom('a', 'ab', 'é"');
  // Around the size of a block, and several times it.
  const size = fc.oneof(
    { weight: 6, arbitrary: fc.nat(200) },
    fc.integer({ min: 262_000, max: 262_200 }),
    fc.nat(1_200_000),
  );
  const entry = fc.record({ run, type: fc.constantFrom('gate', 'gate.x', 'note'), size });
  const junk = fc.oneof(
    fc.uint8Array({ maxLength: 60 }).map((bytes) => Buffer.from(bytes)),
    fc.json({ maxDepth: 1 }).map((text) => Buffer.from(text)),
    fc.nat(60).map((length) => Buffer.from(line({ run: 'a' }).slice(0, length))),
  );
  const filter = fc.record({ run, typePrefix: fc.constantFrom('gate', 'gate.', 'n') }, { requiredKeys: [] });
  await fc.assert(
    fc.property(fc.array(fc.oneof(entry, junk), { maxLength: 14 }), junk, filter, (parts, torn, wanted) => {
      const bytes = parts.flatMap((part, n) =>
        Buffer.isBuffer(part)
          ? [part, Buffer.from('\n')]
          : Buffer.from(line({ ...part, n, text: 'x'.repeat(part.size) })),
      );
      writeFileSync(path, Buffer.concat([...bytes, torn]));
      const expected = parts.flatMap((part, n) =>
        part.type?.startsWith(wanted.typePrefix ?? '') && part.run === (wanted.run ?? part.run) ? n : [],
      );
      const ledger = new FlatLedger(path, { onDamage: () => {} });
      expect(numbers(ledger.read(wanted))).toEqual(expected);
      expect(numbers(ledger.readBackward(wanted)).reverse()).toEqual(expected);
    }),
    { seed: 3, numRuns: 150 },
  );
});
