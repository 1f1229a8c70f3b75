import * as z from 'zod';
import { parseJson } from '../host/files/files.ts';
import { settingsSchema } from './claude-settings.ts';

// Only the fields that cplat acts on. Each falls back to undefined, so that a later claude that changes one of them
// does not cost the rest of the event.
const text = z.string().optional().catch(undefined);
const number = z.number().optional().catch(undefined);
const fields = z.record(z.string(), z.unknown());

const block = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: fields.optional().catch(undefined),
  content: z
    .union([
      z.string(),
      z.array(z.object({ text })).transform((parts) => parts.map((part) => part.text ?? '').join('\n')),
    ])
    .optional()
    .catch(undefined),
});
const message = z.object({ content: z.array(block).catch([]) });

const tokens = z
  .object({ inputTokens: number, outputTokens: number, cacheReadInputTokens: number, cacheCreationInputTokens: number })
  .transform((used) => ({
    input: used.inputTokens,
    output: used.outputTokens,
    cacheRead: used.cacheReadInputTokens,
    cacheWrite: used.cacheCreationInputTokens,
  }));

/** A hook's callback, whose `input` describes the tool call; or a question about a tool, whose `input` is the tool's own. */
const request = z.object({
  subtype: text,
  callback_id: text,
  tool_name: text,
  input: z
    .looseObject({ tool_name: text, tool_input: fields.optional().catch(undefined), cwd: text })
    .optional()
    .catch(undefined),
  decision_reason_type: text,
  matched_ask_rule: z.unknown().optional(),
  classifier_approvable: z.boolean().optional().catch(undefined),
});

const claudeEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('assistant'), message, error: text }),
  z.object({ type: z.literal('user'), message }),
  z.object({
    type: z.literal('system'),
    subtype: text,
    apiKeySource: text,
    model: text,
    error: text,
    error_status: number,
    attempt: number,
    retry_delay_ms: number,
    tool_name: text,
    tool_use_id: text,
  }),
  z.object({ type: z.literal('stream_event'), event: z.object({ type: z.string() }) }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: text, resetsAt: number, rateLimitType: text, errorCode: text }),
  }),
  z.object({
    type: z.literal('result'),
    is_error: z.boolean().catch(true),
    terminal_reason: text,
    api_error_status: number,
    startup_failure_reason: text,
    result: text,
    errors: z.array(z.string()).catch([]),
    total_cost_usd: number,
    modelUsage: z.record(z.string(), tokens).catch({}),
    permission_denials: z.array(z.object({ tool_name: z.string(), tool_use_id: text })).catch([]),
  }),
  z.object({ type: z.literal('control_request'), request_id: z.string(), request }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({
      request_id: text,
      response: z
        .object({
          session: z.object({ total_cost_usd: z.number() }).optional(),
          sources: z.array(z.object({ source: text, settings: settingsSchema })).optional(),
        })
        .optional()
        .catch(undefined),
    }),
  }),
]);

export type ClaudeEvent = z.infer<typeof claudeEventSchema>;
export type ClaudeEventOf<Type extends ClaudeEvent['type']> = Extract<ClaudeEvent, { type: Type }>;

/** Undefined for a line that is not an event that cplat reads. */
export function parseClaudeEvent(line: string): ClaudeEvent | undefined {
  // One arrives for every few tokens. They show that the stream is alive, and hold nothing else of use.
  if (line.startsWith('{"type":"stream_event","event":{"type":"content_block')) return undefined;
  return claudeEventSchema.safeParse(parseJson(line)).data;
}

/** `Bash npm test`, `Edit src/a.ts`. */
export function describeToolCall({ name = 'tool', input = {} }: z.infer<typeof block>): string {
  const subject = input.command ?? input.file_path ?? input.pattern ?? input.url ?? input.skill;
  return `${name} ${typeof subject === 'string' ? subject : JSON.stringify(input)}`;
}
