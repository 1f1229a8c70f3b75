import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseJson } from '../../host/files.js';
import { oneLine } from '../../host/text.js';
import { valueAt } from '../definition/references.js';

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

interface Request {
  method?: string;
  token?: string;
  headers?: Record<string, string>;
  body?: string;
}

/** One request through the step's egress proxy, which also speaks TLS for it. */
export async function send(url: URL, { method = 'GET', token, headers, body }: Request): Promise<Reply> {
  const outgoing = request({
    socketPath: process.env.CPLAT_PROXY_SOCKET,
    method,
    path: url.href,
    headers: { host: url.host, 'user-agent': 'cplat', ...(token && { authorization: `Bearer ${token}` }), ...headers },
  });
  const [response] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
  return { status: response.statusCode ?? 0, headers: response.headers, body: await text(response) };
}

export function failure(url: URL, { status, body }: Reply): Error {
  const said = valueAt(parseJson(body), ['message']) ?? body;
  return new Error(`${url.origin}${url.pathname} answered ${status}: ${oneLine(String(said), 2000)}`);
}
