import type { Reply, Tokens } from '../model/broker.ts';

interface Failure {
  exitCode: number | null;
  error: string;
  /** The limit that it went past. */
  breach?: string;
  /** Any other failure of a tool call is the model's to deal with. */
  endsJob?: true;
}

/** How a step or a tool call ended. */
export type Outcome = ({ exitCode: 0; output: unknown } | Failure) & {
  stderr?: string;
  tokens?: Tokens;
  usedNoHost?: true;
};

/** A model's last reply. */
export function answerIn({ content, stopReason, maxTokens, tokens }: Reply): Outcome {
  if (stopReason === 'end_turn') {
    const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
    return { exitCode: 0, output: { text }, tokens };
  }
  const error =
    stopReason === 'max_tokens'
      ? `the answer was cut off at ${maxTokens} tokens; raise maxTokens`
      : `the model did not finish its answer (${stopReason})`;
  return { exitCode: 1, error, tokens };
}
