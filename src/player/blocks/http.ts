import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../host/errors.ts';
import { parseJson } from '../../host/files/files.ts';
import { oneLine } from '../../host/text/text.ts';
import { Redaction } from '../credentials/redaction.ts';
import { valueAt } from '../definition/references.ts';

/** Short enough for the address and the status to stay in the step's error. */
const SHOWN_ANSWER = 1000;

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
  const answer = await text(response).catch((error) => {
    throw new Error(`${url.origin}${url.pathname} broke off its answer (${messageOf(error)})`);
  });
  return { status: response.statusCode ?? 0, headers: response.headers, body: answer };
}

export function failure(url: URL, { status, body }: Reply, token: string | undefined): Error {
  // Before the text is cut, since the player would not know half a token.
  const said = new Redaction(token ? [token] : []).text(String(valueAt(parseJson(body), ['message']) ?? body));
  return new Error(`${url.origin}${url.pathname} answered ${status}: ${oneLine(said, SHOWN_ANSWER)}`);
}
