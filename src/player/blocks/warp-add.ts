import { parseJson } from '../../host/files/files.ts';
import { isObject } from '../definition/references.ts';
import { type Call, urlBelow } from './context.ts';
import { failure, send } from './http.ts';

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
