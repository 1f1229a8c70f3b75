import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../host/backoff.ts';
import { parseJson } from '../../host/files/files.ts';
import { isObject, parsePath, valueAt } from '../definition/references.ts';
import { type Call, GITHUB_API, urlBelow } from './context.ts';
import { failure, type Reply, send } from './http.ts';

interface Input {
  path: string;
  query?: Record<string, string | number | boolean>;
  fields?: string[];
  limit?: number;
  url?: string;
}

const DEFAULT_LIMIT = 1000;
const LARGEST_PAGE = 100;
const MOST_TRIES = 5;
/** GitHub asks for a minute's pause when a rate limit names none. */
const UNNAMED_PAUSE_MS = 60_000;

/** How long to wait before asking again; undefined if that cannot help. */
function pauseAfter({ status, headers, body }: Reply, tries: number): number | undefined {
  if (status >= 500) return backoffMs(tries - 1, { firstMs: 500 });
  if (status !== 403 && status !== 429) return undefined;
  if (Number(headers['retry-after']) >= 0) return Number(headers['retry-after']) * 1000;
  const reset = Number(headers['x-ratelimit-reset']) * 1000;
  if (headers['x-ratelimit-remaining'] === '0' && reset) return Math.max(reset - Date.now(), 0) + 1000;
  return status === 429 || /rate limit/i.test(body) ? UNNAMED_PAUSE_MS : undefined;
}

function sameOrigin(address: string, from: URL): URL {
  const url = new URL(address, from);
  if (url.origin !== from.origin)
    throw new Error(`${from.origin} pointed to ${url.origin}, where the token must not go`);
  return url;
}

async function get(url: URL, call: Call<Input>, tries = 1): Promise<Reply> {
  const headers = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };
  const reply = await send(url, { token: call.token, headers });
  if (reply.status < 300) return reply;
  if (tries === MOST_TRIES) throw failure(url, reply, call.token);
  // A renamed repository answers with a redirect.
  if (reply.status < 400 && reply.headers.location)
    return get(sameOrigin(reply.headers.location, url), call, tries + 1);
  const pause = pauseAfter(reply, tries);
  if (pause === undefined) throw failure(url, reply, call.token);
  if (Date.now() + pause > call.deadline) {
    throw new Error(
      `${failure(url, reply, call.token).message} (the wait of ${Math.ceil(pause / 1000)}s would outlast the timeout)`,
    );
  }
  await sleep(pause);
  return get(url, call, tries + 1);
}

/** A list comes bare, or wrapped beside `total_count` as in search and Actions. Anything else is one item. */
function itemsOf(body: unknown): unknown[] {
  if (Array.isArray(body)) return body;
  return (
    (isObject(body) && 'total_count' in body && !('sha' in body) && Object.values(body).find(Array.isArray)) || [body]
  );
}

export async function run(call: Call<Input>): Promise<{ items: unknown[]; count: number; truncated: boolean }> {
  const { path, query = {}, fields, limit = DEFAULT_LIMIT, url = GITHUB_API } = call.input;
  let next: URL | undefined = urlBelow(url, path);
  if (!next.searchParams.has('per_page')) next.searchParams.set('per_page', String(Math.min(limit, LARGEST_PAGE)));
  for (const [key, value] of Object.entries(query)) next.searchParams.set(key, String(value));
  const pick = (item: unknown): unknown =>
    fields
      ? Object.fromEntries(fields.map((field) => [field, valueAt(item, parsePath(field) ?? [field]) ?? null]))
      : item;

  const found: unknown[] = [];
  let incomplete = false;
  while (next && found.length < limit) {
    const reply: Reply = await get(next, call);
    const body = reply.status === 204 ? [] : parseJson(reply.body);
    if (body === undefined) throw new Error(`${next.origin}${next.pathname} did not answer with JSON`);
    found.push(...itemsOf(body).map(pick));
    incomplete ||= valueAt(body, ['incomplete_results']) === true;
    const link = /<([^>]+)>;\s*rel="next"/.exec(String(reply.headers.link))?.[1];
    next = link ? sameOrigin(link, next) : undefined;
  }
  const items = found.slice(0, limit);
  return { items, count: items.length, truncated: incomplete || Boolean(next) || found.length > limit };
}
