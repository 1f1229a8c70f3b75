// The loop of an agent step. It runs in the player, which holds the key; only the tool calls run in sandboxes.
import type Anthropic from '@anthropic-ai/sdk';
import { plural } from '../../host/text/text.ts';
import type { Audit } from '../audit.ts';
import type { JsonObject, Scope } from '../definition/format.ts';
import { asText } from '../definition/references.ts';
import { isWrite, type Step } from '../definition/step.ts';
import { hashOf } from '../hash.ts';
import type { Invoker } from '../steps/invoker.ts';
import { answerIn, type Outcome } from '../steps/outcome.ts';
import { changedSince, type StepRecorder } from '../steps/recorder.ts';
import type { Reply, Tokens } from './broker.ts';
import { callOf, describeTool, toolUsesIn } from './tools.ts';

const MOST_TOKENS_A_TURN = 16_000;
/** Of a longer result, the model sees the start and the end. */
const LONGEST_RESULT = 30_000;

interface Setting {
  scope: Scope;
  invoker: Invoker;
  recorder: StepRecorder;
  audit: Audit;
}

type Request = { prompt: unknown; system?: unknown; model?: string; maxTurns: number; maxTokens: number };
type Said = Anthropic.TextBlockParam | Anthropic.ToolResultBlockParam;

function toolResult({ id }: Anthropic.ToolUseBlock, outcome: Outcome): Said {
  const text = 'error' in outcome ? outcome.error : JSON.stringify(outcome.output);
  const [over, half] = [text.length - LONGEST_RESULT, LONGEST_RESULT / 2];
  const content = over > 0 ? `${text.slice(0, half)}\n[${over} characters left out]\n${text.slice(-half)}` : text;
  return {
    type: 'tool_result',
    tool_use_id: id,
    content: content.toWellFormed(),
    ...('error' in outcome && { is_error: true }),
  };
}

/** Marks the end of the conversation, so that the next turn reads all of it from the cache. */
function cached(said: Said[]): Said[] {
  return said.map((part) => (part === said.at(-1) ? { ...part, cache_control: { type: 'ephemeral' } } : part));
}

/**
 * A recorded reply is used again for as long as it answers what the model is told now, so a second delivery or a replay
 * pays for no turn twice. A `finished` agent has only those.
 */
export async function converse(agent: Step, input: JsonObject, setting: Setting, finished: boolean): Promise<Outcome> {
  const { scope, invoker, recorder, audit } = setting;
  const { prompt, model, maxTurns, maxTokens, ...rest } = input as Request;
  const system = rest.system === undefined ? undefined : asText(rest.system);
  const replies = recorder.repliesOf(agent);
  const messages: Anthropic.MessageParam[] = [];
  const tokens: Tokens = { input: 0, output: 0 };
  const left = (): number => maxTokens - tokens.input - tokens.output;
  const failure = (error: string): Outcome => ({ exitCode: 1, error, tokens });
  let said: Said[] = [{ type: 'text', text: asText(prompt) }];
  let [calls, hasWritten] = [0, false];

  const atLimit = (limit: string, key: string): Outcome => {
    // A retry then starts afresh, unless that would write something twice.
    if (!hasWritten) replies.length = 0;
    const error = `it reached its limit of ${limit} without an answer. Raise ${key}, or ask for less`;
    return { exitCode: 1, error, tokens, breach: `reached its limit of ${limit}` };
  };

  async function replyTo(turn: number): Promise<Reply | string> {
    const answers = hashOf([system, model, said]);
    if (replies[turn]?.answers === answers) return replies[turn];
    if (finished || !recorder.forgetCallsAfter(agent, calls))
      return changedSince(recorder.changed, 'what the model is told has changed. It acted');
    replies.length = turn;
    const reply = await invoker.askModel({
      ...{ system, model, tools: agent.tools.map(describeTool), maxTokens: Math.min(MOST_TOKENS_A_TURN, left()) },
      messages: [...messages, { role: 'user', content: cached(said) }],
    });
    if (typeof reply === 'string') return reply;
    audit('agent.turn', { step: agent.id, turn: turn + 1, tokens: reply.tokens });
    if (reply.stopReason === 'end_turn' || toolUsesIn(reply).length > 0) replies.push({ ...reply, answers });
    await recorder.save();
    return reply;
  }

  for (let turn = 0; ; turn++) {
    const reply = await replyTo(turn);
    if (typeof reply === 'string') return failure(reply);
    tokens.input += reply.tokens.input;
    tokens.output += reply.tokens.output;
    const uses = toolUsesIn(reply);
    if (reply.stopReason !== 'end_turn' && left() <= 0) return atLimit(plural(maxTokens, 'token'), 'maxTokens');
    if (reply.stopReason === 'max_tokens') return failure(`one reply was cut off at ${reply.maxTokens} tokens`);
    if (uses.length === 0) return { ...answerIn(reply), tokens };
    if (turn + 1 >= maxTurns) return atLimit(plural(maxTurns, 'turn'), 'maxTurns');

    // The API sends empty text, and does not take it back.
    const content = reply.content.filter((block) => block.type !== 'text' || block.text.trim());
    messages.push(
      { role: 'user', content: said },
      { role: 'assistant', content: content as Anthropic.ContentBlockParam[] },
    );
    said = [];
    for (const use of uses) {
      const { step, refusal } = callOf(agent, ++calls, use, scope);
      const outcome = await recorder.play(step, step.with, async (given) =>
        refusal ? { exitCode: null, error: refusal } : invoker.invoke(step, given),
      );
      if ('error' in outcome && outcome.endsJob) return failure(`its call ${step.id}: ${outcome.error}`);
      if (recorder.isOver) return failure('it was stopped');
      hasWritten ||= isWrite(step);
      said.push(toolResult(use, outcome));
    }
  }
}
