import type { Command } from 'commander';
import { Refusal } from '../../host/errors.ts';
import { Interrupted } from '../../host/process/signals.ts';
import type { RunCommand } from '../../ledger/run-events.ts';
import type { Queued } from '../../supervisor/queue/enqueue.ts';
import { leave } from '../../supervisor/queue/queue.ts';
import type { Idle } from '../../supervisor/start/launch.ts';
import { readRequest } from '../../supervisor/start/request.ts';
import { detach, queueSpec } from '../queue/add.ts';
import { exitCodeOfAll, reportRefusal, SIGNALLED, turn } from '../queue/work.ts';
import { openStore } from '../store.ts';
import type { RunFlags } from './flags.ts';
import { runInTerminal } from './in-terminal.ts';
import { resolveIssue } from './issue.ts';
import { runSpec } from './ship.ts';

/** `ship`, or the one-string form: `/component:ship 007 --yes`. */
function readInvocation(text: string, commander: Command): { command: RunCommand; specs: string[] } {
  const [, command, spec = '', options = ''] =
    /^\/?(?:component:)?(ship|build)(?:\s+(.*?))??(?:\s+(--.*))?$/s.exec(text.trim()) ?? [];
  const { unknown, operands } = commander.parseOptions(options.split(/\s+/).filter(Boolean));
  if (!command || unknown.length > 0) {
    throw new Refusal(
      `headless cannot read "${unknown[0] ?? text}".\nType: cplat headless ship <spec>..., or cplat headless build <spec>...`,
    );
  }
  const specs = /^[\d\s]+$/.test(spec) ? spec.split(/\s+/) : [spec.replace(/^(["'])(.*)\1$/s, '$2')];
  return { command: command as RunCommand, specs: [...specs, ...operands].filter(Boolean) };
}

export async function headless(invocation: string, more: string[], _: RunFlags, commander: Command): Promise<number> {
  const { command, specs: first } = readInvocation(invocation, commander);
  const specs = [...first, ...more];
  const flags: RunFlags = { ...commander.opts(), headless: true };
  if (specs.length === 0) throw new Refusal(`Name a spec: cplat headless ${command} <spec>...`);
  if (specs.length === 1) return runSpec(command, specs[0] as string, flags);

  // A typo in the last name should show now, and not in the morning.
  const store = openStore();
  for (const [index, spec] of specs.entries()) specs[index] = await resolveIssue(store, spec, flags);
  flags.after &&= store.resolve(flags.after);
  const requests = await Array.fromAsync(specs, (spec) => readRequest(store, spec, process.cwd()));
  if (flags.dryRun) return exitCodeOfAll(await Array.fromAsync(specs, (spec) => runSpec(command, spec, flags)));

  // All go into the queue first, so that `cplat resume` knows of those whose turn never came.
  const codes: number[] = [];
  const entries: (Queued | Idle)[] = [];
  for (const request of requests) {
    try {
      entries.push(await queueSpec(command, request, flags));
    } catch (error) {
      if (error instanceof Interrupted) return error.exitCode;
      codes.push(reportRefusal(request.argument, error));
    }
  }
  if (flags.detach) return exitCodeOfAll([...codes, ...(entries.length > 0 ? [await detach(entries, flags)] : [])]);

  let earlierRuns = 0;
  for (const entry of entries) {
    if ('idle' in entry) {
      codes.push(await runInTerminal(flags, async () => entry));
      continue;
    }
    const run = entry.queued;
    const before = store.ledger.end();
    const code = await turn(run, { ...flags, earlierRuns, quiet: false }).catch((error: unknown) =>
      reportRefusal(run, error),
    );
    if (code > SIGNALLED) return code;
    codes.push(code);
    const [recorded] = store.ledger.read({ run, typePrefix: 'session.' }, before);
    if (recorded) earlierRuns += store.load(run)?.sessionsThisCall ?? 0;
    leave(store, run);
  }
  return exitCodeOfAll(codes);
}
