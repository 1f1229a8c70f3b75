import { MODEL_CALL } from '../blocks/catalog.ts';
import type { Block } from '../blocks/installed.ts';
import type { Condition } from './conditions.ts';
import { type JsonObject, type Scope, WORKSPACE } from './format.ts';
import { placesOf, reachesOutside } from './scope.ts';

/** A step of a pipeline, or one call that an agent makes. Those that the player does itself have a stand-in block. */
export interface Step {
  kind: 'block' | 'assert' | 'approval' | 'agent';
  id: string;
  block: Block;
  with: JsonObject;
  /** All that the step's block is given. */
  scope: Scope;
  /** It is skipped unless all of them hold. */
  conditions: Condition[];
  assertion?: Condition;
  /** An agent's. The id of each is the name that the model calls it by, and `with` is what the model cannot choose. */
  tools: Step[];
  /** The keys that lead to it in the definition. */
  at: PropertyKey[];
}

/** Every place where these steps may start a block. */
export function blockUses(steps: Step[]): Step[] {
  return steps.flatMap((step) => (step.kind === 'block' ? step : step.tools));
}

export const isCall = ({ id }: Pick<Step, 'id'>): boolean => id.includes('.');

export function asksModel({ kind, block }: Step): boolean {
  return kind === 'agent' || block.id === MODEL_CALL;
}

/** Whether it pays for a model, asks a person, or can see or change anything but the job's own values and files. */
export function isOutside(step: Step): boolean {
  return asksModel(step) || step.kind === 'approval' || reachesOutside(step.scope);
}

/** Whether to run it twice could do something twice. */
export function isWrite(step: Step): boolean {
  return isOutside(step) && !step.block.repeatable;
}

/** The other built-in blocks write files and read none. */
export function readsWorkspace({ block, scope, tools }: Step): boolean {
  return (Boolean(block.runsAnything) && placesOf(scope).includes(WORKSPACE)) || tools.some(readsWorkspace);
}

export function writesWorkspace({ scope }: Step): boolean {
  return scope.filesystem.write.includes(WORKSPACE);
}
