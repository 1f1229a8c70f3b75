export const EXIT = { done: 0, failed: 1, refused: 2, waiting: 3 } as const;

/** Bad input or a machine that is not ready. The message says what happened and what to type next; the CLI exits 2. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For `catch`: a refusal becomes undefined, and any other error goes on. */
export function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
}

export function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return ignoreRefusal(error);
  }
}

/** For a look at something that is only a hint, where no cause of failure matters. */
export function unlessItFails<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function newerFormat(path: string, version: number): Refusal {
  return new Refusal(
    `${path} has format version ${version}, written by a newer cplat; it was left untouched.\nUpgrade cplat, then type the same command again.`,
  );
}
