import { Refusal, unlessItFails } from '../host/errors.ts';
import type { InstalledBlocks } from './blocks/installed.ts';
import { planOf } from './definition/plan.ts';
import { expand } from './definition/references.ts';
import { isCall, isOutside, type Step } from './definition/step.ts';
import { type DifferentValue, differences } from './differences.ts';
import { hashesOf, type Job, newJob, type Recording, type StepResult } from './job.ts';
import { type Player, play } from './play.ts';
import type { Stopper } from './stopper.ts';

interface Difference {
  step: string;
  block: string;
  hash: 'input' | 'output';
  recorded: string | null;
  replayed: string | null;
  /** Whether the installed block is another than the one that the job pinned. */
  blockChanged: boolean;
  values: DifferentValue[];
}

export interface Replay {
  job: string;
  status: 'same' | 'differs' | 'stopped';
  firstDifference: Difference | null;
  steps: StepResult[];
  /** The steps and tool calls that really ran. The others reach outside, and were taken from the record. */
  ran: string[];
  error?: string;
}

/** Inputs are not stored, but follow from what is. */
function recordedInput(step: Step, recording: Recording): unknown {
  return unlessItFails(() => (isCall(step) ? step.with : expand(step.with, recording)));
}

/** Plays a job again on the blocks installed now, as far as it got and no further, and stops at the first hash that differs. */
export async function replay(
  original: Job,
  installed: InstalledBlocks,
  player: Player,
  stopper: Stopper,
): Promise<Replay> {
  const { id, recording, pins } = original;
  if (!original.endedAt)
    throw new Refusal(`Job ${id} has not been played to its end. To see where it is: cplat pipeline show ${id}`);
  if (original.steps.length === 0) throw new Refusal(`Job ${id} recorded no step, so there is nothing to replay.`);
  if (!recording)
    throw new Refusal(
      `The recorded data of job ${id} is past its retention and was deleted, so it cannot be replayed.`,
    );

  const whole = planOf(original.source, installed, { sha256: pins.sha256 });
  // An unfinished step that reaches outside has no output to feed, and must not be tried for real.
  const reached = whole.steps.slice(0, original.steps.length).filter((step, index) => {
    const isSettled = Object.hasOwn(recording.steps, step.id) || original.steps[index]?.skipped;
    return isSettled || (original.status === 'failed' && !isOutside(step));
  });
  const plan = { ...whole, definition: { ...whole.definition, outputs: {} }, steps: reached };
  const { steps, calls = [] } = original;
  const job = { ...newJob(plan, recording.inputs, installed.dir), ...structuredClone({ recording, steps, calls }) };
  // So that only what runs now has one.
  for (const earlier of [...job.steps, ...job.calls]) earlier.worker = undefined;
  const result: Replay = { job: id, status: 'same', firstDifference: null, steps: [], ran: [] };

  await play(
    {
      ...{ plan, job, stopper, replayOf: id },
      save: async () => {},
      afterStep(step, now, input, outcome) {
        if (result.firstDifference) return false;
        if (!isCall(step)) result.steps.push(hashesOf(now));
        if (now.worker) result.ran.push(now.id);
        const then = [...steps, ...calls].find((it) => it.id === now.id) ?? now;
        const hash = (['input', 'output'] as const).find((side) => now[`${side}Hash`] !== then[`${side}Hash`]);
        if (!hash || stopper.reason) return true;
        const output = outcome && 'output' in outcome ? outcome.output : undefined;
        // A step that did not start has no input, and its error says more.
        const side = input ? hash : 'output';
        result.firstDifference = {
          ...{
            step: now.id,
            block: now.block,
            hash: side,
            recorded: then[`${side}Hash`],
            replayed: now[`${side}Hash`],
          },
          blockChanged: step.kind === 'block' && pins.blocks[step.block.name] !== step.block.hash,
          values:
            side === 'output'
              ? differences(recording.steps[now.id], output)
              : differences(recordedInput(step, recording), input),
        };
        if (outcome && 'error' in outcome) result.error = `Step ${now.id} (${now.block}) failed: ${outcome.error}`;
        return false;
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
