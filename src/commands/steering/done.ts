import { ADDRESS_VARIABLE, type Answer, type Claim, sendDone } from '../../agent/done-channel.ts';
import { EXIT, Refusal } from '../../host/errors.ts';
import { print } from '../output.ts';

export async function done(words: string[], { blocked }: { blocked?: string }): Promise<number> {
  if (blocked?.trim() === '') throw new Refusal('--blocked needs a reason.\nType: cplat done --blocked "<why>"');
  const claim: Claim = { subject: words.join(' ') || undefined, blocked };
  const address = process.env[ADDRESS_VARIABLE];
  const answer: Answer | undefined = address
    ? await sendDone(address, claim)
    : await (await import('./done-by-hand.ts')).doneByHand(claim);
  if (!answer)
    throw new Refusal('The supervisor of this session does not answer.\nCommit your work with git, and stop.');
  print(answer.text);
  return answer.accepted ? EXIT.done : EXIT.failed;
}
