// The mutation step beside StrykerJS, on the same changed lines.

import type { Proof } from '../../src/proof/proof.ts';
import { type Argv, writeFiles } from '../../test/support/machine.ts';
import { figure, table, targets } from '../report.ts';
import type { Commit } from './commits.ts';
import type { Stage } from './stage.ts';

type Timing = { wall: number; cpu: number; mutants: number };

/** cplat's time is that of a whole proof less that of one without mutants. Stryker's includes its first, plain run. */
export function besideStryker(stage: Stage, commit: Commit, prove: Argv, stryker: string, setup: string): Timing[] {
  const timed = (mutants: number | undefined): Timing => {
    stage.lay(commit.id, {}, { mutants });
    const { stdout, wall, cpu } = stage.run(prove);
    return { wall, cpu, mutants: (JSON.parse(stdout) as Proof).mutants.length };
  };
  const [without, whole] = [timed(0), timed(undefined)];

  const mutate = commit.files.flatMap(({ path, added, isTest }) =>
    [...added]
      .filter((line) => !isTest(line) && !added.has(line - 1))
      .map((first) => `${path}:${first}-${[...added].find((line) => line >= first && !added.has(line + 1))}`),
  );
  writeFiles(stage.clone, {
    'stryker.config.json': JSON.stringify({ testRunner: 'vitest', mutate, reporters: ['clear-text'] }),
  });
  stage.run(['sh', '-c', setup]);
  const { status, stdout, stderr, wall, cpu } = stage.run([stryker, 'run']);
  const mutants = Number(/with (\d+) mutant/.exec(stdout)?.[1]);
  if (status !== 0) console.error(`Stryker failed on ${commit.id}:\n${(stdout + stderr).slice(-600)}`);
  const ours = { wall: whole.wall - without.wall, cpu: whole.cpu - without.cpu, mutants: whole.mutants };
  return status === 0 && mutants > 0 && ours.mutants > 0 ? [ours, { wall, cpu, mutants }] : [];
}

export function showTimings(pairs: Timing[][]) {
  const sum = (side: number, key: keyof Timing) => pairs.reduce((total, pair) => total + (pair[side]?.[key] ?? 0), 0);
  table(
    [`${pairs.filter((pair) => pair.length > 0).length} commits`, 'Mutants', 'Wall, s', 'CPU, s'],
    ['cplat', 'StrykerJS'].map((name, side) => [
      name,
      sum(side, 'mutants'),
      figure(sum(side, 'wall'), 1),
      figure(sum(side, 'cpu'), 1),
    ]),
  );
  targets([
    ['Wall time, to StrykerJS', sum(0, 'wall') / sum(1, 'wall'), 0.5, '×'],
    ['CPU time, to StrykerJS', sum(0, 'cpu') / sum(1, 'cpu'), 0.5, '×'],
  ]);
}
