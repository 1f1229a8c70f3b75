import { Argument, type Command } from 'commander';
import { examples, lazy } from '../lazy.ts';

/** These join the group that `init` begins. */
export function registerUpkeep(program: Command): void {
  program
    .command('doctor')
    .summary('check this machine and project, and say how to mend them')
    .option('--gates', 'also run the gates, in this checkout')
    .option('--worker', 'check what cplat player needs instead (default where CPLAT_CONTEXT=worker)')
    .option('--json', 'print the checks as JSON')
    .addHelpText('before', examples('cplat doctor', 'cplat doctor --gates', 'cplat doctor --worker'))
    .action(lazy(async () => (await import('./doctor.ts')).doctor));

  program
    .command('clean')
    .summary('remove the worktrees and logs of finished runs')
    .argument('[run]', 'only this run (default: all that are landed, built or denied)')
    .option('--run <run>', 'the same')
    .option('--dry-run', 'say what would go, and remove nothing')
    .option('--json', 'print the result as JSON')
    .addHelpText('before', examples('cplat clean --dry-run', 'cplat clean', 'cplat clean 007'))
    .action(lazy(async () => (await import('./clean.ts')).clean));

  program
    .command('completions')
    .summary("print a shell's tab completion")
    .addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish']))
    .addHelpText(
      'before',
      examples(
        'eval "$(cplat completions bash)"    in ~/.bashrc',
        'eval "$(cplat completions zsh)"     in ~/.zshrc, after compinit',
        'cplat completions fish > ~/.config/fish/completions/cplat.fish',
      ),
    )
    .action(lazy(async () => (await import('./completions.ts')).completions));

  program
    .command('complete [words...]', { hidden: true })
    .action(lazy(async () => (await import('./complete.ts')).complete));
}
