type StopReason = 'cancelled' | 'timeout' | 'shutdown' | 'lease lost';

interface Watcher {
  /** The job is to stop, and the work under way has its grace period to finish. */
  warn?(): void;
  kill(): void;
}

/** Carries the decision to stop a job to whatever is running for it. The first reason is the one that counts. */
export class Stopper {
  reason: StopReason | undefined;
  /** Set from the contract; 0 makes every stop immediate. */
  graceMs = 0;
  readonly #watchers = new Set<Watcher>();

  stop(reason: StopReason): void {
    const isFirst = this.reason === undefined;
    this.reason ??= reason;
    const isRequest = reason === 'cancelled' || reason === 'shutdown';
    if (!isFirst || !isRequest || this.graceMs === 0) this.#kill();
    else {
      for (const watcher of this.#watchers) watcher.warn?.();
      setTimeout(() => this.#kill(), this.graceMs).unref();
    }
  }

  /** Work that starts after a stop gets no grace. */
  watch(watcher: Watcher): Disposable {
    if (this.reason) watcher.kill();
    this.#watchers.add(watcher);
    return { [Symbol.dispose]: () => void this.#watchers.delete(watcher) };
  }

  #kill(): void {
    for (const watcher of this.#watchers) watcher.kill();
  }
}
