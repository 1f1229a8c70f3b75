// Kills the supervisor with SIGKILL at random moments, resumes until the run ends, and audits the result.
// The real claude CLI runs; only its model is scripted.
//
//   npm run chaos -- [--kills 500] [--seed 1] [--scenario movedBase] [--bin dist/cplat] [--everything] [--signal SIGINT]
//
// --everything also kills all that the supervisor started, its watchdog included, as stopping a container does.
//
// The seed fixes after which ledger entry each kill falls, and how long after. The scheduler does the rest.

import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as fc from 'fast-check';
import { type Argv, cplatCommand } from '../test/support/machine.ts';
import { survivors, until } from '../test/support/processes.ts';
import { openRig, type Rig, type Running } from '../test/support/rig.ts';
import { audit, OPERATORS_EDIT } from './chaos/audit.ts';
import { type Blow, blow, entriesOf, killEverything, type Manner, phaseOf, type Round } from './chaos/blows.ts';
import { playQueueRound } from './chaos/queue.ts';
import { agentFor, NOTES_SETTING, notesOf, SCENARIOS, type Scenario } from './chaos/scenarios.ts';
import { median } from './report.ts';

/** After this many kills a round is left to finish. */
const MOST_KILLS_A_ROUND = 40;

/** Resolves to the call's result, which shows the signal unless the call ended first. */
async function strike(rig: Rig, running: Running, { entries, delayMs, soon, everything, signal = 'SIGKILL' }: Blow) {
  const hurried = () => soon && ['pre-flight', 'landing'].includes(phaseOf(rig));
  const before = entriesOf(rig);
  const ended = () => running.child.exitCode !== null;
  await until(() => ended() || entriesOf(rig) >= before + (hurried() ? 1 : entries), { everyMs: 3 });
  await Promise.race([sleep(hurried() ? delayMs / 4 : delayMs), running]);
  if (everything && !ended()) {
    running.child.kill('SIGSTOP');
    killEverything(rig);
  }
  running.child.kill(signal);
  return running;
}

async function playRound(cplat: Argv, scenario: Scenario, blows: Blow[], expectedTree?: string) {
  const rig: Rig = await openRig({
    files: { ...scenario.files, 'cplat.yaml': `${scenario.files['cplat.yaml']}${NOTES_SETTING}` },
    cplat,
    agent(step) {
      scenario.meanwhile?.(rig, step);
      return agentFor(scenario, notesOf(rig))(step);
    },
  });
  mkdirSync(notesOf(rig));
  rig.write({ ...OPERATORS_EDIT, ...scenario.uncommitted });
  const round: Round = { phases: [], quietMs: [], problems: [] };
  for (;;) {
    const running = entriesOf(rig) > 0 ? rig.cplat('resume') : rig.cplat('ship', scenario.spec, '--yes');
    const next = blows[round.phases.length];
    const result = await (next ? strike(rig, running, next) : running);
    const killed = next !== undefined && (result.signal !== null || (result.code ?? 0) > 128);
    const diedAt = performance.now();
    if (!killed || next.awaitQuiet)
      round.problems.push(...(await survivors(rig)).map((left) => `${left} outlived cplat`));
    if (!killed) {
      round.problems.push(...(result.code === 0 ? audit(rig, scenario, expectedTree) : [result.out]));
      break;
    }
    if (next.awaitQuiet) round.quietMs.push(performance.now() - diedAt);
    round.phases.push(phaseOf(rig));
  }
  round.tree = rig.sh('git rev-parse "main^{tree}"');
  if (round.problems.length > 0) round.problems.push(`the repository is kept in ${rig.repo}`);
  await rig.close({ keep: round.problems.length > 0 });
  return round;
}

const NAMES = [...Object.keys(SCENARIOS), 'queue'];

interface Campaign extends Manner {
  cplat: Argv;
  kills: number;
  seed: number;
  names?: string[];
  onRound?(name: string, round: Round, soFar: { kills: number }): void;
}

export async function chaos({ cplat, kills, seed, everything, signal, names = NAMES, onRound = () => {} }: Campaign) {
  const report = { seed, rounds: 0, kills: 0, phases: {} as Record<string, number>, failedRounds: 0 };
  const trees: Record<string, string | undefined> = {};
  const quietMs: number[] = [];
  for (; report.kills < kills; report.rounds++) {
    const name = names[report.rounds % names.length] ?? '';
    const scenario = SCENARIOS[name]?.();
    if (!NAMES.includes(name)) throw new Error(`${name} is not one of ${NAMES.join(', ')}.`);
    const play = (blows: Blow[]) =>
      scenario ? playRound(cplat, scenario, blows, trees[name]) : playQueueRound(cplat, blows, trees[name]);
    if (!trees[name]) {
      const { tree, problems } = await play([]);
      if (problems.length > 0) throw new Error(`${name} fails without a kill:\n${problems.join('\n')}`);
      trees[name] = tree;
    }
    const blows = await fc.sample(blow, { seed: seed * 10_007 + report.rounds, numRuns: MOST_KILLS_A_ROUND });
    const round = await play(blows.map((next) => ({ ...next, everything, signal })));
    report.kills += round.phases.length;
    report.failedRounds += Number(round.problems.length > 0);
    for (const phase of round.phases) report.phases[phase] = (report.phases[phase] ?? 0) + 1;
    quietMs.push(...round.quietMs);
    onRound(name, round, report);
  }
  return { ...report, quietMs: { median: Math.round(median(quietMs)), most: Math.round(Math.max(...quietMs)) } };
}

if (import.meta.main) {
  const { values } = parseArgs({
    options: {
      kills: { type: 'string', default: '50' },
      seed: { type: 'string', default: '1' },
      scenario: { type: 'string' },
      bin: { type: 'string' },
      signal: { type: 'string' },
      everything: { type: 'boolean' },
    },
  });
  const report = await chaos({
    cplat: cplatCommand(values.bin),
    kills: Number(values.kills),
    seed: Number(values.seed),
    everything: values.everything,
    signal: values.signal as NodeJS.Signals | undefined,
    names: values.scenario?.split(','),
    onRound: (name, { phases, problems }, { kills }) =>
      console.error(`${name}: ${phases.length} kills (${kills} in all): ${problems.join('\n  ') || 'ok'}`),
  });
  console.log(JSON.stringify(report, null, 2));
  process.exitCode = report.failedRounds > 0 ? 1 : 0;
}
