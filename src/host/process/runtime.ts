// Hints to the binary's runtime. Node has no such calls, nor the need for them.
interface BunRuntime {
  gc(now: boolean): void;
  unsafe: { setJITPolicy(reluctance: number): void };
}

const { Bun } = globalThis as { Bun?: BunRuntime };

/** Left to itself, the runtime lets garbage take tens of megabytes before it collects any. */
export function collectGarbage(): void {
  Bun?.gc(true);
}

/** The binary is built to compile only its hottest code, which saves memory. Long computations take half the time without that. */
export function compileHotCode(): void {
  Bun?.unsafe.setJITPolicy(1);
}
