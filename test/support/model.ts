// A scripted stand-in for the Anthropic Messages API, on loopback. Tests, the demo and the benchmark share it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readAll } from 'node:stream/consumers';

type Part = string | Part[] | { text?: string; content?: Part } | undefined;

export interface ModelRequest {
  body: {
    model: string;
    stream?: boolean;
    system: { text: string }[];
    tools?: unknown[];
    messages: { role: string; content: Part }[];
  };
  headers: IncomingHttpHeaders;
  bytes: number;
  sessionId: string;
}

/** `usage` overrides the token counts. */
type Answer = ({ text: string } | { tool: { name: string; input: object } }) & { usage?: Record<string, number> };
type Failure = { status: number; message?: string; headers?: OutgoingHttpHeaders };
export type Reply = Answer | Failure | { hang: true };
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

const ERROR_TYPE = new Map([
  [400, 'invalid_request_error'],
  [401, 'authentication_error'],
  [403, 'permission_error'],
  [404, 'not_found_error'],
  [429, 'rate_limit_error'],
  [529, 'overloaded_error'],
]);

export const bash = (command: string): Answer => ({ tool: { name: 'Bash', input: { command } } });

/** All the text in a message, a list of messages or a content block. */
export function textIn(part: Part): string {
  if (typeof part === 'string') return part;
  if (Array.isArray(part)) return part.map(textIn).join('\n');
  return part?.text ?? (part?.content ? textIn(part.content) : '');
}

function sendJson(response: ServerResponse, status: number, value: unknown, headers?: OutgoingHttpHeaders) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

function sendError(response: ServerResponse, { status, message = 'scripted failure', headers }: Failure) {
  sendJson(
    response,
    status,
    { type: 'error', error: { type: ERROR_TYPE.get(status) ?? 'api_error', message } },
    headers,
  );
}

function messageFor(reply: Answer, model: string) {
  const block =
    'tool' in reply
      ? { type: 'tool_use' as const, id: `toolu_${randomUUID()}`, ...reply.tool }
      : { type: 'text' as const, text: reply.text };
  return {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [block] as const,
    stop_reason: block.type === 'text' ? 'end_turn' : 'tool_use',
    usage: { input_tokens: 100, output_tokens: 20, ...reply.usage },
  };
}

function streamEvents({ content: [block], stop_reason, usage, ...head }: ReturnType<typeof messageFor>) {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    { type: 'message_start', message: { ...head, content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...empty } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
}

export async function startModel(script: Script) {
  const server = createServer({ noDelay: true }, async (request, response) => {
    const raw = await readAll(request).catch(() => '');
    if (!raw || !/^\/v1\/messages(\?|$)/.test(request.url ?? '')) return sendError(response, { status: 404 });
    const body = JSON.parse(raw);
    const { headers } = request;
    const reply = await script({
      body,
      headers,
      bytes: Buffer.byteLength(raw),
      sessionId: headers['x-claude-code-session-id'] as string,
    });
    if ('hang' in reply) return;
    if ('status' in reply) return sendError(response, reply);
    const message = messageFor(reply, body.model);
    if (!body.stream) return sendJson(response, 200, message);
    const events = streamEvents(message).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
