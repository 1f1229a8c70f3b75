import { appendFileSync, mkdtempSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../host/errors.ts';
import { parseJson } from '../../host/files/files.ts';
import { lastChars, oneLine } from '../../host/text/text.ts';
import { MODEL_CALL } from '../blocks/catalog.ts';
import type { Call } from '../blocks/context.ts';
import { Redaction } from '../credentials/redaction.ts';
import { type JsonObject, type Privacy, variableFor } from '../definition/format.ts';
import { misfit } from '../definition/json-schema.ts';
import { numberFault } from '../definition/numbers.ts';
import { valueAt } from '../definition/references.ts';
import { isOutside, type Step } from '../definition/step.ts';
import { removeTree } from '../files/remove.ts';
import { hashOf } from '../hash.ts';
import type { ModelRequest, Reply } from '../model/broker.ts';
import { type Policy, type Route, routeFor } from '../policy.ts';
import { type Answer, BlockProcess } from '../sandbox/block-process.ts';
import { launchOf, type Setting } from '../sandbox/launch.ts';
import type { EgressProxy } from '../sandbox/proxy.ts';
import { findToolchains, type Toolchains } from '../sandbox/toolchains.ts';
import type { Scratch } from '../scratch.ts';
import type { Stopper } from '../stopper.ts';
import { answerIn, type Outcome } from './outcome.ts';

const SHOWN_ERROR = 2000;
const MOST_DEPTH = 200;

interface InvokerSetting {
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

const isCommand = ({ block }: Step): boolean => Boolean(block.runsAnything) && !block.own;

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isDeeperThan(levels - 1, part));
}

/** Where one job's blocks run. Whatever leaves it fits the block's schema and holds no credential. */
export class Invoker implements Disposable {
  readonly #setting: InvokerSetting;
  readonly redaction: Redaction;
  readonly #toolchains = new Map<boolean, Toolchains>();
  #ready: { step: Step; process: BlockProcess } | undefined;

  constructor(setting: InvokerSetting) {
    this.#setting = setting;
    this.redaction = new Redaction([...setting.credentials.values()]);
  }

  /** Builds a step's sandbox ahead of time, which is most of what a short step costs. Its block does not start yet. */
  prepare(step: Step | undefined): void {
    if (step?.kind === 'block' && this.#setting.bwrap && !isOutside(step) && !isCommand(step))
      this.#ready = { step, process: this.#start(step, { held: true }) };
  }

  async invoke(step: Step, input: JsonObject, next?: Step): Promise<Outcome> {
    const unfit = misfit(input, step.block.input);
    if (unfit) return { exitCode: null, error: `its input does not fit the block's schema: ${unfit}` };

    const outcome = await (step.block.id === MODEL_CALL ? this.#modelCall(input) : this.#spawn(step, input, next));
    const shown = (text: string): string => lastChars(this.redaction.text(text).trim(), SHOWN_ERROR);
    const facts = {
      stderr: shown(outcome.stderr ?? '') || undefined,
      tokens: outcome.tokens,
      usedNoHost: outcome.usedNoHost,
    };
    if ('error' in outcome) return { ...outcome, ...facts, error: shown(outcome.error) };
    if (isDeeperThan(MOST_DEPTH, outcome.output))
      return { ...facts, exitCode: 0, error: `its output is nested over ${MOST_DEPTH} deep` };
    const output = this.redaction.value(outcome.output);
    const wrong = misfit(output, step.block.output);
    return {
      ...facts,
      exitCode: 0,
      ...(wrong ? { error: `its output does not fit the block's schema: ${wrong}` } : { output }),
    };
  }

  [Symbol.dispose](): void {
    this.#dropReady();
  }

  #dropReady(): void {
    this.#ready?.process.close();
    this.#ready = undefined;
  }

  /** The broker. Resolves to the reply, or to why there is none. */
  async askModel(request: ModelRequest): Promise<Reply | string> {
    const { policy, privacy, credentials, stopper } = this.#setting;
    const route = routeFor(policy, privacy, request.model);
    if (typeof route === 'string') return route;
    const key = keyFor(route, credentials);
    const redaction = new Redaction([...credentials.values(), ...(key && key !== 'none' ? [key] : [])]);
    const abort = new AbortController();
    using _ = stopper.watch({ kill: () => abort.abort() });
    try {
      const { callModel } = await import('../model/broker.ts');
      const reply = await callModel(request, route, key, abort.signal);
      // Thinking is signed, and must go back as it came.
      const content = reply.content.map((block) => {
        if (block.type === 'text') return { ...block, text: redaction.text(block.text) };
        return block.type === 'tool_use' ? { ...block, input: redaction.value(block.input) } : block;
      });
      return { ...reply, content };
    } catch (error) {
      return redaction.text(messageOf(error));
    }
  }

  async #modelCall({ prompt, ...request }: JsonObject): Promise<Outcome> {
    const reply = await this.askModel({ ...request, messages: [{ role: 'user', content: String(prompt) }] });
    return typeof reply === 'string' ? { exitCode: 1, error: reply } : answerIn(reply);
  }

  async #proxyFor({ id, scope }: Step, denials: Set<string>): Promise<EgressProxy | undefined> {
    if (scope.network.length === 0) return undefined;
    const { startProxy } = await import('../sandbox/proxy.ts');
    return startProxy({
      hosts: scope.network,
      privateHosts: this.#setting.policy.privateHosts,
      onDenied: (asked, reason) => {
        const host = oneLine(this.redaction.text(asked), 100);
        // Bounded, or a block could fill the ledger.
        if (denials.size >= 10 || denials.has(`${host} ${reason}`)) return;
        denials.add(`${host} ${reason}`);
        this.#setting.onDenied(id, host, reason);
      },
    });
  }

  #inputFile(step: Step): string {
    return join(this.#setting.scratch.dir, `${step.id}.json`);
  }

  #start(step: Step, more: Pick<Setting, 'proxySocket' | 'held' | 'tmp'>): BlockProcess {
    const { job, bwrap, scratch, credentials, policy } = this.#setting;
    const vault = typeof policy.vault === 'string' ? policy.vault : undefined;
    const toolchains = (whole: boolean): Toolchains =>
      this.#toolchains.getOrInsertComputed(whole, () => findToolchains(whole, vault));
    const { own, runsAnything } = step.block;
    const secrets = step.scope.credentials.map((name) => [variableFor(name), credentials.get(name) ?? '']);
    const env = runsAnything ? { ...Object.fromEntries(secrets), CPLAT_IDEMPOTENCY_KEY: `${job}-${step.id}` } : {};
    return new BlockProcess(launchOf(step, { bwrap, scratch, env, toolchains, ...more }), own && this.#inputFile(step));
  }

  async #spawn(step: Step, input: JsonObject, next: Step | undefined): Promise<Outcome> {
    const { job, policy, credentials, deadline, stopper, scratch } = this.#setting;
    const { block, scope } = step;
    const token = credentials.get(scope.credentials[0] ?? '');
    const call: Call<JsonObject> = { input, token, idempotencyKey: `${job}-${step.id}`, deadline };
    const denials = new Set<string>();
    using proxy = await this.#proxyFor(step, denials);
    const tmp = isCommand(step) ? mkdtempSync(join(scratch.dir, 'tmp-')) : undefined;

    if (this.#ready?.step !== step) this.#dropReady();
    if (block.own) appendFileSync(this.#inputFile(step), `${JSON.stringify(input)}\n`);
    const process = this.#ready?.process ?? this.#start({ ...step, with: input }, { proxySocket: proxy?.socket, tmp });
    const asking = process.ask(block.own ? undefined : call, { ...policy.limits, ...block.limits }, stopper);
    if (block.own) unlinkSync(this.#inputFile(step));
    // A built-in block keeps nothing between calls, so one process can serve steps in a row that have the same scope.
    const isAlike = next?.block.id === block.id && !isOutside(next) && hashOf(next.scope) === hashOf(scope);
    const stays = next && isAlike && !block.runsAnything;
    this.#ready = stays ? { step: next, process } : undefined;
    if (!stays) this.prepare(next);
    const answer = await asking;
    if (tmp) await process.end().then(() => removeTree(tmp));
    else if (!stays) process.close();

    const outcome = this.#outcomeOf(answer, step, [...denials]);
    if (!isCommand(step) || 'error' in outcome) return { ...outcome, stderr: answer.stderr };
    const stderr = String(valueAt(outcome.output, ['output']));
    // Its exit code would pass for the verdict of its tests.
    return stopper.reason
      ? { exitCode: null, error: 'it was stopped', stderr }
      : { ...outcome, stderr, usedNoHost: !proxy?.wasUsed() || undefined };
  }

  #outcomeOf({ exitCode, stdout, stderr, breach }: Answer, { block }: Step, denials: string[]): Outcome {
    if (breach) return { exitCode, error: `it ${breach}`, breach };
    if (exitCode !== 0) {
      const unsaid = denials.filter((denial) => !stderr.includes(denial));
      return { exitCode, error: [stderr.trim() || `it exited with ${exitCode}`, ...unsaid].join('\n') };
    }
    const output = parseJson(stdout.trim());
    if (output === undefined) {
      const printed = oneLine(this.redaction.text(stdout)) || 'nothing';
      return { exitCode, error: `it must print one JSON value on stdout, and printed: ${printed}` };
    }
    // On the redacted text, or a credential of digits could be named.
    const fault = block.own && numberFault(this.redaction.text(stdout));
    return fault ? { exitCode, error: `in its output, ${fault}` } : { exitCode, output };
  }
}
