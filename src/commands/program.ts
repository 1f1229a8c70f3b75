import { Command } from 'commander';
import { registerInspecting } from './inspecting/register.ts';
import { examples, lazy } from './lazy.ts';
import { registerPlayer } from './player/register.ts';
import { registerShipping } from './shipping/register.ts';
import { registerSteering } from './steering/register.ts';
import { registerUpkeep } from './upkeep/register.ts';

/** Every command, with its options and help. */
export function buildProgram(): Command {
  const program = new Command('cplat')
    .description('Ships a spec unattended with Claude Code, and proves that it is done.')
    .version(CPLAT_VERSION)
    .showHelpAfterError('Add --help to see examples.')
    .addHelpText(
      'before',
      examples(
        'cplat ship "add CSV export"     plan it, prove it, and ask before it lands',
        'cplat ship 007 --yes            ship docs/specs/007-*/spec.md unattended',
        'cplat status --watch            follow it from another terminal',
      ),
    )
    // Each command's own help has its arguments and options; here they would push the summaries past 80 columns.
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .exitOverride();

  registerShipping(program);
  program
    .command('prove')
    .helpGroup('Ship:')
    .summary("prove any branch's change with its tests and mutants; needs no agent")
    .argument('[ref]', 'the branch or commit to judge (default: HEAD)')
    .option('--base <ref>', 'judge the change since it left this (default: the default branch)')
    .option('--spec <spec>', "ask for a new test for each of this spec's criteria")
    .option('--revises <glob>', 'older tests here were meant to change (repeatable)', (glob, all: string[] = []) => [
      ...all,
      glob,
    ])
    .option('--allow-red', 'excuse the tests that fail on the base too')
    .option('--no-sandbox', "run the project's commands unconfined")
    .option('--json', 'print the proof as JSON')
    .option('--markdown', 'print it as Markdown')
    .option('--html <file>', 'also write it as a page')
    .addHelpText(
      'before',
      examples(
        'cplat prove',
        'cplat prove fix-login --base develop',
        'cplat prove --spec 007 --revises test/count.test.js',
      ),
    )
    .addHelpText('after', '\nExits 0 when proved, 1 when a gate fails, 2 on bad usage, and 3 when flagged.')
    .action(lazy(async () => (await import('./prove.ts')).prove));
  registerSteering(program);
  registerInspecting(program);

  program.commandsGroup('Set up:');
  program
    .command('init')
    .summary('write cplat.yaml from what the project shows')
    .option('--force', 'replace an existing cplat.yaml')
    .option('--json', 'print the result as JSON')
    .addHelpText('before', examples('cplat init', 'cplat init --force    detect again, and replace the file'))
    .action(lazy(async () => (await import('./init.ts')).init));
  registerUpkeep(program);
  program.helpCommand('help [command]', "show a command's examples and options");

  program.commandsGroup('Bounded pipelines, for CI and servers:');
  registerPlayer(program);

  program.command('reap <owner> <groups>', { hidden: true }).action(lazy(async () => (await import('./reap.ts')).reap));

  return program;
}
