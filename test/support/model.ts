// A scripted stand-in for the Anthropic Messages API, on loopback. Tests, the demo and the benchmark share it.
//
// `script({ body, bytes, sessionId })` returns one of:
//   { text }  { tool: { name, input } }  { status, message?, headers? }  { hang: true }
// with an optional `usage` that overrides the token counts.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readAll } from 'node:stream/consumers';

const ERROR_TYPE = new Map([
  [400, 'invalid_request_error'],
  [401, 'authentication_error'],
  [403, 'permission_error'],
  [404, 'not_found_error'],
  [429, 'rate_limit_error'],
  [529, 'overloaded_error'],
]);

export const bash = (command) => ({ tool: { name: 'Bash', input: { command } } });

/** All the text in a message, a list of messages or a content block. */
export function textIn(part) {
  if (typeof part === 'string') return part;
  if (Array.isArray(part)) return part.map(textIn).join('\n');
  return part?.text ?? (part?.content ? textIn(part.content) : '');
}

function sendJson(response, status, value, headers) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

function sendError(response, { status, message = 'scripted failure', headers }) {
  sendJson(
    response,
    status,
    { type: 'error', error: { type: ERROR_TYPE.get(status) ?? 'api_error', message } },
    headers,
  );
}

function messageFor(reply, model) {
  return {
    id: `msg_${randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      reply.tool
        ? { type: 'tool_use', id: `toolu_${randomUUID()}`, ...reply.tool }
        : { type: 'text', text: reply.text },
    ],
    stop_reason: reply.tool ? 'tool_use' : 'end_turn',
    usage: { input_tokens: 100, output_tokens: 20, ...reply.usage },
  };
}

function streamEvents({ content: [block], stop_reason, usage, ...head }) {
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

export async function startModel(script) {
  const server = createServer({ noDelay: true }, async (request, response) => {
    const raw = await readAll(request).catch(() => '');
    if (!raw || !/^\/v1\/messages(\?|$)/.test(request.url)) return sendError(response, { status: 404 });
    const body = JSON.parse(raw);
    const { headers } = request;
    const reply = await script({
      body,
      headers,
      bytes: Buffer.byteLength(raw),
      sessionId: headers['x-claude-code-session-id'],
    });
    if (reply.hang) return;
    if (reply.status) return sendError(response, reply);
    const message = messageFor(reply, body.model);
    if (!body.stream) return sendJson(response, 200, message);
    const events = streamEvents(message).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
