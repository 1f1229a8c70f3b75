import { Refusal } from '../errors.ts';

/** Any context but `laptop` counts, so that a misspelt `worker` does not open the machine. */
export function workerSign({ CPLAT_CONTEXT: context }: NodeJS.ProcessEnv = process.env): string | undefined {
  return context && context !== 'laptop' ? `CPLAT_CONTEXT=${context}` : undefined;
}

/** A full agent has a shell and the operator's credentials, so it runs on the operator's own machine and nowhere else. */
export function requireOperatorMachine(env: NodeJS.ProcessEnv = process.env): void {
  if (env.CPLAT_CONTEXT === 'laptop') return;
  const sign = workerSign(env) ?? ['CI', 'GITHUB_ACTIONS'].find((name) => env[name]);
  if (!sign) return;
  throw new Refusal(
    [
      `${sign} is set, and a full agent must not run on CI or a worker.`,
      'Use the player there: cplat pipeline run <file>, or cplat player.',
      'If this is your own machine, set CPLAT_CONTEXT=laptop.',
    ].join('\n'),
  );
}
