import { EXIT, Refusal } from '../../host/errors.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { diffstatOf } from '../../proof/report/change.ts';
import type { Report } from '../../proof/report/report.ts';
import { Branch } from '../../supervisor/branch/branch.ts';
import { reportOf } from '../../supervisor/report/report.ts';
import { everyStanding } from '../../supervisor/state/every-run.ts';
import type { History } from '../../supervisor/state/history.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { isFinished, standingOf, statusOf } from '../../supervisor/state/status.ts';
import { type ReportOptions, reportFor, showReport } from '../report-output.ts';
import { openStore } from '../store.ts';

const DAY_MS = 86_400_000;

export async function reportOfRun(store: RunStore, history: History, secrets: Secrets): Promise<Report> {
  await using branch = new Branch(store.repository.root, history.started.branch);
  return await reportOf(history, branch, secrets, store.dirOf(history.id));
}

async function reviewOf(store: RunStore, history: History, secrets: Secrets) {
  const status = statusOf(store, standingOf(history));
  const report = await reportOfRun(store, history, secrets);
  report.standing = status.state === 'waiting' && !status.detail ? 'waiting for approval' : status.state;
  const diffstat = report.change ? diffstatOf(report.change) : { files: 0, insertions: 0, deletions: 0 };
  return { report, json: { ...status, proof: report.proof ?? null, review: report.run?.review ?? null, diffstat } };
}

/** Those that are unfinished, or that ended in the last day, in the order that they were taken up. */
function recentRuns(store: RunStore): History[] {
  const since = new Date(Date.now() - DAY_MS).toISOString();
  const endedLately = new Set<string>();
  for (const { at, run, type } of store.ledger.readBackward()) {
    if (at < since) break;
    if (type === 'run.ended') endedLately.add(run);
  }
  return everyStanding(store)
    .filter(({ status }) => !isFinished(status.state) || endedLately.has(status.run))
    .flatMap(({ status }) => store.load(status.run) ?? [])
    .reverse();
}

async function reviewAll(store: RunStore, secrets: Secrets, options: ReportOptions): Promise<void> {
  const reviews = await Array.fromAsync(recentRuns(store), (history) => reviewOf(store, history, secrets));
  const summary = reviews.map(({ report, json: { run, state, next } }) => {
    const toType = state === 'waiting' ? `cplat review ${run}` : next;
    return reportFor(process.stdout, report, { brief: true }) + (toType ? `\nNext: ${toType}` : '');
  });
  await showReport(
    store.repository.root,
    reviews.map(({ report }) => report),
    reviews.map(({ json }) => json),
    {
      ...options,
      text:
        summary.join('\n\n') ||
        'No run is unfinished, and none ended in the last day.\nFor older ones: cplat status --all',
    },
  );
}

export async function review(name: string | undefined, options: ReportOptions & { all?: boolean }): Promise<number> {
  if (options.all && name !== undefined) throw new Refusal(`Name a run or give --all, not both: cplat review ${name}`);
  const secrets = new Secrets();
  const store = openStore(secrets);
  if (options.all) {
    await reviewAll(store, secrets, options);
    return EXIT.done;
  }
  const { report, json } = await reviewOf(store, store.find(name), secrets);
  const deny = json.state === 'waiting' ? `\n  or: cplat deny ${json.run} [--reason "<what to change>"]` : '';
  const text = reportFor(process.stdout, report) + (json.next ? `\n\nNext: ${json.next}${deny}` : '');
  await showReport(store.repository.root, report, json, { ...options, text });
  return EXIT.done;
}
