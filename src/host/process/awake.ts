import { startJob } from './job.ts';

const INHIBITORS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=idle', '--who=cplat', '--why=A run is in progress', 'cat'],
};

/**
 * Keeps the machine from idle sleep until this is disposed, where the system has a way.
 * `cat` holds the inhibitor, and exits when its input closes.
 */
export function keepAwake(): AsyncDisposable {
  const inhibitor = INHIBITORS[process.platform];
  const job = inhibitor && startJob(inhibitor, { cwd: '/', stdin: 'pipe' });
  return {
    async [Symbol.asyncDispose]() {
      job?.stdin?.end();
      await job?.end();
      await job?.exit;
    },
  };
}
