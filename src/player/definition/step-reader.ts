import { oneLine } from '../../host/text/text.ts';
import type { Block, InstalledBlocks } from '../blocks/installed.ts';
import { type Condition, isSameCondition, parseCondition } from './conditions.ts';
import type { JsonObject, Problem, Scope, WrittenStep } from './format.ts';
import { excess, NO_SCOPE } from './scope.ts';
import type { Step } from './step.ts';
import { type Sources, wiringProblems } from './wiring.ts';

const KINDS = ['block', 'assert', 'approval', 'agent'] as const;
const TEXT = { type: 'string' };
const OUTPUTS = { assert: {}, approval: { by: TEXT }, agent: { text: TEXT } };

type Keys = PropertyKey[];
type Body = Omit<Step, 'id' | 'conditions'>;

/** A step that the player does itself. */
function withoutBlock(kind: keyof typeof OUTPUTS, input: JsonObject, at: Keys): Body {
  const output = { type: 'object', properties: OUTPUTS[kind] };
  const block = { id: '', name: kind, hash: '', input: {}, output, limits: {}, scopeFor: () => NO_SCOPE };
  return { kind, block: { ...block, repeatable: true }, with: input, scope: NO_SCOPE, tools: [], at };
}

/** The scope that a block needs for this input, or what keeps it from running within the pipeline's. */
export function scopeOf(block: Block, input: JsonObject, pipeline: Scope): Scope | Problem[] {
  const scope = block.scopeFor(input, pipeline);
  if ('message' in scope) return [scope];
  const beyond = excess(scope, pipeline).map(({ list, value }) => ({
    at: [],
    message: `${block.name} needs "${value}", which exceeds the pipeline's scope. Add it to scope.${list.join('.')} if it is meant to have it.`,
  }));
  return beyond.length > 0 ? beyond : scope;
}

/** Reads a definition's steps in order, checking each against those before it. */
export class StepReader {
  readonly problems: Problem[] = [];
  readonly #earlier = new Map<string, { output: JsonObject; conditions: Condition[] }>();
  readonly #inputs: Map<string, JsonObject>;
  readonly #scope: Scope;
  readonly #installed: InstalledBlocks;
  readonly #pins: Record<string, string> | undefined;

  constructor(inputs: Sources['inputs'], scope: Scope, installed: InstalledBlocks, pins?: Record<string, string>) {
    [this.#inputs, this.#scope, this.#installed, this.#pins] = [inputs, scope, installed, pins];
  }

  /** Undefined if it has problems that leave nothing to run. */
  read(written: WrittenStep, at: Keys): Step | undefined {
    const { id } = written;
    if (this.#earlier.has(id)) this.#add([...at, 'id'], `another step is called "${id}". Rename one.`);
    const keys = (['if', 'unless'] as const).filter((key) => written[key] !== undefined);
    const conditions = keys.flatMap((key) => parseCondition(written[key], key === 'if', [...at, key]) ?? []);
    for (const key of keys) {
      const others = conditions.filter(({ wanted }) => wanted !== (key === 'if'));
      this.#checkCondition(written[key], this.sourcesFor(others), [...at, key]);
    }
    const body = this.#body(written, this.sourcesFor(conditions), at);
    this.#earlier.set(id, { output: body?.block.output ?? {}, conditions });
    return body && { ...body, id, conditions };
  }

  /** What may be referred to where `holding` is known to hold. */
  sourcesFor(holding: Condition[]): Sources {
    const earlier = [...this.#earlier];
    const holds = (condition: Condition): boolean => holding.some((it) => isSameCondition(it, condition));
    return {
      inputs: this.#inputs,
      steps: new Map(earlier.map(([id, { output }]) => [id, output])),
      skippable: new Set(earlier.filter(([, { conditions }]) => !conditions.every(holds)).map(([id]) => id)),
    };
  }

  #add(at: Keys, message: string): undefined {
    this.problems.push({ at, message });
  }

  #checkCondition(written: unknown, sources: Sources, at: Keys): void {
    if (parseCondition(written, true, at))
      this.problems.push(...wiringProblems(written, { type: 'boolean' }, sources, at));
    else {
      const found = oneLine(JSON.stringify(written), 60);
      this.#add(
        at,
        `must be one reference to a boolean, such as "\${{ steps.test.ok }}", and never code. Found ${found}.`,
      );
    }
  }

  #body(written: WrittenStep, sources: Sources, at: Keys): Body | undefined {
    const [kind, second] = KINDS.filter((key) => written[key] !== undefined);
    if (!kind) return this.#add(at, 'needs one of "block", "assert", "approval" and "agent".');
    if (second) return this.#add([...at, second], `a step has "${kind}" or "${second}", not both. Split it in two.`);
    if (kind !== 'block' && Object.keys(written.with).length > 0) this.#add([...at, 'with'], 'goes with "block" only.');
    if (kind !== 'assert' && written.message !== undefined) this.#add([...at, 'message'], 'goes with "assert" only.');

    const { block, message, approval, agent } = written;
    const here = [...at, kind];
    // As text, whatever a reference brings.
    const checkText = (text: unknown, place: Keys): unknown =>
      text === undefined || this.problems.push(...wiringProblems(text, {}, sources, place));
    if (block) return this.#use(block, written.with, sources, here, [...at, 'with']);
    if (approval) {
      checkText(approval, here);
      return withoutBlock('approval', { question: approval }, here);
    }
    if (agent) {
      const { tools, ...request } = agent;
      for (const key of ['prompt', 'system', 'model'] as const) checkText(request[key], [...here, key]);
      return { ...withoutBlock('agent', request, here), tools: this.#tools(tools, sources, [...here, 'tools']) };
    }
    this.#checkCondition(written.assert, sources, here);
    checkText(message, [...at, 'message']);
    const input = { holds: written.assert, ...(message && { message }) };
    return { ...withoutBlock('assert', input, here), assertion: parseCondition(written.assert, true, here) };
  }

  #tools(written: NonNullable<WrittenStep['agent']>['tools'], sources: Sources, at: Keys): Step[] {
    const names = new Set<string>();
    return written.flatMap((tool, index) => {
      const { block, name, with: fixed } = typeof tool === 'string' ? { block: tool, name: undefined, with: {} } : tool;
      const use = this.#use(block, fixed, sources, [...at, index], [...at, index, 'with'], true);
      if (!use) return [];
      const id = name ?? use.block.id;
      if (names.has(id)) this.#add(use.at, `another tool is called "${id}". Write { block: ${block}, name: other }.`);
      names.add(id);
      return { ...use, id, conditions: [] };
    });
  }

  /** A tool's `with` is only a part of its input: the model gives the rest. */
  #use(name: string, input: JsonObject, sources: Sources, at: Keys, inputAt: Keys, isTool = false): Body | undefined {
    const block = this.#installed.find(name);
    if (!block) return this.#add(at, this.#installed.whyMissing(name));
    if (this.#pins && this.#pins[block.name] !== block.hash) {
      this.#add(
        at,
        `hash mismatch: the ${block.name} installed here is not the one that the job pinned. Install the same block, or submit again.`,
      );
    }
    const schema = isTool ? { ...block.input, required: [] } : block.input;
    if (!isTool || Object.keys(input).length > 0)
      this.problems.push(...wiringProblems(input, schema, sources, inputAt));
    const scope = scopeOf(block, input, this.#scope);
    for (const problem of [...(block.problems?.(input) ?? []), ...(Array.isArray(scope) ? scope : [])])
      this.#add(problem.at.length > 0 ? [...inputAt, ...problem.at] : at, problem.message);
    if (Array.isArray(scope)) return undefined;
    return { kind: 'block', block, with: block.quote?.(input) ?? input, scope, tools: [], at };
  }
}
