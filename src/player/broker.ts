import Anthropic from '@anthropic-ai/sdk';
import type { Route } from './policy.ts';

const DEFAULT_MODEL = 'claude-sonnet-5-6';
const DEFAULT_MAX_TOKENS = 16_000;
const RETRIES = 4;

export interface ModelRequest {
  prompt: string;
  system?: string;
  model?: string;
  maxTokens?: number;
}

/** Text in, text out, and no tools. The key never leaves the player's own process. */
export async function callModel(
  request: ModelRequest,
  route: Route,
  apiKey: string | undefined,
  signal: AbortSignal,
): Promise<{ text: string }> {
  const { prompt, system, model = route.models?.[0] ?? DEFAULT_MODEL, maxTokens = DEFAULT_MAX_TOKENS } = request;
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
  const message = await client.messages
    .stream({ model, max_tokens: maxTokens, system, messages: [{ role: 'user', content: prompt }] }, { signal })
    .finalMessage();
  if (message.stop_reason === 'max_tokens')
    throw new Error(`the answer was cut off at ${maxTokens} tokens; raise maxTokens`);
  if (message.stop_reason !== 'end_turn')
    throw new Error(`the model did not finish its answer (${message.stop_reason})`);
  return { text: message.content.map((block) => (block.type === 'text' ? block.text : '')).join('') };
}
