import { type Command, InvalidArgumentError } from 'commander';
import { oneLine, TICKET } from '../../host/text/text.ts';
import { examples, lazy, RUN_HELP } from '../lazy.ts';
import { orForJob } from '../player/job-id.ts';
import type { RunFlags } from './flags.ts';

function count(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1) throw new InvalidArgumentError('It takes a whole number, 1 or more.');
  return Number(text);
}

function budget(text: string, earlier: RunFlags['budget']): RunFlags['budget'] {
  const limits = text.split(',').map((limit) => {
    const [, name, amount] = /^(usd|minutes|sessions)=\$?(\d*\.?\d+)$/.exec(limit.trim().toLowerCase()) ?? [];
    if (!name || !Number(amount))
      throw new InvalidArgumentError('It takes usd=N, minutes=N or sessions=N, with N above 0.');
    return [name, Number(amount)];
  });
  return { ...earlier, ...Object.fromEntries(limits) };
}

const NO_SANDBOX = 'run unconfined, with all of your files and keys in reach';

function ticket(text: string): string {
  if (!TICKET.test(text.trim())) throw new InvalidArgumentError('It takes one word, such as ABC-123.');
  return text.trim();
}

function title(text: string): string {
  if (!oneLine(text)) throw new InvalidArgumentError('It takes a line of text.');
  return oneLine(text, 256);
}

const collect = (text: string, earlier: string[] = []): string[] => [...earlier, text];

function withRunOptions(command: Command): Command {
  return command
    .option('-y, --yes', 'land without asking, unless the run is flagged')
    .option('--detach', 'put it in the queue, which runs in the background, and return')
    .option('--after <run>', "build on that run's verified branch, and land after it")
    .option('--dry-run', 'show what would run; spend nothing and change nothing')
    .option('--unit <unit>', 'run this unit only')
    .option('--max-runs <n>', 'start at most this many sessions in this call', count)
    .option('--budget <limit>', 'usd=N, minutes=N or sessions=N, for the whole run (repeatable)', budget)
    .option('--model <model>', 'the model for every session')
    .option('--base <branch>', 'the branch to land on (default: the one checked out)')
    .option('--pr', 'land through a pull request')
    .option('--squash', "land one commit, without a goal's spec, plan and review")
    .option('--no-squash', "land the branch's own commits, whatever cplat.yaml says")
    .option('--ticket <id>', "name this ticket in every commit and in the pull request's title", ticket)
    .option('--title <text>', "the pull request's title, and the subject of a squashed commit", title)
    .option('--confirm <code>', "you have read a stranger's issue, which cplat showed with this code", collect)
    .option('--allow-red', 'go on although a gate is red on the base')
    .option('--sandbox', 'confine a run that has been unconfined')
    .option('--no-sandbox', NO_SANDBOX)
    .option('--json', 'print only the result, as JSON');
}

const SPEC =
  'an id, number or slug under docs/specs/, a path, a goal in quotes, or a GitHub issue (its address, or "#123")';

export function registerShipping(program: Command): void {
  program.commandsGroup('Ship:');
  withRunOptions(program.command('ship').summary('run every open unit of a spec, and land it').argument('<spec>', SPEC))
    .addHelpText(
      'before',
      examples(
        'cplat ship 007',
        'cplat ship "add CSV export" --yes',
        'cplat ship specs/004-x/tasks.md --pr',
        'cplat ship 007 --dry-run',
        'cplat ship 008 --detach --after 007',
      ),
    )
    .action(lazy(async () => (await import('./ship.ts')).ship));

  withRunOptions(
    program.command('build').summary('the same, but stop when the branch is ready').argument('<spec>', SPEC),
  )
    .addHelpText('before', examples('cplat build 007', 'cplat build 007 --pr'))
    .action(lazy(async () => (await import('./ship.ts')).build));

  withRunOptions(program.command('headless').summary('ship or build several specs, never prompting'))
    .argument('<ship|build>', 'what to do; or all in one string, "/component:ship 007"')
    .argument('[spec...]', SPEC)
    .addHelpText('before', examples('cplat headless ship 007 008 009 --yes', 'cplat headless "/component:build 007"'))
    .action(lazy(async () => (await import('./headless.ts')).headless));

  withRunOptions(
    program.command('resume').summary('continue a stopped run, or a paused queue').argument('[run]', RUN_HELP),
  )
    .addHelpText('before', examples('cplat resume', 'cplat resume 007 --budget usd=60'))
    .action(lazy(async () => (await import('./resume.ts')).resume));

  program
    .command('queue')
    .summary('list the runs that --detach has queued')
    .option('--json', 'print them as JSON')
    .addHelpText('before', examples('cplat queue', 'cplat stop 008    take one off'))
    .action(lazy(async () => (await import('../queue/list.ts')).queue));
  program.command('serve-queue', { hidden: true }).action(lazy(async () => (await import('../queue/work.ts')).serve));
  program
    .command('take-turn <run>', { hidden: true })
    .action(lazy(async () => (await import('../queue/work.ts')).turn));

  program
    .command('run')
    .summary('do one small task in one session, verify it, and leave it ready to merge')
    .argument('<task>', 'what to do, in quotes')
    .option('-y, --yes', 'keep verified work without asking')
    .option('--budget <limit>', 'usd=N or minutes=N (repeatable)', budget)
    .option('--model <model>', 'the model for the session')
    .option('--base <branch>', 'the branch to start from (default: the one checked out)')
    .option('--no-sandbox', NO_SANDBOX)
    .option('--json', 'print only the result, as JSON')
    .addHelpText(
      'before',
      examples('cplat run "rename getUser to findUser"', 'cplat run "fix the date test" --yes --budget usd=2'),
    )
    .action(lazy(async () => (await import('../run.ts')).run));

  program.commandsGroup('Decide and steer:');
  program
    .command('approve')
    .summary('approve the waiting commit, flags included, and land it')
    .argument('[run]', RUN_HELP)
    .option('-y, --yes', 'on a terminal, do not show the review and ask first')
    .option('--json', 'print only the result, as JSON')
    .addHelpText('before', examples('cplat approve', 'cplat approve 007'))
    .action(lazy(orForJob('approve', async () => (await import('./approve.ts')).approve)));

  program
    .command('deny')
    .summary('end a run and keep its branch, or send it back')
    .argument('[run]', RUN_HELP)
    .option('--reason <text>', 'send the work back with this as a new task, then verify and ask again')
    .option('--detach', 'with --reason: put the work in the queue, and return')
    .option('--json', 'print only the result, as JSON')
    .addHelpText('before', examples('cplat deny', 'cplat deny 007 --reason "quote fields that hold commas"'))
    .action(lazy(orForJob('deny', async () => (await import('./deny.ts')).deny)));

  program
    .command('skip')
    .summary('drop a task, with its check and its red tests')
    .argument('<unit>', 'task:<id>; or red-tests, or verification (its review, never its gates)')
    .option('--run <run>', RUN_HELP)
    .option('--json', 'print only the result, as JSON')
    .addHelpText('before', examples('cplat skip task:t3 && cplat resume'))
    .action(lazy(async () => (await import('./skip.ts')).skip));
}
