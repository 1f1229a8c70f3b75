// Every other command, in the order of an operator's day, so that each finds the state that it needs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Argv, PROJECT } from '../../test/support/machine.ts';
import { bash, type Script } from '../../test/support/model.ts';
import { RUN } from '../../test/support/shop.ts';
import { figure, heading, median, progress, range, table, targets } from '../report.ts';
import { scriptedAgent } from '../stage/agent.ts';
import { type Arena, openArena } from '../stage/arena.ts';
import { watchMemory } from '../stage/footprint.ts';
import { CPLAT, TOOLS } from '../stage/tools.ts';
import { ledgerOf } from './good-night.ts';

const TASKS = 3;
const LIST_ITEMS = 5000;
const PATIENCE_MS = 90_000;
const LONG_LIST = 'ship long-list.md --dry-run';
const STATS = 'ledger stats';

const example = (path: string) => readFileSync(join(PROJECT, 'examples', path), 'utf8');
const FILES = {
  ...TOOLS.cplat.files({ tasks: TASKS }),
  'long-list.md': range(LIST_ITEMS)
    .map((n) => `- [ ] Rename field ${n}\n`)
    .join(''),
  'shout.yaml': example('pipelines/shout.yaml'),
  'player.yaml': example('player.yaml'),
};

interface Command {
  line: string;
  /** It changes nothing that matters, so one day can time it several times. */
  repeats?: boolean;
  sessions?: number;
  exits?: number;
  script?: Script;
}

type Timing = { line: string; ms?: number; mb?: number };
type FillLedger = (arena: Arena) => void;

const look = (line: string): Command => ({ line, repeats: true });
const act = (line: string, more?: Partial<Command>): Command => ({ line, ...more });
const oneShotAgent: Script = ({ body }) =>
  body.messages.some(({ role }) => role === 'assistant') ? { text: 'Done.' } : bash('echo hello > hello.txt');

const DAY = [
  ...['--version', '--help', 'completions bash', 'doctor', `ship ${RUN} --dry-run`, LONG_LIST].map(look),
  act(`build ${RUN} --unit task:t1`, { sessions: 1 }),
  ...['status', 'status --all', 'ledger -n 20', STATS, 'logs', 'note Thanks', 'open --shell'].map(look),
  act('skip task:t3'),
  act(`ship ${RUN}`, { sessions: 1, exits: 3 }),
  ...['review', 'review --html ../review.html', 'queue'].map(look),
  act('resume', { exits: 3 }),
  act('deny'),
  act(`headless ship ${RUN}`, { exits: 3 }),
  act('approve'),
  act('clean'),
  act('run Greet --yes', { sessions: 1, script: oneShotAgent }),
  look('init --force'),
  ...['pipeline check shout.yaml', 'pipeline run shout.yaml', 'block test file-template'].map(look),
  act('pipeline submit shout.yaml --json'),
  act('player --policy player.yaml'),
  ...['pipeline jobs', 'pipeline show <job>', 'pipeline replay <job>'].map(look),
  act('pipeline submit shout.yaml --json'),
  act('pipeline cancel <job>'),
];

async function playDay(arena: Arena, command: Argv, rounds: number, fillLedger?: FillLedger) {
  arena.reset(FILES);
  fillLedger?.(arena);
  const { script: shipping } = scriptedAgent({ tool: TOOLS.cplat, tasks: TASKS });
  const timings: Timing[] = [];
  let job = '';
  for (const { line, repeats, exits = 0, script = shipping } of DAY) {
    arena.script = script;
    for (const _ of range(repeats ? rounds : 1)) {
      const running = arena.start([...command, ...line.replace('<job>', job).split(' ')], { SHELL: '/bin/true' });
      const memory = line === STATS && watchMemory(running.child.pid, { everyMs: 20 });
      const patience = setTimeout(arena.endProcesses, PATIENCE_MS);
      const { code, ms, out } = await running;
      clearTimeout(patience);
      if (code !== exits) progress(`${line}: exit ${code}, not ${exits}\n${out}`);
      else if (line.startsWith('pipeline submit')) ({ job } = JSON.parse(out));
      timings.push({ line, ms: code === exits ? ms : undefined, mb: memory ? memory().supervisorMb : undefined });
    }
  }
  return timings;
}

export async function commands({ rounds, files, entries }: Record<'rounds' | 'files' | 'entries', number>) {
  heading('Every other command, in milliseconds');
  const sizes: Record<string, { files: number; days: number; fillLedger?: FillLedger }> = {
    small: { files: 100, days: Math.min(rounds, 3) },
    large: { files, days: 1, fillLedger: await ledgerOf(entries) },
  };
  const columns: Record<string, Timing[]> = {};
  for (const [size, { files, days, fillLedger }] of Object.entries(sizes)) {
    const arena = await openArena({ files });
    for (const _ of range(days)) {
      for (const [build, command] of Object.entries(CPLAT)) {
        const name = `${build}, ${size}`;
        progress(name);
        columns[name] = [...(columns[name] ?? []), ...(await playDay(arena, command, rounds, fillLedger))];
      }
    }
    arena.close();
  }

  const of = (name: string, line: string, field: 'ms' | 'mb' = 'ms') =>
    median((columns[name] ?? []).filter((each) => each.line === line).map((each) => each[field]));
  const rows = [...new Map(DAY.map((step) => [step.line, step])).values()].map(({ line, sessions }) => [
    `\`${line}\`${sessions ? ', with one session and its gates' : ''}`,
    ...Object.keys(columns).map((name) => of(name, line) || '**failed**'),
  ]);
  console.log(
    `Small is 100 files and an empty ledger; large is ${figure(files)} files and ${figure(entries)} entries.\n`,
  );
  table(['', ...Object.keys(columns)], rows);
  targets([
    ['`status`, large', of('binary, large', 'status'), 45, ' ms'],
    ['`ledger -n 20`, large', of('binary, large', 'ledger -n 20'), 45, ' ms'],
    ['Memory of `ledger stats`, large', of('binary, large', STATS, 'mb'), 100, ' MB'],
    [`Reading a list of ${figure(LIST_ITEMS)} items`, of('binary, small', LONG_LIST), 1000, ' ms'],
  ]);
  if (rows.some((row) => row.includes('**failed**'))) throw new Error('a command did not exit as it should');
}
