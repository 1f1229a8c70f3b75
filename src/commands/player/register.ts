import type { Command } from 'commander';
import { examples, lazy } from '../lazy.ts';

const QUEUE = [
  '--queue <address>',
  'a folder or redis://host:port (default: CPLAT_QUEUE, or the embedded queue)',
] as const;
const POLICY = [
  '--policy <file>',
  'the most to grant (default: CPLAT_POLICY, or ~/.config/cplat/player.yaml)',
] as const;
const BLOCKS = ['--blocks <folder>', 'where your own blocks are (default: blocks/, beside pipelines/)'] as const;
const SHA256 = ['--sha256 <hash>', 'refuse unless the file has this SHA-256'] as const;
const NO_SANDBOX = ['--no-sandbox', 'run blocks unconfined, to try them where there is no sandbox'] as const;
const WAIT = ['--wait', 'follow the job, and exit with its code'] as const;
const JSON_ONLY = ['--json', 'print only JSON'] as const;

function command(parent: Command, usage: string, description: string, samples: string[]): Command {
  return parent
    .command(usage)
    .description(description)
    .addHelpText('before', examples(...samples.map((it) => `cplat ${it}`)));
}

function withInputs(parent: Command): Command {
  return parent
    .option('--input <name=value>', 'one input; repeat it for more', (pair, pairs: string[] = []) => [...pairs, pair])
    .option('--inputs <file>', 'a YAML or JSON file of inputs')
    .option(...SHA256)
    .option(...BLOCKS)
    .option(...QUEUE)
    .option(...JSON_ONLY);
}

function resuming(parent: Command): Command {
  return parent
    .option(...WAIT)
    .option('--here', 'play it in this process, and do not queue it')
    .option(...BLOCKS)
    .option(...POLICY)
    .option(...NO_SANDBOX)
    .option(...QUEUE)
    .option(...JSON_ONLY);
}

function registerPipeline(program: Command): void {
  const run = 'pipeline run pipelines/shout.yaml --input name=world';
  const check = 'pipeline check pipelines/shout.yaml';
  const submit = 'pipeline submit pipelines/shout.yaml --input name=world';
  const pipeline = command(program, 'pipeline', 'Check, play and queue pipeline definitions of sandboxed blocks', [
    check,
    run,
    submit,
  ]);

  command(pipeline, 'check <file>', 'Check a definition without running it, and print its address', [check])
    .option(...SHA256)
    .option(...BLOCKS)
    .option('--policy <file>', "also check it against a worker's policy")
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./check.ts')).check));
  withInputs(
    command(pipeline, 'run <file>', 'Play a definition here, by its file or its address', [
      run,
      'pipeline run shout@v1 --json',
    ]),
  )
    .option(...POLICY)
    .option(...NO_SANDBOX)
    .action(lazy(async () => (await import('./run.ts')).run));
  withInputs(
    command(pipeline, 'submit <file>', 'Queue a job for a player', [submit, `${submit} --queue redis://queue:6379`]),
  )
    .option(...WAIT)
    .action(lazy(async () => (await import('./submit.ts')).submit));
  command(pipeline, 'jobs', 'List jobs, newest first', ['pipeline jobs', 'pipeline jobs --status failed'])
    .option('--status <status>', 'queued, running, waiting, done, failed, refused or cancelled')
    .option(...QUEUE)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./jobs.ts')).list));
  command(pipeline, 'show <job>', "Show a job's steps, outputs and audit trail", ['pipeline show <job> --json'])
    .option(...WAIT)
    .option(...QUEUE)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./show.ts')).show));
  resuming(
    command(pipeline, 'approve <job>', 'Let a waiting job go on', [
      'pipeline approve <job>',
      'pipeline approve <job> --here',
    ]),
  ).action(lazy(async () => (await import('./answer.ts')).approve));
  command(pipeline, 'deny <job>', 'End a waiting job', ['pipeline deny <job> --reason "wrong version"'])
    .option('--reason <text>', 'kept with the job')
    .option(...QUEUE)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./answer.ts')).deny));
  resuming(
    command(pipeline, 'retry <job>', 'Go on with a failed or refused job from where it stopped', [
      'pipeline retry <job> --wait',
    ]),
  ).action(lazy(async () => (await import('./answer.ts')).retry));
  command(pipeline, 'cancel <job>', 'Cancel a job that has not ended', ['pipeline cancel <job>'])
    .option(...QUEUE)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./answer.ts')).cancel));
  command(pipeline, 'replay <job>', 'Play a job again from its record, and name the first step that differs', [
    'pipeline replay <job>',
  ])
    .option(...BLOCKS)
    .option(...POLICY)
    .option(...QUEUE)
    .option(...NO_SANDBOX)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./replay.ts')).replayJob));
}

export function registerPlayer(program: Command): void {
  registerPipeline(program);

  const samples = ['block test', 'block test count'];
  const block = command(program, 'block', 'Test the blocks that pipelines are made of', samples);
  command(block, 'test [block]', "Run a block's regression corpus, or that of every block", samples)
    .option(...BLOCKS)
    .option(...NO_SANDBOX)
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./block-test.ts')).testBlocks));
  // The player starts this inside a sandbox. cli.ts has the other such command, `block serve`.
  block
    .command('bridge <argv...>', { hidden: true })
    .action(lazy(async () => (await import('../../player/sandbox/bridge.ts')).runBridged));

  command(program, 'player', 'Pull a job from the queue, play it and exit', [
    'player',
    'player --jobs all',
    'player --queue redis://queue:6379 --wait',
  ])
    .option('--jobs <count>', 'how many jobs to play, or "all"', '1')
    .option('--wait', 'wait for a job when the queue is empty')
    .option(...QUEUE)
    .option(...POLICY)
    .option('--blocks <folder>', "the blocks installed on this worker (default: the policy's, or ./blocks)")
    .option(...JSON_ONLY)
    .action(lazy(async () => (await import('./player.ts')).player));
}
