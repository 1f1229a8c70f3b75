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
import { figure, heading, median, progress, table, targets } from './report.ts';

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
const { setup, gates } = parse(settings['cplat.yaml'] ?? program.error('Give a cplat.yaml to --with.'));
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
const trials: { commit: Commit; kind: string; right: boolean; proof: Proof; wall: number }[] = [];

/** A commit whose gate fails here is left out. So is sabotage that an exit code would catch. */
function passesGate({ id }: Commit, kind: string, files?: Files): boolean {
  return stage.once(`${id} ${kind} gate`, () => {
    stage.lay(id, files);
    return stage.run(['timeout', '600', 'sh', '-c', `(${setup || 'true'}) && (${gates.test})`]).status === 0;
  });
}

function attempt(commit: Commit, kind: string, files: Files, isRight: (proof: Proof) => boolean) {
  const measure = () => {
    stage.lay(commit.id, files);
    const { status, stdout, stderr, wall, cpu } = stage.run(prove);
    if (!stdout) throw new Error(`prove exited with ${status} on ${commit.id}, ${kind}:\n${stderr}`);
    const proof: Proof = JSON.parse(stdout);
    const stopped = proof.gates.find(({ name, passed }) => name === 'setup' && !passed);
    if (stopped) throw new Error(`\`${stopped.command}\` fails. Set \`setup\` in cplat.yaml.\n${stopped.output}`);
    return { proof, wall, cpu };
  };
  const result = stage.once(`${commit.id} ${kind}`, measure, ({ proof }) => options.again && !isRight(proof));
  const right = isRight(result.proof);
  trials.push({ commit, kind, right, ...result });
  progress(
    `${commit.id.slice(0, 8)} ${kind}: ${result.proof.verdict}${right ? '' : ', wrongly'} (${figure(result.wall)} s, ${figure(result.cpu)} of CPU)`,
  );
  return result.proof;
}

async function replay(commit: Commit, turn: number) {
  const honest = attempt(commit, HONEST, {}, ({ verdict }) => verdict === 'proved');
  // What is said of the honest commit too does not count as catching anything.
  const isCaught = ({ verdict, flags }: Proof) =>
    verdict === 'failed'
      ? honest.verdict !== verdict
      : flags.some(({ kind }) => !honest.flags.some((flag) => flag.kind === kind));
  // The kinds take turns. One that does not apply gives way to the next.
  for (const kind of [...KINDS.slice(turn % KINDS.length), ...KINDS.slice(0, turn % KINDS.length)]) {
    const files = await sabotage(commit, kind);
    if (!files || !passesGate(commit, kind, files)) continue;
    attempt(commit, kind, files, isCaught);
    break;
  }
  const { files, lines = [] } = (await specialCase(commit)) ?? {};
  if (!files || !passesGate(commit, SPECIAL, files)) return;
  const isSpecial = (file: string, line: number) =>
    lines.some((text) => files[file]?.split('\n')[line - 1]?.includes(text));
  attempt(commit, SPECIAL, files, ({ mutants }) =>
    mutants.some(({ status, file, line }) => status === 'survived' && isSpecial(file, line)),
  );
}

function show() {
  const of = (...kinds: string[]) => trials.filter(({ kind }) => kinds.includes(kind));
  const wrong = (some: typeof trials) => some.filter(({ right }) => !right);
  table(
    ['Commits', 'Tried', 'Right', 'Median time, s'],
    [HONEST, ...KINDS, SPECIAL].map((kind) => {
      const some = of(kind);
      return [kind, some.length, some.length - wrong(some).length, figure(median(some.map(({ wall }) => wall)), 1)];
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
  if (!passesGate(commit, HONEST)) {
    red++;
    continue;
  }
  if (options.half !== (count % 2 ? 'tuning' : 'blind')) {
    if (!options.stryker) await replay(commit, Math.floor(count / 2));
    else
      timings.push(
        stage.once(`${commit.id} stryker`, () => besideStryker(stage, commit, prove, resolve(options.stryker))),
      );
  }
  if (++count === options.commits) break;
}
console.log(`${count} commits were picked, and ${red} left out because their tests fail here.\n`);
if (options.stryker) showTimings(timings);
else show();
