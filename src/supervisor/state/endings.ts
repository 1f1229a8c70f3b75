import type { Ending } from '../../ledger/run-events.ts';

interface Meaning {
  /**
   * `attempt`: the session had its chance at the unit. `setback`: the service turned it away, and waiting mends that.
   * `dead-end`: only the operator can mend it. `cut`: it was stopped from outside.
   */
  kind: 'attempt' | 'setback' | 'dead-end' | 'cut';
  happened: string;
  /** What to do where cplat does not go on by itself. */
  remedy?: string;
}

/** What each ending of a session means, for `ship` and `run` alike. */
export const ENDINGS: Record<Ending, Meaning> = {
  finished: { kind: 'attempt', happened: 'the session finished' },
  overflow: {
    kind: 'attempt',
    happened: 'the session ran out of context',
    remedy: 'For a task of this size, type: cplat ship "<task>"',
  },
  silent: { kind: 'attempt', happened: 'the session fell silent, and was ended' },
  failed: { kind: 'attempt', happened: 'the session ended with an error' },
  limit: {
    kind: 'setback',
    happened: 'usage limit',
    remedy: 'Try again when it has lifted. If it is on one model, choose another with --model.',
  },
  outage: { kind: 'setback', happened: 'model service unavailable', remedy: 'Try again later.' },
  login: {
    kind: 'dead-end',
    happened: 'claude is not logged in, or its key was refused',
    remedy: 'Log in again with `claude auth login`, or correct ANTHROPIC_API_KEY.',
  },
  'cloud-login': {
    kind: 'dead-end',
    happened: 'claude has no valid credentials for its cloud provider',
    remedy: 'Renew them, as with `aws sso login`, `gcloud auth application-default login` or `az login`.',
  },
  billing: {
    kind: 'dead-end',
    happened: 'the account has no credit',
    remedy: 'Add credit in the billing settings, or log in to another account.',
  },
  model: {
    kind: 'dead-end',
    happened: 'the model was not found',
    remedy: 'Choose another with --model, or agent.model in cplat.yaml.',
  },
  refused: {
    kind: 'dead-end',
    happened: 'claude or its service refused the session',
    remedy: 'Mend that, or log in to another account. To see that claude works again, type: claude',
  },
  budget: {
    kind: 'cut',
    happened: 'the session reached its budget',
    remedy: 'Raise it with --budget usd=N or --budget minutes=N.',
  },
  interrupted: { kind: 'cut', happened: 'the session was interrupted' },
  killed: { kind: 'cut', happened: 'the last session was lost with its supervisor' },
};

/** For the screen, `status` and the notice. */
export function describeWait(wait: { reason: string; until: string; advice?: string }): string {
  const until = new Date(wait.until).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
  return `${wait.reason}: waiting until ${until}${wait.advice ? `. ${wait.advice}` : ''}`;
}
