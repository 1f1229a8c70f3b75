import { total } from '../../host/lists.ts';
import { dollars, duration, oneLine, plural, shortSha, tildePath } from '../../host/text/text.ts';
import type { Ending, EventOf, StampedEvent } from '../../ledger/run-events.ts';
import { storedProof } from '../../proof/stored.ts';
import { describeBudget } from '../../supervisor/budget.ts';
import { describeWait, ENDINGS } from '../../supervisor/state/endings.ts';
import type { History } from '../../supervisor/state/history.ts';
import type { RunListener } from '../../supervisor/state/journal.ts';
import type { Live } from '../../supervisor/state/run-store.ts';
import type { Screen } from '../screen.ts';
import { describeGates, describeRoute, describeSandbox, describeSaved, table } from './banner.ts';

function describeTimes(gates: EventOf<'gate'>[]): string {
  const times = gates.map(({ name, durationMs }) => `${name} ${duration(durationMs)}`);
  return times.length > 0 ? `: ${times.join(', ')}` : '';
}

/** The other endings are followed by a line of their own. */
const NOTED_ENDINGS: Ending[] = ['overflow', 'silent', 'failed', 'killed'];

/** Tells the operator what a run is doing: a banner, then a line for each unit. */
export class Narrator implements RunListener {
  /** After an answer at the interrupt gate the run goes straight on, and needs no second banner. */
  #introduced = false;
  #unitBegan = performance.now();
  #budget = '';
  #logDir = '';

  constructor(readonly screen: Screen) {}

  begin(
    history: History,
    { account, confined, logDir, rules, budget, specChanged }: Parameters<RunListener['begin']>[1],
  ): void {
    this.#unitBegan = performance.now();
    this.#logDir = logDir;
    if (this.#introduced) return;
    this.#introduced = true;
    const { spec, branch, base } = history.started;
    const { usd } = history.spent;
    const done = history.checkpoints.size;
    this.screen.line(`${history.id}${done > 0 ? `, continuing after ${plural(done, 'finished unit')}` : ''}`, [
      'bold',
      `cplat ${history.command}`,
    ]);
    this.#budget = describeBudget(budget);
    const rows = table([
      ['spec', spec.path],
      ['branch', describeRoute(branch, base, history.options.pr)],
      ['setup', rules.setup],
      ['gates', describeGates(rules.gates, rules.gatesPending)],
      ['budget', `${this.#budget}${usd > 0 ? ` (${dollars(usd)} spent)` : ''}`],
      ['account', account],
      ['sandbox', describeSandbox(confined)],
      ['logs', tildePath(logDir)],
    ]);
    this.screen.line(`${rows}\n`);
    for (const gap of rules.gaps ?? []) this.screen.line(gap, ['yellow', '!']);
    if (!specChanged) return;
    const { id, command } = history;
    const notice = [
      `${spec.path} has changed, and this run keeps to the text that it began with`,
      `Tell it what is new: cplat note "<text>" --run ${id}`,
      ...(history.options.pr ? [] : [`Or stop it, and start over: cplat deny ${id} && cplat ${command} ${id}`]),
    ];
    this.screen.line(notice.join('\n  '), ['yellow', '!']);
  }

  activity({ unit = 'pre-flight', activity, usd }: Live): void {
    this.screen.live(unit, usd ? `${dollars(usd)}  ${activity}` : activity);
  }

  event(event: StampedEvent, history: History): void {
    const { screen } = this;
    switch (event.type) {
      case 'run.ready':
        this.#finished(
          'pre-flight',
          event.excused.length > 0
            ? `red on the base, and excused: ${event.excused.join(', ')}`
            : `the base is green${describeTimes(history.gates)}`,
        );
        break;
      case 'units': {
        const budget = describeBudget(event.budget);
        if (budget !== this.#budget) screen.line(`the budget for this plan is ${budget}`, ['dim', '·']);
        this.#budget = budget;
        break;
      }
      case 'session.started': {
        const attempt = history.sessionsOf(event.unit).length;
        if (event.unit === 'verification') this.#survivors();
        // On a terminal the live line shows the first session, and only a retry is worth a line that stays.
        if (!screen.animated || attempt > 1)
          screen.line(`${event.unit.padEnd(16)} session ${attempt} started`, ['dim', '·']);
        break;
      }
      case 'session.held':
        screen.remark(`${event.unit} was held: ${event.why}`);
        break;
      case 'session.ended':
        if (NOTED_ENDINGS.includes(event.ending))
          screen.line(`${event.unit}: ${ENDINGS[event.ending].happened}`, ['yellow', '!']);
        break;
      case 'checkpoint':
        this.#checkpoint(event, history);
        break;
      case 'checkpoint.dropped':
        screen.remark(`${event.unit} is open again: ${event.reason}`);
        break;
      case 'gate':
        if (event.flaky) screen.line(`flaky: \`${event.command}\` failed once, then passed`, ['yellow', '!']);
        break;
      case 'commit':
        if (event.purpose === 'merge')
          screen.line(`${history.started.base} has moved, and was merged in`, ['yellow', '!']);
        if (event.purpose === 'skip' && event.commit !== event.parent)
          screen.line(`took out the tests and the work of ${event.unit}, in ${shortSha(event.commit)}`, [
            'yellow',
            '!',
          ]);
        break;
      case 'saved':
        screen.line(describeSaved(event.ref, event.what), ['yellow', '!']);
        break;
      case 'wait':
        screen.line(describeWait(event), ['yellow', '…']);
        break;
      case 'pr.pushed':
        screen.line(`pushed ${history.started.branch} at ${shortSha(event.commit)}`, ['dim', '·']);
        break;
      case 'pr.opened':
        screen.line(`${event.reused ? 'found' : 'opened'} the pull request ${event.url}`, ['cyan', '+']);
        break;
      case 'pr.pulled':
        screen.line(`someone else pushed ${shortSha(event.commit)}, to be verified and approved`, ['yellow', '!']);
        break;
      case 'pr.stale':
        screen.line(`the pull request's body is out of date: ${event.why}`, ['yellow', '!']);
        break;
      case 'pr.waiting':
        screen.line(event.reason, ['yellow', '…']);
        break;
      case 'pr.red':
        screen.line(`CI is red on ${shortSha(event.commit)}: ${event.failed}`, ['yellow', '!']);
        break;
      case 'pr.merged':
        screen.line(`${event.own ? 'merged' : 'someone else merged'} ${history.pr.url}`, ['cyan', '+']);
        break;
      case 'note':
        screen.line(`note for the next session: ${oneLine(event.text)}`, ['cyan', '+']);
        break;
      case 'stop':
        screen.line('stopping at the next checkpoint', ['cyan', '+']);
        break;
      default:
        break;
    }
  }

  #survivors(): void {
    const survivors = storedProof(this.#logDir)?.mutants.filter(({ status }) => status === 'survived') ?? [];
    if (survivors.length === 0) return;
    const lines = survivors
      .slice(0, 3)
      .map(({ file, line, change }) => `\n  ${oneLine(`${file}:${line}  ${change}`, 76)}`);
    this.screen.line(
      `no test notices ${plural(survivors.length, 'mutant')}, so the review must answer:${lines.join('')}`,
      ['yellow', '!'],
    );
  }

  #checkpoint({ unit, commit, skipped, derived }: EventOf<'checkpoint'>, history: History): void {
    if (skipped) {
      this.screen.line(`${unit.padEnd(16)} skipped: ${skipped}`, ['dim', '-']);
      return;
    }
    const sessions = history.sessionsOf(unit);
    const cost = `${plural(sessions.length, 'session')}, ${dollars(total(sessions, 'usd'))}`;
    this.#finished(
      unit,
      `${shortSha(commit)}  ${derived ? 'done before this run' : sessions.length > 0 ? cost : 'no session needed'}`,
    );
  }

  #finished(label: string, text: string): void {
    this.screen.line(`${label.padEnd(16)} ${duration(performance.now() - this.#unitBegan).padStart(7)}  ${text}`, [
      'green',
      '✓',
    ]);
    this.#unitBegan = performance.now();
  }
}
