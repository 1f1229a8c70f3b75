#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { warn } from './commands/output.js';
import { registerPlayer } from './commands/player/register.js';
import { EXIT, messageOf, Refusal } from './host/errors.js';

const program = new Command('cplat')
  .description('Ships a spec unattended with Claude Code, and proves that it is done.')
  .version(CPLAT_VERSION)
  .showHelpAfterError('Add --help to see examples.')
  .exitOverride();

registerPlayer(program);

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.refused;
  warn(`cplat: ${messageOf(error)}`);
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
