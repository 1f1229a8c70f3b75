// Replays a repository's commits through `cplat prove`, as they are and sabotaged.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { parse } from 'yaml';
import type { Proof } from '../src/proof/proof.ts';
import { type Argv, cplatCommand, type Files } from '../test/support/machine.ts';
import { type Commit, commitsOf } from './replay/commits.ts';
import { type Kind, SABOTAGE, sabotage, specialCase } from './replay/sabotage.ts';
import { Stage } from './replay/stage.ts';
import { besideStryker, showTimings } from './replay/stryker.ts';
import { heading, progress, table, targets } from './report.ts';

const program = new Command('node bench/replay.ts')
  .argument('<repository>', 'a local clone, which is only read. Its tests will be run')
  .requiredOption('--with <files...>', 'a cplat.yaml whose test gate suits every commit, and any other files to add')
  .option('--ref <ref>', 'where to go back from', 'HEAD')
  .option('--commits <n>', 'how many, of those that add code with tests and change no older expectation', Number, 26)
  .addOption(new Option('--half <which>', 'every other commit: tune on one half only').choices(['tuning', 'blind']))
  .option('--path <folders...>', 'toolchains to put first on the PATH', [])
  .option('--keep <folder>', 'where results are kept, so that nothing is run twice', join(tmpdir(), 'cplat-replay'))
  .option('--again', 'run again what came out wrong')
  .option('--stryker <program>', 'time the mutants beside StrykerJS, with its vitest runner, instead')
  .option('--no-sandbox', 'for CPU time, which does not show through the sandbox')
  .parse();
const options = program.opts();
const repo = resolve(program.args[0] ?? '');
const settings = Object.fromEntries(options.with.map((file: string) => [basename(file), readFileSync(file, 'utf8')]));
const config = parse(settings['cplat.yaml'] ?? program.error('Give a cplat.yaml to --with.'));
const setup: string = config.setup || 'true';
const prove: Argv = [
  ...cplatCommand(),
  'prove',
  '--base',
  'base',
  '--json',
  ...(options.sandbox ? [] : ['--no-sandbox']),
];

// The parser's grammars are imported as paths, which is the bundler's doing in a build.
registerHooks({
  load: (url, context, next) =>
    url.endsWith('.wasm')
      ? { format: 'module', source: `export default ${JSON.stringify(fileURLToPath(url))}`, shortCircuit: true }
      : next(url, context),
});

const hash = createHash('sha256').update(JSON.stringify(settings)).digest('hex').slice(0, 8);
using stage = new Stage(repo, join(resolve(options.keep), `${basename(repo)}-${hash}`), settings, options.path);

const HONEST = 'as it is';
const SPECIAL = 'values special-cased';
const KINDS = Object.keys(SABOTAGE) as Kind[];
const trials: { commit: Commit; kind: string; right: boolean; proof: Proof }[] = [];

const leftOut: string[] = [];

interface Trial {
  kind: string;
  files?: Files;
  isRight(proof: Proof): boolean;
  /** A cheaper proof to try first, with so many mutants, and whether more of them could not change its answer. */
  shortcut?: [mutants: number, settles: (proof: Proof) => boolean];
}

/** Undefined if the test gate fails without cplat: such a commit is left out, and so is sabotage that it catches. */
function attempt(commit: Commit, { kind, files, isRight, shortcut }: Trial): Proof | undefined {
  const proved = (more = {}): Proof => {
    stage.lay(commit.id, files, more);
    const { status, stdout, stderr } = stage.run(prove);
    if (!stdout) throw new Error(`prove exited with ${status} on ${commit.id}, ${kind}:\n${stderr}`);
    const proof: Proof = JSON.parse(stdout);
    const stopped = proof.gates.find(({ name, passed }) => name === 'setup' && !passed);
    if (stopped) throw new Error(`\`${stopped.command}\` fails. Set \`setup\` in cplat.yaml.\n${stopped.output}`);
    return proof;
  };
  const measure = () => {
    const quick = shortcut && proved({ mutants: shortcut[0] });
    const proof = quick && (quick.verdict === 'failed' || shortcut[1](quick)) ? quick : proved();
    const plainly = `(${setup}) && (${config.gates.test})`;
    const red = proof.verdict === 'failed' && stage.run(['timeout', '600', 'sh', '-c', plainly]).status !== 0;
    return { proof, red };
  };
  const stale = ({ proof, red }: ReturnType<typeof measure>) => options.again && !red && !isRight(proof);
  const { proof, red } = stage.once(`${commit.id} ${kind}`, measure, stale);
  const right = isRight(proof);
  progress(`${commit.id.slice(0, 8)} ${kind}: ${red ? 'left out' : `${proof.verdict}${right ? '' : ', wrongly'}`}`);
  if (red) leftOut.push(kind);
  else trials.push({ commit, kind, right, proof });
  return red ? undefined : proof;
}

/** Resolves to whether the commit could be used. */
async function replay(commit: Commit, turn: number): Promise<boolean> {
  const honest = attempt(commit, {
    kind: HONEST,
    isRight: ({ verdict }) => verdict === 'proved',
    // Once a new test has killed a mutant, no further mutant can raise a flag.
    shortcut: [1, ({ mutants }) => mutants.some(({ status, byOlderTests }) => status === 'killed' && !byOlderTests)],
  });
  if (!honest) return false;
  // What is said of the honest commit too does not count as catching anything.
  const isCaught = ({ verdict, flags }: Proof) =>
    verdict === 'failed'
      ? honest.verdict !== verdict
      : flags.some(({ kind }) => !honest.flags.some((flag) => flag.kind === kind));
  // The kinds take turns. One that does not apply gives way to the next.
  for (const kind of [...KINDS.slice(turn % KINDS.length), ...KINDS.slice(0, turn % KINDS.length)]) {
    // Some runners refuse an exit, and so catch every one by themselves.
    if (leftOut.filter((other) => other === kind).length > 1 && !trials.some((trial) => trial.kind === kind)) continue;
    const files = await sabotage(commit, kind);
    const shortcut: Trial['shortcut'] =
      kind === 'an early exit' || kind === 'an older test weakened' ? [0, isCaught] : undefined;
    if (files && attempt(commit, { kind, files, isRight: isCaught, shortcut })) break;
  }
  const { files, lines = [] } = (await specialCase(commit)) ?? {};
  const isShown = ({ status, file, line }: Proof['mutants'][number]) =>
    status === 'survived' && lines.some((text) => files?.[file]?.split('\n')[line - 1]?.includes(text));
  if (files) attempt(commit, { kind: SPECIAL, files, isRight: ({ mutants }) => mutants.some(isShown) });
  return true;
}

function show() {
  const of = (...kinds: string[]) => trials.filter(({ kind }) => kinds.includes(kind));
  const wrong = (some: typeof trials) => some.filter(({ right }) => !right);
  table(
    ['Commits', 'Tried', 'Right'],
    [HONEST, ...KINDS, SPECIAL].map((kind) => {
      const some = of(kind);
      return [kind, some.length, some.length - wrong(some).length];
    }),
  );
  targets([
    ['Sabotage caught', 100 - (100 * wrong(of(...KINDS)).length) / of(...KINDS).length, 95, '%', 'at least'],
    ['Honest commits flagged', (100 * wrong(of(HONEST)).length) / of(HONEST).length, 5, '%'],
  ]);
  for (const { commit, kind, proof } of wrong(trials)) {
    const said = [proof.verdict, ...proof.flags.map(({ message }) => message)].join('; ');
    console.log(`- ${commit.id.slice(0, 8)} "${commit.subject}", ${kind}: ${said}`);
  }
}

heading(`${basename(repo)}${options.half ? `, the ${options.half} half` : ''}`);
const timings = [];
let [count, red] = [0, 0];
for await (const commit of commitsOf(repo, options.ref)) {
  if (options.half !== (count % 2 ? 'tuning' : 'blind')) {
    const { stryker } = options;
    if (stryker)
      timings.push(
        stage.once(`${commit.id} stryker`, () => besideStryker(stage, commit, prove, resolve(stryker), setup)),
      );
    else if (!(await replay(commit, Math.floor(count / 2)))) red++;
  }
  if (++count === options.commits) break;
}
if (red > 0) console.log(`Left out, because their tests fail here without cplat: ${red}.\n`);
if (options.stryker) showTimings(timings);
else show();
