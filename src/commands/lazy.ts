/** A command takes its arguments, then its options, and resolves to the exit code. */
type Handler = (...args: never[]) => number | Promise<number>;

/** A commander action that loads its command only when it is called, which keeps every other command's start quick. */
export function lazy(load: (firstArgument: unknown) => Promise<Handler>): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const handler = await load(args[0]);
    process.exitCode = await handler(...(args as never[]));
  };
}

/** The block of examples that a command's help leads with. */
export function examples(...lines: string[]): string {
  return `Examples:\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

export const RUN_HELP = 'the run: its id, number or slug (default: the latest)';
