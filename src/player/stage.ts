import { appendFileSync, unlinkSync } from 'node:fs';
import { messageOf } from '../host/errors.ts';
import { parseJson } from '../host/files/files.ts';
import { lastChars, oneLine } from '../host/text/text.ts';
import { MODEL_CALL } from './blocks/catalog.ts';
import type { Call } from './blocks/context.ts';
import type { ModelRequest } from './broker.ts';
import { type JsonObject, type Privacy, variableFor } from './definition/format.ts';
import { misfit } from './definition/json-schema.ts';
import { numberFault } from './definition/numbers.ts';
import type { Step } from './definition/plan.ts';
import { hashOf } from './hash.ts';
import { type Policy, type Route, routeFor } from './policy.ts';
import { isOutside } from './recorded.ts';
import { Redaction } from './redaction.ts';
import { BlockProcess } from './sandbox/block-process.ts';
import { launchOf, type Setting } from './sandbox/launch.ts';
import type { EgressProxy } from './sandbox/proxy.ts';
import type { Scratch } from './scratch.ts';
import type { Stopper } from './stopper.ts';

const SHOWN_ERROR = 2000;
const MOST_DEPTH = 200;

export type Outcome = { exitCode: 0; output: unknown } | { exitCode: number | null; error: string; breach?: string };

interface StageSetting {
  job: string;
  /** Undefined runs blocks with no sandbox. */
  bwrap: string | undefined;
  policy: Policy;
  privacy: Privacy;
  scratch: Scratch;
  credentials: Map<string, string>;
  /** When the job's time is up, in epoch milliseconds. */
  deadline: number;
  stopper: Stopper;
  onDenied(step: string, host: string, reason: string): void;
}

/** A route with an address of its own never gets the key that is meant for Anthropic's. */
export function keyFor(route: Route, credentials: Map<string, string>): string | undefined {
  if (route.credential) return credentials.get(route.credential);
  return route.url ? 'none' : process.env.ANTHROPIC_API_KEY || undefined;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part));
}

/** Where one job's blocks run. Whatever leaves it fits the block's schema and holds no credential. */
export class Stage {
  readonly #setting: StageSetting;
  readonly #redaction: Redaction;
  #ready: { step: Step; process: BlockProcess } | undefined;

  constructor(setting: StageSetting) {
    this.#setting = setting;
    this.#redaction = new Redaction([...setting.credentials.values()]);
  }

  /** Builds a step's sandbox ahead of time, which is most of what a short step costs. Its block does not start yet. */
  prepare(step: Step | undefined): void {
    if (step && this.#setting.bwrap && !isOutside(step))
      this.#ready = { step, process: this.#start(step, { held: true }) };
  }

  async invoke(step: Step, input: JsonObject, next?: Step): Promise<Outcome> {
    const unfit = misfit(input, step.block.input);
    if (unfit) return { exitCode: null, error: `its input does not fit the block's schema: ${unfit}` };

    const outcome = await (step.block.id === MODEL_CALL ? this.#broker(input) : this.#spawn(step, input, next));
    if ('error' in outcome)
      return { ...outcome, error: lastChars(this.#redaction.text(outcome.error).trim(), SHOWN_ERROR) };
    if (isDeeperThan(MOST_DEPTH, outcome.output))
      return { exitCode: 0, error: `its output is nested over ${MOST_DEPTH} deep` };
    const output = this.#redaction.value(outcome.output);
    const wrong = misfit(output, step.block.output);
    return wrong
      ? { exitCode: 0, error: `its output does not fit the block's schema: ${wrong}` }
      : { exitCode: 0, output };
  }

  close(): void {
    this.#ready?.process.close();
    this.#ready = undefined;
  }

  async #broker(input: JsonObject): Promise<Outcome> {
    const { policy, privacy, credentials, stopper } = this.#setting;
    const route = routeFor(policy, privacy, input.model);
    if (typeof route === 'string') return { exitCode: 1, error: route };
    const key = keyFor(route, credentials);
    const redaction = new Redaction(key && key !== 'none' ? [key] : []);
    const abort = new AbortController();
    const unwatch = stopper.watch({ kill: () => abort.abort() });
    try {
      const { callModel } = await import('./broker.ts');
      return {
        exitCode: 0,
        output: redaction.value(await callModel(input as unknown as ModelRequest, route, key, abort.signal)),
      };
    } catch (error) {
      return { exitCode: 1, error: redaction.text(messageOf(error)) };
    } finally {
      unwatch();
    }
  }

  async #proxyFor({ id, scope }: Step, denials: Set<string>): Promise<EgressProxy | undefined> {
    if (scope.network.length === 0) return undefined;
    const { startProxy } = await import('./sandbox/proxy.ts');
    return startProxy({
      hosts: scope.network,
      privateHosts: this.#setting.policy.privateHosts,
      onDenied: (asked, reason) => {
        const host = oneLine(this.#redaction.text(asked), 100);
        // Bounded, or a block could fill the ledger.
        if (denials.size >= 10 || denials.has(`${host} ${reason}`)) return;
        denials.add(`${host} ${reason}`);
        this.#setting.onDenied(id, host, reason);
      },
    });
  }

  #start(step: Step, more: Pick<Setting, 'proxySocket' | 'held'>): BlockProcess {
    const { job, bwrap, scratch, credentials } = this.#setting;
    const secrets = step.scope.credentials.map((name) => [variableFor(name), credentials.get(name) ?? '']);
    const env = step.block.own ? { ...Object.fromEntries(secrets), CPLAT_IDEMPOTENCY_KEY: `${job}-${step.id}` } : {};
    return new BlockProcess(
      launchOf(step, { bwrap, scratch, env, ...more }),
      step.block.own && scratch.inputFile(step.id),
    );
  }

  async #spawn(step: Step, input: JsonObject, next: Step | undefined): Promise<Outcome> {
    const { job, policy, credentials, deadline, stopper, scratch } = this.#setting;
    const { block, scope } = step;
    const token = credentials.get(scope.credentials[0] ?? '');
    const call: Call<JsonObject> = { input, token, idempotencyKey: `${job}-${step.id}`, deadline };
    const denials = new Set<string>();
    const proxy = await this.#proxyFor(step, denials);
    try {
      if (this.#ready?.step !== step) this.close();
      if (block.own) appendFileSync(scratch.inputFile(step.id), `${JSON.stringify(input)}\n`);
      const process = this.#ready?.process ?? this.#start(step, { proxySocket: proxy?.socket });
      const asking = process.ask(block.own ? undefined : call, { ...policy.limits, ...block.limits }, stopper);
      if (block.own) unlinkSync(scratch.inputFile(step.id));
      // A built-in block keeps nothing between calls, so one process can serve steps in a row that have the same scope.
      const stays =
        next && !block.own && !isOutside(next) && next.block.id === block.id && hashOf(next.scope) === hashOf(scope);
      this.#ready = stays ? { step: next, process } : undefined;
      if (!stays) this.prepare(next);
      const { exitCode, stdout, stderr, breach } = await asking;
      if (!stays) process.close();

      if (breach) return { exitCode, error: `it ${breach}`, breach };
      if (exitCode !== 0) {
        const unsaid = [...denials].filter((denial) => !stderr.includes(denial));
        return { exitCode, error: [stderr.trim() || `it exited with ${exitCode}`, ...unsaid].join('\n') };
      }
      const output = parseJson(stdout.trim());
      if (output !== undefined) {
        // On the redacted text, or a credential of digits could be named.
        const fault = block.own && numberFault(this.#redaction.text(stdout));
        return fault ? { exitCode, error: `in its output, ${fault}` } : { exitCode, output };
      }
      return {
        exitCode,
        error: `it must print one JSON value on stdout, and printed: ${oneLine(this.#redaction.text(stdout)) || 'nothing'}`,
      };
    } finally {
      proxy?.close();
    }
  }
}
