import { parseJson } from '../../host/files.js';
import { isObject } from '../definition/references.js';
import { type Call, urlBelow } from './context.js';
import { failure, send } from './http.js';

/** Sends once: after a lost answer the item may exist, and a second try would add another. */
export async function run({
  input,
  token,
  idempotencyKey,
}: Call<{ url: string; credential?: string }>): Promise<{ item: object }> {
  const { url: base, credential: _, ...fields } = input;
  const url = urlBelow(base, 'api/v1/items');
  const headers = { 'content-type': 'application/json', 'idempotency-key': idempotencyKey };
  const reply = await send(url, { method: 'POST', token, headers, body: JSON.stringify(fields) });
  if (reply.status >= 300) throw failure(url, reply, token);
  const item = parseJson(reply.body);
  return { item: isObject(item) ? item : {} };
}
