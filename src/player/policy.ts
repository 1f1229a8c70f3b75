import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { configHome } from '../host/files/files.ts';
import { duration } from '../host/text/text.ts';
import {
  credentialName,
  hosts,
  type Limits,
  limitsFormat,
  MB,
  PRIVACY_CLASSES,
  type Privacy,
  type Problem,
  privacy,
  type Scope,
  scopeShape,
  WORKSPACE,
} from './definition/format.ts';
import type { Plan } from './definition/plan.ts';
import { hasReference } from './definition/references.ts';
import { excess, NO_SCOPE } from './definition/scope.ts';
import { parseSource, readSource } from './definition/source.ts';
import { asksModel, type Step } from './definition/step.ts';

const DEFAULT_LIMITS: Limits = { timeout: 24 * 3_600_000, memory: 1024 * MB, output: 8 * MB };

export interface Route {
  /** The most sensitive class of data that may be sent there. */
  privacy: Privacy;
  url?: string;
  /** The first is the default. Left out, any model may be named. */
  models?: string[];
  credential?: string;
}

export interface VaultServer {
  url: string;
  role: string;
  mount: string;
  path: string;
  namespace?: string;
}

/** The most that one machine will grant. */
export interface Policy {
  /** Absent when the machine has no policy file. */
  path?: string;
  /** Credentials and hosts are the definition's own choice: an operator is running it by hand. */
  trusting?: boolean;
  grant: Scope;
  privateHosts: string[];
  limits: Limits;
  routes: Route[];
  blocks?: string;
  /** A file's path, or a server. */
  vault: string | VaultServer;
}

function configPath(name: string): string {
  return join(configHome(), 'cplat', name);
}

export function defaultPolicy(): Policy {
  return {
    grant: NO_SCOPE,
    privateHosts: [],
    limits: DEFAULT_LIMITS,
    routes: [{ privacy: 'internal' }],
    vault: configPath('vault.yaml'),
  };
}

function readPolicy(path: string): Policy {
  const url = z.url({ protocol: /^https?$/ });
  const format = z.strictObject({
    ...scopeShape,
    privateHosts: hosts,
    limits: limitsFormat,
    blocks: z.string().optional(),
    routes: z
      .array(
        z.strictObject({
          privacy,
          url: url.optional(),
          models: z.array(z.string()).min(1).optional(),
          credential: credentialName.optional(),
        }),
      )
      .optional(),
    vault: z
      .union([
        z.string(),
        z.strictObject({
          url,
          role: z.string(),
          mount: z.string().default('secret'),
          path: z.string().default('cplat'),
          namespace: z.string().optional(),
        }),
      ])
      .optional(),
  });
  const { privateHosts, limits, blocks, routes, vault, ...grant } = parseSource(readSource(path), format).value;
  const defaults = defaultPolicy();
  const beside = (file: string): string => resolve(dirname(path), file);
  return {
    path,
    grant,
    privateHosts,
    limits: { ...defaults.limits, ...limits },
    routes: routes ?? defaults.routes,
    blocks: blocks && beside(blocks),
    vault: typeof vault === 'string' ? beside(vault) : (vault ?? defaults.vault),
  };
}

/** With no policy file, a worker grants a job its workspace and the default model route, and nothing else. */
export function loadPolicy(role: 'operator' | 'worker', named = process.env.CPLAT_POLICY): Policy {
  const path = named || [configPath('player.yaml')].find(existsSync);
  return path ? readPolicy(path) : { ...defaultPolicy(), trusting: role === 'operator' };
}

/** The first route that is cleared for this class of data and serves the model, or why there is none. */
export function routeFor({ routes, path }: Policy, needed: Privacy, model: unknown): Route | string {
  const route = routes.find(
    (it) =>
      PRIVACY_CLASSES.indexOf(it.privacy) >= PRIVACY_CLASSES.indexOf(needed) &&
      (model === undefined || !it.models || it.models.includes(String(model))),
  );
  const wanted = `${model === undefined ? '' : `for "${model}" `}is cleared for the privacy class ${needed}`;
  return route ?? `no model route ${wanted}. Add one to "routes" in ${path ?? configPath('player.yaml')}.`;
}

/** Links are followed on both sides, so that a link in a granted folder cannot lead out of it. */
function withRealPaths(scope: Scope): Scope {
  const real = (place: string): string => (place !== WORKSPACE && existsSync(place) ? realpathSync(place) : place);
  return { ...scope, filesystem: { read: scope.filesystem.read.map(real), write: scope.filesystem.write.map(real) } };
}

function denial({ path = configPath('player.yaml') }: Policy, what: string, key: string): string {
  return `this player's policy does not grant ${what}. To allow it, set ${key} in ${path}.`;
}

function beyondPolicy(scope: Scope, policy: Policy): Problem[] {
  const { read, write } = policy.grant.filesystem;
  const grant = { ...(policy.trusting ? scope : policy.grant), filesystem: { read, write: [...write, WORKSPACE] } };
  return excess(withRealPaths(scope), withRealPaths(grant)).map(({ list, index, value }) => ({
    at: ['scope', ...list, index],
    message: denial(policy, `"${value}"`, list.join('.')),
  }));
}

/** What a definition declares and this machine will not give. */
export function contractProblems({ definition: { scope, contract } }: Plan, policy: Policy): Problem[] {
  const { timeout } = policy.limits;
  const tooLong = {
    at: ['contract', 'timeout'],
    message: denial(policy, `more than ${duration(timeout)}`, 'limits.timeout'),
  };
  return [...beyondPolicy(scope, policy), ...(contract.timeout > timeout ? [tooLong] : [])];
}

/** The same for one step. Its scope lies inside the definition's as written, but a link may lead out of that. */
export function stepProblems(step: Step, { definition }: Plan, policy: Policy): Problem[] {
  const { block, scope, at } = step;
  const model = hasReference(step.with.model) ? undefined : step.with.model;
  const messages = [
    ...beyondPolicy(scope, policy).map(({ message }) => message),
    ...(['memory', 'output'] as const)
      .filter((limit) => (block.limits[limit] ?? 0) > policy.limits[limit])
      .map((limit) => denial(policy, `the ${limit} that ${block.name} asks for`, `limits.${limit}`)),
    asksModel(step) && routeFor(policy, definition.scope.privacy, model),
  ];
  return messages.filter((it) => typeof it === 'string').map((message) => ({ at, message }));
}
