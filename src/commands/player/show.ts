import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from '../../host/errors.ts';
import { indent } from '../../host/text/text.ts';
import { type LedgerEntry, parseEntry } from '../../ledger/entry.ts';
import { callsOf, hashesOf, type Job, manifestOf, type StepResult } from '../../player/job.ts';
import type { Jobs } from '../../player/queue/jobs.ts';
import { entryText } from '../inspecting/entry-text.ts';
import { print, printJson, warn } from '../output.ts';
import { paintFor } from '../style.ts';
import { type Options, openJobs, openLedger } from './options.ts';
import { exitCodeOf, jobText, reportJob, sameQueue, tokensText, warnOf } from './report.ts';

const LOOK_AGAIN_MS = 200;

/** Tells where the job is until it ends or waits for a person, and resolves to its exit code. */
export async function follow(id: string, jobs: Jobs, options: Options): Promise<number> {
  for (let said = ''; ; await sleep(LOOK_AGAIN_MS)) {
    const job = await jobs.view(id);
    const { status, running, error } = job;
    if (status !== 'queued' && status !== 'running') {
      reportJob(job, options);
      return exitCodeOf(job);
    }
    const queued = `is queued, for a worker or for: cplat player${sameQueue(options)}${error ? `\n${error}` : ''}`;
    const news = status === 'queued' ? queued : running && `runs step ${running.step} on ${running.worker}`;
    if (!news || news === said) continue;
    said = news;
    warn(`Job ${id} ${news}`);
  }
}

async function trailOf({ id }: Job, { queue }: Jobs): Promise<LedgerEntry[]> {
  const trail = (await queue.readLog(id)).flatMap((line) => parseEntry(line, `The trail of job ${id}`) ?? []);
  // Records of version 0.1 have no trail in the queue.
  return trail.length > 0 ? trail : [...openLedger().read({ run: id })];
}

/** The manifest, with all that is known of each step. */
function detailsOf(job: Job, audit: LedgerEntry[]): object {
  const detailed = (result: StepResult): object => {
    const { id, worker, stderr, tokens } = result;
    const calls = callsOf(job, id);
    return { ...hashesOf(result), worker, stderr, tokens, calls: calls.length > 0 ? calls.map(detailed) : undefined };
  };
  const running = job.running && {
    ...job.running,
    calls: callsOf(job, job.running.step.split('.')[0] ?? '').map(detailed),
  };
  return { ...manifestOf(job), steps: job.steps.map(detailed), running, tokens: tokensIn(audit), audit };
}

/** From the trail, which also has what earlier deliveries paid. An agent step's own total repeats its turns. */
function tokensIn(audit: LedgerEntry[]): StepResult['tokens'] {
  const paid = audit.flatMap(({ tokens, block }) =>
    tokens && block !== 'agent' ? [tokens as Record<string, number>] : [],
  );
  const sum = (side: string): number => paid.reduce((total, tokens) => total + (tokens[side] ?? 0), 0);
  return paid.length > 0 ? { input: sum('input'), output: sum('output') } : undefined;
}

function trailText(audit: LedgerEntry[]): string {
  const paint = paintFor(process.stdout);
  // Of the heartbeats in a row, the last says all.
  const told = audit.filter(({ type }, index) => type !== 'job.heartbeat' || audit[index + 1]?.type !== type);
  const lines = told.map(({ worker, ...entry }, index) =>
    entryText(worker === told[index - 1]?.worker ? entry : { ...entry, worker }, paint, { withRun: false }),
  );
  return `Audit trail:\n${indent(lines.join('\n'))}`;
}

export async function show(id: string, options: Options & { wait?: boolean }): Promise<number> {
  await using jobs = await openJobs(options);
  if (options.wait) return await follow(id, jobs, options);
  const job = await jobs.view(id);
  const audit = await trailOf(job, jobs);
  const tokens = tokensIn(audit);
  if (options.json) printJson(detailsOf(job, audit));
  else {
    const spent = tokens ? [`The model took ${tokensText(tokens)}.`] : [];
    print([jobText(job, { inDetail: true }), ...spent, ...(audit.length > 0 ? [trailText(audit)] : [])].join('\n\n'));
  }
  warnOf(job, options);
  return EXIT.done;
}
