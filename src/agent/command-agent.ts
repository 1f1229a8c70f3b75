import { StringDecoder } from 'node:string_decoder';
import { COPIES_OF_TEXT, countAsGarbage } from '../host/process/garbage.ts';
import { startJob } from '../host/process/job.ts';
import { Tail } from '../host/process/tail.ts';
import type { Ending } from '../ledger/run-events.ts';
import { type AgentOutcome, type AgentRequest, LAST_WORDS_CHARS, sessionEnv } from './agent.ts';
import { watchDeadlines } from './deadlines.ts';

/** How long it gets to exit by itself once `cplat done` has passed. */
const EXIT_GRACE_MS = 2000;
const LONGEST_LINE = 64 * 1024;

/** Any CLI that takes its prompt on stdin. It has no hooks and reports no spend; the checkpoints need neither. */
export async function runCommandAgent(command: string, request: AgentRequest): Promise<AgentOutcome> {
  const { worktree, transcript, model, enclosure: confinement } = request;
  const env = { ...sessionEnv(worktree), CPLAT_MODEL: model, CPLAT_EFFORT: request.effort };
  const pipes = { stdin: true, stdout: true };
  const job = startJob(['/bin/sh', '-c', command], { cwd: worktree.path, env, stdin: 'pipe', pipes, confinement });
  let cutShort: Ending | undefined;
  const cut = (ending: Ending): void => {
    cutShort ??= ending;
    void job.end();
  };
  const deadlines = watchDeadlines(request, cut);
  let lastResort: NodeJS.Timeout | undefined;
  void request.hooks?.accepted.then(() => {
    lastResort = setTimeout(cut, EXIT_GRACE_MS, 'finished').unref();
  });
  const tail = new Tail(4 * LAST_WORDS_CHARS);
  // Whole lines only, so that a secret is never split between two chunks and missed.
  let pending = '';
  const decoder = new StringDecoder();
  job.stderr.on('data', (chunk: Buffer) => {
    deadlines.heard();
    tail.add(chunk);
    countAsGarbage(chunk.length * (transcript.full ? 1 : COPIES_OF_TEXT));
    if (transcript.full) return;
    pending += decoder.write(chunk);
    const end =
      pending.lastIndexOf('\n') + 1 ||
      (pending.length > LONGEST_LINE ? pending.lastIndexOf(' ') + 1 || pending.length : 0);
    const lines = pending.slice(0, end).trimEnd();
    pending = pending.slice(end);
    transcript.add('output', lines);
    if (lines) request.onProgress({ activity: lines.slice(lines.lastIndexOf('\n') + 1) });
  });
  job.stderr.on('end', () => transcript.add('output', pending));
  job.stdin?.end(`${request.prompt}\n\n${request.guidance}\n`);
  const { exitCode } = await job.exit;
  deadlines.clear();
  clearTimeout(lastResort);
  return {
    ending: cutShort ?? (exitCode === 0 ? 'finished' : 'failed'),
    usd: 0,
    message: tail.text().trim() || undefined,
  };
}
