import type { Options } from './options.ts';

type Handler = (...args: never[]) => number | Promise<number>;
type Flags = Options & { run?: string; watch?: boolean; follow?: boolean };

const JOB_ID = /^\d{8}-\d{6}-[0-9a-f]{10}$/;

/** Lets a command for runs take a job's id too, and do for the job what `cplat pipeline <verb>` does. */
export function orForJob(verb: 'show' | 'approve' | 'deny', load: () => Promise<Handler>): () => Promise<Handler> {
  return async () =>
    async (...args: never[]) => {
      const [name, flags] = args as unknown as [string | undefined, Flags];
      const id = [name, flags.run].find((it) => JOB_ID.test(it ?? ''));
      if (!id) return (await load())(...args);
      const command = verb === 'show' ? (await import('./show.ts')).show : (await import('./answer.ts'))[verb];
      return command(id, { ...flags, wait: flags.watch || flags.follow });
    };
}
