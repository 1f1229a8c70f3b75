// Kills the supervisor with SIGKILL at random moments, resumes until the run ends, and audits the result.
// The real claude CLI runs; only its model is scripted.
//
//   npm run chaos -- [--kills 500] [--seed 1] [--scenario movedBase] [--bin dist/cplat] [--everything] [--signal SIGINT]
//
// --everything also kills all that the supervisor started, its watchdog included, as stopping a container does.
//
// The seed fixes after which ledger entry each kill falls, and how long after. The scheduler does the rest.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { cplatCommand } from '../test/support/machine.ts';
import { kill, processesOf, survivors, until } from '../test/support/processes.ts';
import { openRig } from '../test/support/rig.ts';
import { audit, OPERATORS_EDIT } from './chaos/audit.ts';
import { agentFor, SCENARIOS } from './chaos/scenarios.ts';

/** After this many kills a round is left to finish. */
const MOST_KILLS_A_ROUND = 40;

const blow = fc.noBias(
  fc.record({
    entries: fc.integer({ min: 0, max: 5 }),
    /** Cubed, since most of the narrow windows lie just after an entry. */
    delayMs: fc.integer({ min: 0, max: 80 }).map((step) => (step / 10) ** 3),
    /** The pre-flight and the landing are over in a moment, and would seldom be hit by chance. */
    soon: fc.integer({ min: 0, max: 3 }).map(Boolean),
    /** Otherwise the next supervisor races the watchdog of the last. */
    awaitQuiet: fc.boolean(),
  }),
);

function entriesOf(rig) {
  const path = join(rig.repo, '.git/cplat/ledger.jsonl');
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').length - 1 : 0;
}

function phaseOf(rig) {
  const entries = entriesOf(rig) > 0 ? rig.ledger() : [];
  const last = (type) => entries.findLastIndex((entry) => entry.type === type);
  if (last('run.ready') < 0) return 'pre-flight';
  if (entries.some(({ type, unit }) => type === 'checkpoint' && unit === 'verification')) return 'landing';
  return last('session.started') > last('session.ended') ? 'session' : 'between sessions';
}

/** Resolves to the call's result, which shows the signal unless the call ended first. */
async function strike(rig, running, { entries, delayMs, soon, everything, signal = 'SIGKILL' }) {
  const hurried = () => soon && ['pre-flight', 'landing'].includes(phaseOf(rig));
  const before = entriesOf(rig);
  const ended = () => running.child.exitCode !== null;
  await until(() => ended() || entriesOf(rig) >= before + (hurried() ? 1 : entries), { everyMs: 3 });
  await Promise.race([sleep(hurried() ? delayMs / 4 : delayMs), running]);
  if (everything && !ended()) {
    // Halted first, so that none of them sees another die and tidies up.
    running.child.kill('SIGSTOP');
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const { pid } of processesOf(rig)) kill(pid, signal);
  }
  running.child.kill(signal);
  return running;
}

async function playRound(cplat, scenario, blows, expectedTree) {
  const agent = agentFor(scenario);
  const rig = await openRig({
    files: scenario.files,
    cplat,
    agent(step) {
      scenario.meanwhile?.(rig, step);
      return agent(step);
    },
  });
  rig.write({ ...OPERATORS_EDIT, ...scenario.uncommitted });
  const round = { phases: [], quietMs: [], problems: [] };
  for (;;) {
    const running = entriesOf(rig) > 0 ? rig.cplat('resume') : rig.cplat('ship', scenario.spec, '--yes');
    const next = blows[round.phases.length];
    const result = await (next ? strike(rig, running, next) : running);
    const killed = next !== undefined && (result.signal !== null || result.code > 128);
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

export async function chaos({
  cplat,
  kills,
  seed,
  everything,
  signal,
  names = Object.keys(SCENARIOS),
  onRound = () => {},
}) {
  const report = { seed, rounds: 0, kills: 0, phases: {}, failedRounds: 0 };
  const trees = {};
  const quietMs = [];
  for (; report.kills < kills; report.rounds++) {
    const name = names[report.rounds % names.length];
    const scenario = SCENARIOS[name]();
    if (!trees[name]) {
      const { tree, problems } = await playRound(cplat, scenario, []);
      if (problems.length > 0) throw new Error(`${name} fails without a kill:\n${problems.join('\n')}`);
      trees[name] = tree;
    }
    const blows = fc.sample(blow, { seed: seed * 10_007 + report.rounds, numRuns: MOST_KILLS_A_ROUND });
    const round = await playRound(
      cplat,
      scenario,
      blows.map((next) => ({ ...next, everything, signal })),
      trees[name],
    );
    report.kills += round.phases.length;
    report.failedRounds += Number(round.problems.length > 0);
    for (const phase of round.phases) report.phases[phase] = (report.phases[phase] ?? 0) + 1;
    quietMs.push(...round.quietMs);
    onRound(name, round, report);
  }
  quietMs.sort((a, b) => a - b);
  return { ...report, quietMs: { median: Math.round(quietMs[quietMs.length >> 1]), most: Math.round(quietMs.at(-1)) } };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const text = (fallback) => ({ type: 'string', ...(fallback && { default: fallback }) });
  const { values } = parseArgs({
    options: {
      kills: text('50'),
      seed: text('1'),
      scenario: text(),
      bin: text(),
      signal: text(),
      everything: { type: 'boolean' },
    },
  });
  const report = await chaos({
    cplat: cplatCommand(values.bin),
    kills: Number(values.kills),
    seed: Number(values.seed),
    everything: values.everything,
    signal: values.signal,
    names: values.scenario?.split(','),
    onRound: (name, { phases, problems }, { kills }) =>
      console.error(`${name}: ${phases.length} kills (${kills} in all): ${problems.join('\n  ') || 'ok'}`),
  });
  console.log(JSON.stringify(report, null, 2));
  process.exitCode = report.failedRounds > 0 ? 1 : 0;
}
