import { existsSync } from 'node:fs';
import { Refusal } from '../host/errors.ts';
import type { Image } from './blocks/installed.ts';
import { type Grant, obtainCredentials, Unobtainable, VaultFault } from './credentials/vault.ts';
import { type Problem, WORKSPACE } from './definition/format.ts';
import type { Plan } from './definition/plan.ts';
import { hasReference } from './definition/references.ts';
import { placesOf } from './definition/scope.ts';
import { asksModel, blockUses, type Step } from './definition/step.ts';
import { contractProblems, type Policy, type Route, routeFor, stepProblems } from './policy.ts';
import { programFault } from './sandbox/program.ts';
import { keyFor } from './steps/invoker.ts';

/** The job is sound, and this machine lacks something for it. Another may play it. */
export class CannotPlayHere extends Refusal {}

/** This machine can play no job that needs its vault, until someone mends it. */
export class PlayerBroken extends CannotPlayHere {}

/** Puts a refusal down to this machine. */
export async function blameMachine<T>(check: () => T | Promise<T>, Kind = CannotPlayHere): Promise<T> {
  try {
    return await check();
  } catch (error) {
    throw error instanceof Refusal ? new Kind(error.message) : error;
  }
}

/** The routes that a step may take; more than one if its model is known only when it runs. */
function routesOf(step: Step, plan: Plan, policy: Policy): Route[] {
  if (!asksModel(step)) return [];
  const { model } = step.with;
  const models = hasReference(model) ? policy.routes.flatMap((route) => route.models ?? ['']) : [model];
  return models.map((it) => routeFor(policy, plan.definition.scope.privacy, it)).filter((it) => typeof it !== 'string');
}

/** What this machine lacks for a step to start. */
function lacking(step: Step, routes: Route[]): Problem[] {
  const { block, scope, at } = step;
  const fault = programFault(step);
  const absent = placesOf(scope).filter((place) => place !== WORKSPACE && !existsSync(place));
  const lacksKey = routes.some((route) => !route.credential && !keyFor(route, new Map()));
  return [
    ...(fault ? [`${block.name} ${fault}`] : []),
    ...absent.map((place) => `${block.name} needs ${place}, which does not exist here.`),
    ...(lacksKey
      ? ['the model route has no key. Set ANTHROPIC_API_KEY for the player, or give the route a credential.']
      : []),
  ].map((message) => ({ at, message }));
}

/** Refuses an image with another digest. To `check` it unpacks none. */
export async function prepareImages(
  images: (Image | undefined)[],
  use: 'check' | 'sandbox' | 'no sandbox',
): Promise<void> {
  for (const image of new Set(images)) {
    if (!image) continue;
    if (use === 'no sandbox')
      image.refuse('a container block runs only in the sandbox, which needs Linux and bubblewrap.');
    await (await import('./blocks/image.ts')).prepareImage(image, { wantsRoot: use === 'sandbox' });
  }
}

export const imagesOf = (steps: Step[]): (Image | undefined)[] => blockUses(steps).map(({ block }) => block.own?.image);

interface Request {
  job: string;
  /** The steps that may really run. */
  toRun: Step[];
  /** A replay asks only for what those steps need, not for the whole declared scope. */
  isReplay: boolean;
  isSandboxed: boolean;
  ttlMs: number;
}

/** The part of pre-flight that depends on the machine. It ends by asking the vault. */
export async function preflight(plan: Plan, policy: Policy, request: Request): Promise<Grant> {
  const { job, isReplay, isSandboxed, ttlMs } = request;
  const toRun = request.toRun.flatMap((step) => [step, ...step.tools]);
  plan.refuseIfAny(isReplay ? [] : contractProblems(plan, policy));
  plan.refuseIfAny(toRun.flatMap((step) => stepProblems(step, plan, policy)));
  await blameMachine(async () => {
    await prepareImages(imagesOf(toRun), isSandboxed ? 'sandbox' : 'no sandbox');
    plan.refuseIfAny(toRun.flatMap((step) => lacking(step, routesOf(step, plan, policy))));
  });
  const declared = plan.definition.scope.credentials;
  const names = [
    ...(isReplay ? toRun.flatMap(({ scope }) => scope.credentials) : declared),
    ...toRun.flatMap((step) => routesOf(step, plan, policy)).flatMap(({ credential }) => credential ?? []),
  ];
  return obtainCredentials(policy.vault, [...new Set(names)], job, ttlMs).catch(async (error) => {
    if (error instanceof Unobtainable) {
      const index = declared.indexOf(error.credential ?? '');
      const refuse = (): void =>
        plan.refuseIfAny([{ at: ['scope', 'credentials', ...(index < 0 ? [] : [index])], message: error.message }]);
      await (error instanceof VaultFault ? blameMachine(refuse, PlayerBroken) : refuse());
    }
    throw error;
  });
}
