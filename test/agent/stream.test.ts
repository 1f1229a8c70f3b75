import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeToolCall, parseClaudeEvent } from '../../src/agent/claude-events.ts';
import { SessionReading } from '../../src/agent/ending.ts';
import { JsonLines } from '../../src/agent/json-lines.ts';
import { runEventSchema } from '../../src/ledger/run-events.ts';

const NOW = 1_800_000_000_000;
const RESULT = { type: 'result', is_error: false, total_cost_usd: 1.5 };
const runs = (numRuns) => ({ seed: 2027, numRuns });
const asLine = (event) => Buffer.from(`${JSON.stringify(event)}\n`);
const chunkSize = fc.integer({ min: 1, max: 5000 });

function eventsIn(lines, size) {
  const events = [];
  const reader = new JsonLines((line) => events.push(parseClaudeEvent(line)));
  const bytes = Buffer.concat(lines);
  for (let at = 0; at < bytes.length; at += size) reader.add(bytes.subarray(at, at + size));
  return events.filter(Boolean);
}

/** Mostly the values that claude sends, and sometimes anything at all. */
const field = (...usual) =>
  fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...usual) },
    fc.constantFrom('constructor', -1, 1e300, -1e300),
    fc.jsonValue({ maxDepth: 1 }),
  );
const error = field('rate_limit', 'server_error', 'authentication_failed', undefined);
const block = fc.record({ type: field('text', 'tool_use'), text: field('429'), name: field('Bash'), input: field({}) });
const event = fc.record({
  type: field('assistant', 'system', 'result', 'rate_limit_event', 'control_response'),
  subtype: field('api_retry', 'init', 'permission_denied'),
  message: fc.record({ content: fc.oneof(fc.array(block, { maxLength: 2 }), field('')) }),
  error,
  retry_delay_ms: field(500),
  rate_limit_info: fc.record({ status: field('rejected', 'allowed'), resetsAt: field(NOW / 1000 + 60) }),
  response: fc.record({ response: fc.record({ session: fc.record({ total_cost_usd: field(0.2) }) }) }),
  is_error: field(true, false),
  terminal_reason: field('api_error', 'prompt_too_long'),
  api_error_status: field(429, 500),
  total_cost_usd: field(1),
  permission_denials: field([{ tool_name: 'Write' }]),
});
const torn = fc.tuple(event, fc.nat(400)).map(([whole, at]) => asLine(whole).subarray(0, at));
const noise = fc.oneof(torn, fc.uint8Array({ maxLength: 200 }));

test('any stream gives an outcome that the ledger can store, and a wait that ends', async () => {
  const stream = fc.array(fc.oneof({ weight: 5, arbitrary: event.map(asLine) }, noise), { maxLength: 8 });
  await fc.assert(
    fc.property(stream, chunkSize, (lines, size) => {
      const reading = new SessionReading();
      for (const seen of eventsIn(lines, size)) {
        if (seen.type === 'assistant') seen.message.content.forEach(describeToolCall);
        const ending = reading.see(seen, NOW);
        if (ending) reading.cutShort(ending);
      }
      const outcome = reading.outcome('');
      const entry = {
        type: 'session.ended',
        unit: '',
        session: '',
        commit: '',
        tree: '',
        progress: false,
        durationMs: 0,
      };
      runEventSchema.parse(JSON.parse(JSON.stringify({ ...entry, ...outcome })));
      expect(outcome.usd).toBeGreaterThanOrEqual(0);
      expect(outcome.retryAt ?? NOW).toBeLessThanOrEqual(NOW + 8 * 86_400_000);
    }),
    runs(1000),
  );
});

test('a damaged line does not cost the next one', async () => {
  await fc.assert(
    fc.property(noise, chunkSize, (damage, size) => {
      expect(eventsIn([damage, Buffer.from('\n'), asLine(RESULT)], size).at(-1)).toMatchObject(RESULT);
    }),
    runs(300),
  );
});

test('an event with text of any length keeps its fields and the start of that text', async () => {
  const piece = fc.string({ unit: fc.constantFrom('a', ' ', '"', '\\', '\n', '\u0001', 'é', '😀'), minLength: 1 });
  await fc.assert(
    fc.property(piece, fc.nat(9000), chunkSize, (text, times, size) => {
      const result = text.repeat(times);
      const [seen] = eventsIn([asLine({ result, ...RESULT })], size);
      expect(seen).toMatchObject(RESULT);
      expect(result.startsWith(seen.result.replace(/\uFFFD$/, ''))).toBe(true);
      expect(seen.result.length).toBeGreaterThanOrEqual(Math.min(result.length, 1000));
    }),
    runs(200),
  );
});

test('a 500 is an outage even for an account that is past its usage limit and pays for more', () => {
  const reading = new SessionReading();
  const events = [
    { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: NOW / 1000 + 7200 } },
    { type: 'assistant', message: { content: [] }, error: 'server_error' },
    { type: 'result', is_error: true, api_error_status: 500 },
  ];
  for (const seen of eventsIn(events.map(asLine), 100)) reading.see(seen, NOW);
  expect(reading.outcome('')).toMatchObject({ ending: 'outage', retryAt: undefined });
});
