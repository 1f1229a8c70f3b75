// The benchmarks that also run on their own, as sections of this one.
import { cplatCommand } from '../../test/support/machine.ts';
import { chaos } from '../chaos.ts';
import { measureMemory } from '../memory.ts';
import { benchPipeline } from '../pipeline.ts';
import { benchPlayer } from '../player.ts';
import { figure, heading, table, targets } from '../report.ts';

export function pipeline({ rounds = 20, files = 100_000 }: { rounds?: number; files?: number }) {
  heading('`runPipeline`, with an agent and gates that do nothing');
  const { small, large } = benchPipeline({ runs: rounds, files });
  table(
    ['Files', 'Rounds', 'First call, ms', 'Median, ms', '`git worktree add`, ms', 'Repo map, bytes'],
    (large ? [small, large] : [small]).map((row) => [
      row.files,
      row.runs,
      row.firstCallMs,
      row.pipelineMs,
      row.worktreeAddMs,
      row.mapBytes,
    ]),
  );
  targets([[`On ${figure(files)} files, to \`git worktree add\``, large?.ratio ?? NaN, 1.5, '×']]);
}

export async function player({ rounds = 10, jobs }: { rounds?: number; jobs: number }) {
  heading('The player');
  const { chains, drain } = await benchPlayer({ runs: rounds, jobs });
  table(
    ['Steps', 'Own block, ms', 'Built-in block, ms', 'wireit, ms'],
    chains.map((row) => [row.steps, row.ownBlockMs, row.builtInMs, row.wireitMs]),
  );
  if (!drain) return;
  table(
    ['Jobs', 'Players', 'Killed', 'Delivered again', 'Seconds'],
    [[drain.jobs, drain.players, drain.killed, drain.redelivered, figure(drain.seconds, 1)]],
  );
  targets([['Jobs lost', drain.lost, 0]]);
}

export async function memory({ flood }: { flood: number }) {
  heading(`The binary's memory, while a gate prints ${figure(flood)} MB or a session a fifth of that`);
  const peaks = await measureMemory({
    cplat: cplatCommand('dist/cplat'),
    gateMb: flood,
    sessionMb: Math.ceil(flood / 5),
  });
  table(['Flood', 'Peak, MB'], Object.entries(peaks));
  targets([
    [
      'The highest peak, to that of a quiet run (a quarter is noise)',
      Math.max(...Object.values(peaks)) / (peaks.quiet ?? NaN),
      1.25,
      '×',
    ],
  ]);
}

export async function kills({ kills, seed }: { kills: number; seed: number }) {
  heading('The supervisor killed at random moments');
  const report = await chaos({ cplat: cplatCommand('dist/cplat'), kills, seed });
  table(['Seed', 'Runs', 'Kills'], [[seed, report.rounds, report.kills]]);
  targets([['Runs that fail the audit', report.failedRounds, 0]]);
}
