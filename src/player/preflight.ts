import { existsSync } from 'node:fs';
import { MODEL_CALL } from './blocks/catalog.ts';
import type { Plan, Step } from './definition/plan.ts';
import { hasReference } from './definition/references.ts';
import { placesOf, WORKSPACE } from './definition/scope.ts';
import { contractProblems, type Policy, type Route, routeFor, stepProblems } from './policy.ts';
import { programFault } from './sandbox/launch.ts';
import { keyFor } from './stage.ts';
import { type Grant, obtain, Unobtainable } from './vault.ts';

/** The routes that a step may take; more than one if its model is known only when it runs. */
function routesOf({ block, with: { model } }: Step, plan: Plan, policy: Policy): Route[] {
  if (block.id !== MODEL_CALL) return [];
  const models = hasReference(model) ? policy.routes.flatMap((route) => route.models ?? ['']) : [model];
  return models.map((it) => routeFor(policy, plan.definition.scope.privacy, it)).filter((it) => typeof it !== 'string');
}

/** What this machine lacks for a block to start. */
function lacking({ block, scope }: Step): string[] {
  const fault = programFault(block);
  const absent = placesOf(scope).filter((place) => place !== WORKSPACE && !existsSync(place));
  return [
    ...(fault ? [`${block.name} ${fault}`] : []),
    ...absent.map((place) => `${block.name} needs ${place}, which does not exist here.`),
  ];
}

interface Clearance {
  job: string;
  /** The steps that will really run. */
  toRun: Step[];
  /** A replay asks only for what those steps need, not for the whole declared scope. */
  isReplay: boolean;
  ttlMs: number;
}

/** The part of pre-flight that depends on the machine. It ends by asking the vault. */
export async function clear(plan: Plan, policy: Policy, { job, toRun, isReplay, ttlMs }: Clearance): Promise<Grant> {
  plan.refuseIfAny(isReplay ? [] : contractProblems(plan, policy));
  plan.refuseIfAny(toRun.flatMap((step) => stepProblems(step, plan, policy)));
  plan.refuseIfAny(
    toRun.flatMap((step) => {
      const lacksKey = routesOf(step, plan, policy).some((route) => !route.credential && !keyFor(route, new Map()));
      const key = lacksKey
        ? ['the model route has no key. Set ANTHROPIC_API_KEY for the player, or give the route a credential.']
        : [];
      return [...lacking(step), ...key].map((message) => ({
        at: ['steps', plan.steps.indexOf(step), 'block'],
        message,
      }));
    }),
  );
  const declared = plan.definition.scope.credentials;
  const names = [
    ...(isReplay ? toRun.flatMap(({ scope }) => scope.credentials) : declared),
    ...toRun.flatMap((step) => routesOf(step, plan, policy)).flatMap(({ credential }) => credential ?? []),
  ];
  return obtain(policy.vault, [...new Set(names)], job, ttlMs).catch((error) => {
    if (error instanceof Unobtainable) {
      const index = declared.indexOf(error.credential ?? '');
      plan.refuseIfAny([{ at: ['scope', 'credentials', ...(index < 0 ? [] : [index])], message: error.message }]);
    }
    throw error;
  });
}
