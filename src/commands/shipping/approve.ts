import { Refusal } from '../../host/errors.ts';
import { stoppedAsUnapproved } from '../../supervisor/landing/unapproved.ts';
import { launchRun } from '../../supervisor/start/enter.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { openStore } from '../store.ts';
import type { RunFlags } from './flags.ts';
import { answerFor, awaitsAnswer, canAsk, runInTerminal } from './in-terminal.ts';

export function approve(name: string | undefined, { yes, ...flags }: Pick<RunFlags, 'json' | 'yes'>): Promise<number> {
  const store = openStore();
  const history = store.find(name);
  const { state, next } = statusFromLedger(store, history);
  const approvedEarlier = history.approval?.verdict === 'allow' && state !== 'denied';
  const asked = state === 'waiting' || (state === 'escalated' && stoppedAsUnapproved(history));
  if (!asked && state !== 'landed' && !approvedEarlier) {
    throw new Refusal(
      `${history.id} is not waiting for approval: it is ${state}.\nType: ${state === 'denied' ? `cplat ship ${history.id}` : next}`,
    );
  }
  if (awaitsAnswer(history) && !yes && canAsk(flags)) return runInTerminal(flags, async () => ({ history }));
  const answer = asked ? answerFor(history, 'allow') : undefined;
  return runInTerminal(flags, (launch) => launchRun({ ...launch, answer }, history.id));
}
