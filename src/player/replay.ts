import { Refusal } from '../host/errors.ts';
import type { BlockShelf } from './blocks/shelf.ts';
import { planOf } from './definition/plan.ts';
import { type Job, newJob, type StepResult } from './job.ts';
import { type Player, play } from './play.ts';
import { isOutside } from './recorded.ts';
import type { Stopper } from './stopper.ts';

interface Difference {
  step: string;
  block: string;
  hash: 'input' | 'output';
  recorded: string | null;
  replayed: string | null;
  /** Whether the installed block is another than the one that the job pinned. */
  blockChanged: boolean;
}

export interface Replay {
  job: string;
  status: 'same' | 'differs' | 'stopped';
  firstDifference: Difference | null;
  steps: StepResult[];
  error?: string;
}

/** Plays a job again on the blocks installed now, as far as it got and no further, and stops at the first hash that differs. */
export async function replay(original: Job, shelf: BlockShelf, player: Player, stopper: Stopper): Promise<Replay> {
  const { id, recording, pins } = original;
  if (!original.endedAt)
    throw new Refusal(`Job ${id} has not been played to its end. To see where it is: cplat pipeline show ${id}`);
  if (original.steps.length === 0) throw new Refusal(`Job ${id} recorded no step, so there is nothing to replay.`);
  if (!recording)
    throw new Refusal(
      `The recorded data of job ${id} is past its retention and was deleted, so it cannot be replayed.`,
    );

  const whole = planOf(original.source, shelf, { sha256: pins.sha256 });
  // An unfinished step that reaches outside has no output to feed, and must not be tried for real.
  const reached = whole.steps
    .slice(0, original.steps.length)
    .filter((step) => Object.hasOwn(recording.steps, step.id) || (original.status === 'failed' && !isOutside(step)));
  const definition = { ...whole.definition, outputs: {} };
  const plan = { ...whole, definition, steps: reached };
  const job = { ...newJob(plan, recording.inputs, shelf.dir), recording, steps: [...original.steps] };
  const result: Replay = { job: id, status: 'same', firstDifference: null, steps: [] };

  await play(
    {
      plan,
      job,
      stopper,
      replayOf: id,
      async afterStep(now, { block }) {
        const then = original.steps[result.steps.push(now) - 1] ?? now;
        const hash = (['input', 'output'] as const).find((side) => now[`${side}Hash`] !== then[`${side}Hash`]);
        if (!hash || stopper.reason) return true;
        const [recorded, replayed] = [then[`${hash}Hash`], now[`${hash}Hash`]];
        result.firstDifference = {
          step: now.id,
          block: now.block,
          hash,
          recorded,
          replayed,
          blockChanged: pins.blocks[block.name] !== block.hash,
        };
        // A step that failed this time ends the replay by itself, and its error is worth having.
        return now.outputHash === null;
      },
      async report({ status, error }) {
        if (result.firstDifference) result.status = 'differs';
        else if (stopper.reason) result.status = 'stopped';
        if (status === 'failed') result.error = error;
        player.ledger.append({
          run: job.id,
          type: 'replay.ended',
          replayOf: id,
          status: result.status,
          step: result.firstDifference?.step,
        });
      },
    },
    player,
  );
  return result;
}
