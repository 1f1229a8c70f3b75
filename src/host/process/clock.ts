// The clock for timeouts and budgets. The system's runs on through sleep on macOS, and for a stopped process everywhere,
// so this one is read twice a second, and a longer gap between two readings means that nothing was running.
const READ_EVERY_MS = 500;
const LONGEST_GAP_MS = 1000;

let lastRead: number | undefined;
let awake = 0;

/** Milliseconds for which this process has been able to run, since the first call. */
export function awakeMs(): number {
  if (lastRead === undefined) setInterval(awakeMs, READ_EVERY_MS).unref();
  const now = performance.now();
  awake += Math.min(now - (lastRead ?? now), LONGEST_GAP_MS);
  lastRead = now;
  return awake;
}

/** setTimeout fires at once for anything longer. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `expire` once that much waking time has passed, which may be infinite. Returns what cancels it. */
export function afterAwake(ms: number, expire: () => void): () => void {
  const due = awakeMs() + ms;
  const arm = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        if (awakeMs() < due) timer = arm();
        else expire();
      },
      Math.min(Math.max(due - awakeMs(), 1), LONGEST_TIMER_MS),
    );
  let timer = arm();
  return () => clearTimeout(timer);
}
