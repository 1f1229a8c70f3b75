// The crash campaign on the queue: three detached runs, the last of which builds on the second. A kill falls on the
// queue's supervisor or on the run at work, and `cplat resume --detach` follows each.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Argv } from '../../test/support/machine.ts';
import { bash } from '../../test/support/model.ts';
import { idOf, night } from '../../test/support/night.ts';
import { kill, processesOf, survivors, until } from '../../test/support/processes.ts';
import { openRig, type Rig } from '../../test/support/rig.ts';
import { linesOf } from './audit.ts';
import { type Blow, entriesOf, killEverything, phaseOf, type Round } from './blows.ts';
import { NOTES_SETTING, notesOf } from './scenarios.ts';

const RUNS = [1, 2, 3].map(idOf);
const NIGHT_MS = 600_000;

const lockHolders = (rig: Rig, name: string) =>
  rig
    .sh(`find .git/cplat -maxdepth 3 -name '${name}.*.lock' -exec cat {} + 2>/dev/null || true`)
    .split('\n')
    .map(Number)
    .filter((pid) => processesOf(rig).some((found) => found.pid === pid));

/** Whether there was still something to kill. */
async function strike(rig: Rig, { entries, delayMs, soon, everything, signal = 'SIGKILL' }: Blow) {
  const before = entriesOf(rig);
  const over = () => rig.ledger().at(-1)?.type === 'queue.ended';
  // Three runs take three times the entries of one.
  await until(() => over() || entriesOf(rig) >= before + 2 * entries, { everyMs: 3 });
  await sleep(delayMs);
  const [supervisor] = lockHolders(rig, 'queue');
  if (!supervisor) return false;
  if (everything) killEverything(rig);
  else kill(soon ? supervisor : (lockHolders(rig, 'supervisor')[0] ?? supervisor), signal);
  await until(() => lockHolders(rig, 'queue').length === 0);
  return true;
}

function audit(rig: Rig, tree: string | undefined): string[] {
  const ledger = rig.ledger();
  const landed = ledger.filter(({ type, landed }) => type === 'checkpoint' && landed).map(({ run }) => run);
  const moves = rig.sh('git reflog show --format=%gs main').match(/^(?!commit)./gm)?.length;
  const onBase = new Set(rig.sh('git rev-list main').split('\n'));
  const finished = new Set<string>();
  const repeated = ledger.filter(({ run, type, unit }) => {
    if (type === 'checkpoint') finished.add(`${run} ${unit}`);
    return type === 'session.started' && finished.has(`${run} ${unit}`);
  });
  return [
    tree && rig.sh('git rev-parse "main^{tree}"') !== tree && 'another tree landed',
    `${landed}` !== `${RUNS}` && `these landed, in this order: ${landed.join(', ')}`,
    moves !== RUNS.length && `the base moved ${moves} times`,
    ...linesOf(join(notesOf(rig), 'commits')).map((id) => !onBase.has(id) && `commit ${id} is lost`),
    ...repeated.map(({ run, unit }) => `${unit} of ${run} got a session that it did not need`),
    rig.ledger('session.started').length !== rig.ledger('session.ended').length && 'a session was never closed',
    rig.sh('git status --porcelain; ls .git/worktrees 2>/dev/null || true') !== '' && 'something was left behind',
  ].flatMap((problem) => problem || []);
}

export async function playQueueRound(cplat: Argv, blows: Blow[], expectedTree?: string): Promise<Round> {
  const { files, script } = night(RUNS.length, NOTES_SETTING);
  const rig: Rig = await openRig({
    files,
    cplat,
    agent: (step) => (step.turn ? undefined : bash(`${script(step)}git rev-parse HEAD >> ${notesOf(rig)}/commits`)),
  });
  mkdirSync(notesOf(rig));
  const round: Round = { phases: [], quietMs: [], problems: [] };
  const type = async (...args: string[]) => {
    const { code, out } = await rig.cplat(...args);
    if (code !== 0) round.problems.push(`cplat ${args.join(' ')}: ${out}`);
    return out;
  };
  await type('headless', 'ship', '1', '2', '--yes', '--detach');
  await type('ship', '3', '--after', '2', '--yes', '--detach');
  for (const next of blows) {
    if (round.problems.length > 0 || !(await strike(rig, next))) break;
    const diedAt = performance.now();
    round.phases.push(phaseOf(rig));
    if (next.awaitQuiet) {
      round.problems.push(...(await survivors(rig)).map((left) => `${left} outlived the queue`));
      round.quietMs.push(performance.now() - diedAt);
    }
    await type('resume', '--detach');
  }
  round.problems.push(...(await survivors(rig, NIGHT_MS)).map((left) => `${left} outlived the queue`));
  if ((await type('queue', '--json')).trim() !== '[]') round.problems.push('runs are left in the queue');
  round.problems.push(...audit(rig, expectedTree));
  round.tree = rig.sh('git rev-parse "main^{tree}"');
  if (round.problems.length > 0) round.problems.push(`the repository is kept in ${rig.repo}`);
  await rig.close({ keep: round.problems.length > 0 });
  return round;
}
