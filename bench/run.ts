// cplat beside a shell loop, ralphy-cli and ralph-tui, on the real claude CLI with a scripted model.

import { execFileSync } from 'node:child_process';
import { cpus, loadavg, release, totalmem } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../src/host/errors.ts';
import { type Argv, scratchMachine } from '../test/support/machine.ts';
import { figure, heading, progress, table } from './report.ts';
import { badNight } from './sections/bad-night.ts';
import { commands } from './sections/commands.ts';
import { cost } from './sections/cost.ts';
import { goodNight } from './sections/good-night.ts';
import { kills, memory, pipeline, player } from './sections/parts.ts';
import { sandbox } from './sections/sandbox.ts';
import { scale } from './sections/scale.ts';
import { closeArenas } from './stage/arena.ts';
import { inKit, PEERS, prepareKit } from './stage/kit.ts';
import { CPLAT, TOOLS, type ToolName } from './stage/tools.ts';

type Options = Record<'entries' | 'jobs' | 'flood' | 'kills' | 'runs' | 'seed' | 'timeout', number> & {
  rounds?: number;
  files?: number;
  tasks?: number;
  tools?: ToolName[];
  verbose?: boolean;
  build: boolean;
};

const ALL = Object.keys(TOOLS) as ToolName[];
const SMALL = { tasks: 5, files: 100, entries: 0 };
const LARGE = { tasks: 200, files: 100_000, entries: 1_000_000 };
let perUnitAtFive: number | undefined;

/** One size made large. By default only the tools that a target names take part. */
function scaled(size: keyof typeof LARGE, defaultRounds: number) {
  return (options: Options) => {
    const { rounds = defaultRounds, tools } = options;
    return goodNight({
      ...SMALL,
      [size]: options[size] ?? LARGE[size],
      rounds,
      tappedRounds: 1,
      timed: tools ?? ['cplat', 'loop'],
      tapped: tools ?? ['cplat', 'ralphy'],
      perUnitAtFive: size === 'tasks' ? perUnitAtFive : undefined,
    });
  };
}

const SECTIONS: Record<string, (options: Options) => unknown> = {
  async good({ rounds = 3, tools = ALL }) {
    perUnitAtFive = await goodNight({ ...SMALL, rounds, tappedRounds: 1, timed: tools, tapped: tools });
  },
  cost: ({ tasks, tools }) => cost({ tasks, peers: tools === undefined }),
  tasks: scaled('tasks', 1),
  files: scaled('files', 1),
  ledger: scaled('entries', 3),
  bad: ({ runs, seed, timeout, verbose, tools = ['cplat-whole', 'loop-tuned', 'ralphy-tuned', 'ralph-tui-tuned'] }) =>
    badNight({ runs, firstSeed: seed, timeoutS: timeout, names: tools, verbose }),
  commands: ({ rounds = 5, files = 10_000, entries }) => commands({ rounds, files, entries }),
  scale,
  pipeline,
  player,
  sandbox,
  memory,
  kills,
};

function describeMachine() {
  using machine = scratchMachine();
  const version = (...argv: Argv) =>
    execFileSync(argv[0], [...argv.slice(1), '--version'], { env: machine.env, encoding: 'utf8' }).trim();
  heading('Machine');
  table(
    ['', ''],
    [
      ['Hardware', `${cpus().length} × ${cpus()[0]?.model}, ${figure(totalmem() / 2 ** 30)} GB, ${process.arch}`],
      ['System', `Linux ${release()}, load ${figure(loadavg()[0], 1)} at the start`],
      ['Runtimes', `Node ${process.versions.node}, bun ${version(inKit('bin/bun'))}, ${version('git')}`],
      ['Agent', `${version(inKit('bin/claude'))}, with a scripted model that answers at once`],
      [
        'Tools',
        [['cplat', version(...CPLAT.binary)], ...Object.entries(PEERS)].map((tool) => tool.join(' ')).join(', '),
      ],
    ],
  );
}

function count(text: string) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above zero.');
}

function toolNames(text: string) {
  const names = text === 'all' ? ALL : text.split(',');
  if (names.every((name) => Object.hasOwn(TOOLS, name))) return names;
  throw new InvalidArgumentError(`Give "all", or some of ${ALL.join(',')}.`);
}

const program = new Command('npm run bench --')
  .addHelpText(
    'before',
    'Examples:\n  npm run bench\n  npm run bench -- good --rounds 9\n  npm run bench -- bad --tools all\n',
  )
  .addArgument(new Argument('[section...]', 'default: all of them').choices(Object.keys(SECTIONS)))
  .option('--rounds <n>', 'rounds of whatever is timed (default: by section)', count)
  .option('--tools <names>', `"all", or some of ${ALL.join(',')} (default: by section)`, toolNames)
  .option('--tasks <n>', 'tasks in the long plan (default: 200; for cost, 3 and 20)', count)
  .option('--files <n>', 'files in the large repository (default: 100000; for commands, 10000)', count)
  .option('--entries <n>', 'entries in the long ledger', count, LARGE.entries)
  .option('--jobs <n>', 'jobs for the fleet of players', count, 200)
  .option('--flood <mb>', 'what a gate prints in the memory section', count, 1000)
  .option('--kills <n>', 'kills in the kills section', count, 15)
  .option('--runs <n>', 'bad nights for each tool', count, 30)
  .option('--seed <n>', 'of the first bad night', count, 1)
  .option('--timeout <seconds>', "the tools' timeouts on a bad night; raise it on a busy machine", count, 8)
  .option('--verbose', 'show what each tool printed on a bad night')
  .option('--no-build', 'use dist/ as it is')
  .parse();

if (process.platform !== 'linux') program.error('The benchmark reads /proc, so it needs Linux.');
process.on('exit', closeArenas);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

const options = program.opts<Options>();
prepareKit(options);
describeMachine();
for (const name of program.args.length > 0 ? program.args : Object.keys(SECTIONS)) {
  const began = performance.now();
  try {
    await SECTIONS[name]?.(options);
  } catch (error) {
    console.log(`The section \`${name}\` failed: ${messageOf(error)}\n`);
    process.exitCode = 1;
    closeArenas();
  }
  progress(`${name} took ${figure((performance.now() - began) / 1000)} s`);
}
