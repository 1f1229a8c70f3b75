import { type Command, InvalidArgumentError, Option } from 'commander';
import { examples, lazy, RUN_HELP } from '../lazy.ts';
import { orForJob } from '../player/job-id.ts';

function lineCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It takes a whole number.');
  return Number(text);
}

function types(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text.split(',').map((type) =>
      type
        .trim()
        .toLowerCase()
        .replace(/\.\*?$/, ''),
    ),
  ];
}

export function registerInspecting(program: Command): void {
  program.commandsGroup('Watch:');
  program
    .command('status')
    .summary('units, commits, spend, and the command to type next')
    .argument('[run]', RUN_HELP)
    .option('-a, --all', 'a line for every run')
    .option('-w, --watch', 'keep it up to date until the run ends')
    .option('--json', 'print JSON; with --watch, a line for each change')
    .addHelpText('before', examples('cplat status', 'cplat status 007 --watch', 'cplat status --all'))
    .action(lazy(orForJob('show', async () => (await import('./status.ts')).status)));

  program
    .command('review')
    .summary('what a run changed and what proves it: read this before you approve')
    .argument('[run]', RUN_HELP)
    .option('-a, --all', 'sum up every run that is unfinished or ended in the last day')
    .option('--json', 'print JSON')
    .addOption(new Option('--markdown', 'print Markdown').conflicts('json'))
    .option('--html <file>', 'also write one page, with the diff')
    .addHelpText('before', examples('cplat review', 'cplat review --all', 'cplat review 007 --html review.html'))
    .action(lazy(async () => (await import('./review.ts')).review));

  program
    .command('logs')
    .summary("read a unit's sessions: messages, commands, gate output")
    .argument('[unit]', 'a unit, or pre-flight (default: the one last worked on)')
    .option('--run <run>', RUN_HELP)
    .option('-a, --all', 'every unit of the run')
    .option('-f, --follow', 'go on printing until the run ends')
    .option('--full', 'with the prompts, and no output cut short')
    .option('--json', 'print a JSON object a line')
    .addHelpText('before', examples('cplat logs --follow', 'cplat logs task:t2', 'cplat logs plan --run 007 --full'))
    .action(lazy(orForJob('show', async () => (await import('./logs.ts')).logs)));

  program
    .command('ledger')
    .summary('what happened, entry by entry; `ledger stats` adds it up')
    .argument('[run]', 'a run, a job, or `stats` (default: the latest run)')
    .option('-a, --all', 'the entries of every run and job')
    .option('--unit <unit>', 'only this unit')
    .option('--type <type>', 'only this type, such as gate or session (repeatable)', types)
    .option('--since <time>', 'only from then on: 2h, 7d, 2027-01-31')
    .option('-n, --lines <n>', 'only the last n', lineCount)
    .option('-f, --follow', 'go on printing entries as they are written')
    .option('--json', 'print the entries as stored, one a line')
    .addHelpText(
      'before',
      examples(
        'cplat ledger -n 20 --follow',
        'cplat ledger 007 --unit task:t2 --type gate',
        'cplat ledger --all --type escalated --since 7d',
        'cplat ledger stats',
      ),
    )
    .action(
      lazy(async (name) =>
        name === 'stats' ? (await import('./stats.ts')).stats : (await import('./ledger.ts')).ledger,
      ),
    );
}
