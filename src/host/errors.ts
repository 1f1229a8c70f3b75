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

export function newerFormat(path: string, version: number): Refusal {
  return new Refusal(
    `${path} has format version ${version}, written by a newer cplat; it was left untouched.\nUpgrade cplat, then type the same command again.`,
  );
}
