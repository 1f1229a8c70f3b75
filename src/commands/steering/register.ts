import type { Command } from 'commander';
import { examples, lazy, RUN_HELP } from '../lazy.ts';

/** These join the group that `approve`, `deny` and `skip` begin. */
export function registerSteering(program: Command): void {
  program
    .command('note')
    .summary('give the next sessions a hint')
    .argument('<text...>', 'goes into every later prompt of the run')
    .option('--run <run>', RUN_HELP)
    .option('--json', 'print the ledger entry')
    // A note may start with a dash.
    .allowUnknownOption()
    .addHelpText(
      'before',
      examples('cplat note "use the parser in src/csv.ts"', 'cplat note --run 007 "the API is v2, not v1"'),
    )
    .action(lazy(async () => (await import('./note.ts')).note));

  program
    .command('done')
    .summary("in a run's worktree: check the unit's work, and commit it if it passes")
    .argument('[subject...]', "the commit's subject (default: the task's title)")
    .option('--blocked <why>', 'give up, or ask the operator a question')
    .addHelpText(
      'before',
      examples('cplat done "Quote fields that hold commas"', 'cplat done --blocked "Which delimiter is meant?"'),
    )
    .action(lazy(async () => (await import('./done.ts')).done));

  program
    .command('stop')
    .summary('end a run at its next checkpoint; `resume` continues it')
    .argument('[run]', RUN_HELP)
    .option('--run <run>', 'the same')
    .option('--now', 'end the session at once, and wait until it is gone')
    .option('--json', 'print the status, as JSON')
    .addHelpText('before', examples('cplat stop', 'cplat stop --now --run 007'))
    .action(lazy(async () => (await import('./stop.ts')).stop));

  program
    .command('open')
    .summary("talk to claude in a run's worktree, where it left off")
    .argument('[run]', RUN_HELP)
    .option('--run <run>', 'the same')
    .option('--new', 'start a new conversation there')
    .option('--shell', 'open your shell there instead')
    .addHelpText('before', examples('cplat open && cplat resume', 'cplat open 007 --shell'))
    .action(lazy(async () => (await import('./open.ts')).open));
}
