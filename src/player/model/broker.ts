import Anthropic from '@anthropic-ai/sdk';
import type { Route } from '../policy.ts';

const DEFAULT_MODEL = 'claude-sonnet-5-6';
const DEFAULT_MAX_TOKENS = 16_000;
const RETRIES = 4;

export interface ModelRequest {
  messages: Anthropic.MessageParam[];
  tools?: Anthropic.Tool[];
  system?: string;
  model?: string;
  maxTokens?: number;
}

export interface Tokens {
  input: number;
  output: number;
}

export interface Reply {
  content: Anthropic.ContentBlock[];
  stopReason: Anthropic.StopReason | null;
  /** The most that the answer could have had. */
  maxTokens: number;
  tokens: Tokens;
}

/** One request and its answer. The key never leaves the player's own process. */
export async function callModel(
  { messages, tools, system, ...request }: ModelRequest,
  route: Route,
  apiKey: string | undefined,
  signal: AbortSignal,
): Promise<Reply> {
  const { model = route.models?.[0] ?? DEFAULT_MODEL, maxTokens = DEFAULT_MAX_TOKENS } = request;
  // The SDK adds these to every request, but they are meant for the default address and may hold its secrets.
  const inherited = (route.url && process.env.ANTHROPIC_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm)) || [];
  const defaultHeaders = Object.fromEntries(inherited.map((name) => [name.trim(), undefined]));
  const client = new Anthropic({
    defaultHeaders,
    apiKey,
    authToken: null,
    baseURL: route.url,
    maxRetries: RETRIES,
    logLevel: 'off',
  });
  // Streamed, because the SDK refuses a plain request that might take over ten minutes.
  const { content, stop_reason, usage } = await client.messages
    .stream({ model, max_tokens: maxTokens, system, messages, tools }, { signal })
    .finalMessage();
  const input =
    (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
  return { content, stopReason: stop_reason, maxTokens, tokens: { input, output: usage.output_tokens ?? 0 } };
}
