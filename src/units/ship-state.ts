import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../host/errors.ts';
import { listFolder, parseJson, readText } from '../host/files/files.ts';
import type { GitDirs } from '../host/git/dirs.ts';
import type { Plan } from './plan/plan.ts';
import { taskUnit } from './unit.ts';

const shipStateSchema = z.object({
  spec: z.union([z.string(), z.number().transform(String)]),
  branch: z.string().optional(),
  phase: z.enum(['plan', 'build', 'pr', 'land', 'deploy', 'done']),
  escalated: z.unknown().optional(),
});

/** What version 5.5 kept of a run, in `<git dir>/cplat-ship.json`. */
export type ShipState = z.infer<typeof shipStateSchema>;

export function shipStatePath(gitDir: string): string {
  return join(gitDir, 'cplat-ship.json');
}

/** The 5.5 runs that are still in flight, in any checkout of the repository; this checkout's first. */
export function shipStatesInFlight({ gitDir, commonDir }: GitDirs): ShipState[] {
  const linked = listFolder(join(commonDir, 'worktrees'));
  const gitDirs = new Set([gitDir, commonDir, ...linked.map((name) => join(commonDir, 'worktrees', name))]);
  return [...gitDirs].flatMap((dir) => {
    const path = shipStatePath(dir);
    const text = readText(path);
    if (text === undefined) return [];
    const { data } = shipStateSchema.safeParse(parseJson(text));
    if (!data)
      throw new Refusal(`${path}:1: this 5.5 ship state has no readable \`spec\` and \`phase\`.\nMend or delete it.`);
    return data.phase === 'done' || data.escalated ? [] : [data];
  });
}

/** The units that were complete before cplat first saw the run. */
export function deriveUnits(
  plan: Plan | undefined,
  phase: ShipState['phase'] | undefined,
  hasBranch: boolean,
): string[] {
  if (!plan || phase === 'plan') return [];
  // Without the branch, the only work that there is is what has reached the base.
  const built = phase !== undefined && phase !== 'build' && (hasBranch || plan.tasks.every(({ done }) => done));
  const tasks = plan.tasks.filter(({ done }) => done || built).map(({ id }) => taskUnit(id));
  return [
    ...(phase ? ['plan'] : []),
    ...(tasks.length > 0 ? ['red-tests', ...tasks] : []),
    ...(built ? ['verification'] : []),
  ];
}
