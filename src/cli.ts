#!/usr/bin/env node
import { codeOf, EXIT, messageOf, Refusal } from './host/errors.ts';

async function runCommand(): Promise<void> {
  // zod would compile each schema on first use, which costs a short-lived process more than it saves.
  Object.assign(globalThis, { __zod_globalConfig: { jitless: true } });
  // A reader that has gone, such as `head` or a closed terminal, must not take a run down with it.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const { CommanderError } = await import('commander');
  const { buildProgram } = await import('./commands/program.ts');
  try {
    await buildProgram().parseAsync();
  } catch (error) {
    process.exitCode =
      error instanceof CommanderError ? (error.exitCode === 0 ? EXIT.done : EXIT.refused) : await report(error);
  }
}

async function report(error: unknown): Promise<number> {
  const { warn } = await import('./commands/output.ts');
  warn(`cplat: ${messageOf(error)}`);
  if (codeOf(error) === 'ENOSPC') warn('The disk is full. Free some space, then type the same command again.');
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}

const [group, verb, block = ''] = process.argv.slice(2);
// The player starts cplat inside the sandbox for each built-in block, where commander would be half of the step's time.
if (group === 'block' && verb === 'serve')
  process.exitCode = await (await import('./player/blocks/serve.ts')).serve(block);
else await runCommand();
