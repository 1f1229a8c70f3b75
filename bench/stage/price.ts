// What requests cost under the service's prompt cache. No entry is taken to expire.
import { createHash } from 'node:crypto';
import type { ModelRequest } from '../../test/support/model.ts';

/** In units of one uncached input token. */
const RATES = { read: 0.1, write: 1.25, writeForAnHour: 2, output: 5 };
const BYTES_PER_TOKEN = 4;

interface Block {
  text?: string;
  cache_control?: { ttl?: string };
}

function blocksOf({ tools = [], system, messages }: ModelRequest['body']): Block[] {
  const said = messages.flatMap(({ content }) =>
    typeof content === 'string' ? { type: 'text', text: content } : content,
  );
  // claude's billing header differs by session, and is not part of the prompt.
  const prompt = system.filter(({ text }) => !text.startsWith('x-anthropic-billing-header'));
  return [...tools, ...prompt, ...said] as Block[];
}

/** Adds up one tool's requests and replies, in the order in which they were made. */
export class Bill {
  readonly parts = { read: 0, write: 0, output: 0 };
  readonly #cached = new Set<string>();

  get total() {
    return this.parts.read + this.parts.write + this.parts.output;
  }

  /** The longest start that an earlier request marked is read, and the rest is written. */
  request(body: ModelRequest['body']) {
    const blocks = blocksOf(body);
    const hash = createHash('sha256');
    let [sent, hit] = [0, 0];
    for (const { cache_control: mark, ...content } of blocks) {
      const text = JSON.stringify(content);
      const start = hash.update(text).copy().digest('hex');
      sent += Buffer.byteLength(text) / BYTES_PER_TOKEN;
      if (this.#cached.has(start)) hit = sent;
      if (mark) this.#cached.add(start);
    }
    const forAnHour = blocks.some(({ cache_control: mark }) => mark?.ttl === '1h');
    this.parts.read += hit * RATES.read;
    this.parts.write += (sent - hit) * (forAnHour ? RATES.writeForAnHour : RATES.write);
  }

  reply(text: string) {
    this.parts.output += (Buffer.byteLength(text) / BYTES_PER_TOKEN) * RATES.output;
  }
}
