import type { Command } from 'commander';
import { lazy } from '../lazy.js';

export function registerInspecting(program: Command): void {
  program.commandsGroup('Watch:');
  program
    .command('status')
    .argument('[run]')
    .option('--json')
    .action(lazy(async () => (await import('./status.js')).status));
  program
    .command('ledger')
    .argument('[run]')
    .option('--json')
    .action(lazy(async () => (await import('./ledger.js')).ledger));
}
