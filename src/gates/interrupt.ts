import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { unlessAborted } from '../host/process/signals.ts';
import { printable } from '../host/text/text.ts';

const VERDICTS = ['allow', 'deny', 'skip', 'quit'] as const;
export type InterruptVerdict = (typeof VERDICTS)[number];

export interface InterruptResult {
  verdict: InterruptVerdict;
  /** False when no person gave the verdict. */
  answered: boolean;
}

export interface InterruptOptions {
  /** The verdict when there is no terminal to ask on; `allow` by default. */
  unattended?: InterruptVerdict;
  /** @internal */
  input?: Readable & { isTTY?: boolean };
  /** Where the question goes; stderr by default. */
  output?: { write(text: string): unknown };
  /** Stops asking, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

const QUESTION = '[a]llow, [d]eny, [s]kip or [q]uit? ';
const SYNONYMS: Record<string, string> = { y: 'allow', yes: 'allow', n: 'deny', no: 'deny' };

function verdictFor(answer: string): InterruptVerdict | undefined {
  const word = answer.trim().toLowerCase();
  return VERDICTS.find((verdict) => verdict === word || verdict[0] === word || verdict === SYNONYMS[word]);
}

/** Settles when every question so far has had its turn. An answer must never count for two of them. */
let terminalFree: Promise<unknown> = Promise.resolve();

/**
 * Shows `summary` and asks until it gets a verdict. An empty answer is never one, and the end of input is `quit`.
 * Calls made at the same time ask one after the other.
 */
export async function humanInterruptGate(summary: string, options: InterruptOptions = {}): Promise<InterruptResult> {
  const { input = process.stdin, unattended = 'allow', signal } = options;
  signal?.throwIfAborted();
  if (!input.isTTY) return { verdict: unattended, answered: false };
  const asking = terminalFree.then(() => ask(summary, input, options));
  terminalFree = asking.catch(() => {});
  return unlessAborted(asking, signal);
}

async function ask(summary: string, input: Readable, options: InterruptOptions): Promise<InterruptResult> {
  const { output = process.stderr, signal } = options;
  signal?.throwIfAborted();
  if (!input.readable) return { verdict: 'quit', answered: false };
  // The terminal stays in its usual mode, so that Ctrl-C is a signal here as everywhere else.
  const answers = createInterface({ input, terminal: false, signal });
  try {
    output.write(`${printable(summary)}\n${QUESTION}`);
    for await (const answer of answers) {
      const verdict = verdictFor(answer);
      if (verdict) return { verdict, answered: true };
      output.write(QUESTION);
    }
  } finally {
    answers.close();
  }
  output.write('\n');
  signal?.throwIfAborted();
  return { verdict: 'quit', answered: false };
}

/** The same question, for a caller to whom everything but `allow` is a no. */
export async function requireApproval(summary: string, options?: InterruptOptions): Promise<boolean> {
  return (await humanInterruptGate(summary, options)).verdict === 'allow';
}
