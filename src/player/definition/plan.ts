import { Refusal } from '../../host/errors.ts';
import type { Block, BlockShelf } from '../blocks/shelf.ts';
import { sha256 } from '../hash.ts';
import { type Definition, definitionFormat, type JsonObject, type Problem, type Scope } from './format.ts';
import { misfitAsTyped, schemaProblems } from './json-schema.ts';
import { excess } from './scope.ts';
import { type Parsed, parseSource, type Source } from './source.ts';
import { type Sources, wiringProblems } from './wiring.ts';

export interface Step {
  id: string;
  block: Block;
  with: JsonObject;
  /** All that the step's block is given. */
  scope: Scope;
}

/** A definition whose every part fits every other. */
export interface Plan extends Pick<Parsed<Definition>, 'refuseIfAny'> {
  /** As in `shout@v3`. */
  name: string;
  sha256: string;
  source: Source;
  definition: Definition;
  steps: Step[];
}

/** The hashes that a caller or a job insists on. */
interface Pins {
  sha256?: string;
  blocks?: Record<string, string>;
}

function declarationProblems({ inputs, outputs }: Definition): Problem[] {
  const schemas = Object.entries({ inputs, outputs }).flatMap(([section, entries]) =>
    Object.entries(entries).flatMap(([name, { schema }]) => schemaProblems(schema, [section, name, 'schema'])),
  );
  if (schemas.length > 0) return schemas;
  return Object.entries(inputs).flatMap(([name, input]) => {
    const message = input.default !== undefined && misfitAsTyped(input.default, input.schema);
    return message ? [{ at: ['inputs', name, 'default'], message }] : [];
  });
}

/** All of pre-flight that needs neither inputs nor a machine. Refuses with file, line and cause. */
export function planOf(source: Source, shelf: BlockShelf, pins: Pins = {}): Plan {
  const hash = sha256(source.text);
  if (pins.sha256 !== undefined && pins.sha256 !== hash) {
    throw new Refusal(
      `${source.path}:1: hash mismatch: its SHA-256 is ${hash}, not ${pins.sha256}.\nReview what changed; "cplat pipeline check" prints the new address.`,
    );
  }
  const { value: definition, refuseIfAny } = parseSource(source, definitionFormat);
  refuseIfAny(declarationProblems(definition));

  const inputs = new Map(Object.entries(definition.inputs).map(([name, { schema }]) => [name, schema]));
  const sources: Sources = { inputs, steps: new Map() };
  const problems: Problem[] = [];
  const steps: Step[] = [];
  for (const [index, step] of definition.steps.entries()) {
    const add = (keys: string[], message: string): number => problems.push({ at: ['steps', index, ...keys], message });
    if (sources.steps.has(step.id)) add(['id'], `another step is called "${step.id}". Rename one.`);
    const block = shelf.find(step.block);
    if (!block) add(['block'], shelf.whyMissing(step.block));
    else {
      if (pins.blocks && pins.blocks[block.name] !== block.hash) {
        add(
          ['block'],
          `hash mismatch: the ${block.name} installed here is not the one that the job pinned. Install the same block, or submit again.`,
        );
      }
      problems.push(...wiringProblems(step.with, block.input, sources, ['steps', index, 'with']));
      for (const { at, message } of block.problems?.(step.with) ?? []) add(['with', ...at.map(String)], message);
      const scope = block.scopeFor(step.with, definition.scope);
      if ('message' in scope) add(['with', ...scope.at.map(String)], scope.message);
      else {
        for (const { list, value } of excess(scope, definition.scope)) {
          add(
            ['block'],
            `${block.name} needs "${value}", which exceeds the pipeline's scope. Add it to scope.${list.join('.')} if it is meant to have it.`,
          );
        }
        steps.push({ id: step.id, block, with: block.quote?.(step.with) ?? step.with, scope });
      }
    }
    sources.steps.set(step.id, block?.output ?? {});
  }
  for (const [name, { from, schema }] of Object.entries(definition.outputs)) {
    problems.push(...wiringProblems(from, schema, sources, ['outputs', name, 'from']));
  }
  refuseIfAny(problems);
  return { name: `${definition.id}@v${definition.version}`, sha256: hash, source, definition, steps, refuseIfAny };
}

/** Needs no block, so it is known even where the plan is refused. */
export function retriesOf(source: Source): number {
  try {
    return parseSource(source, definitionFormat).value.contract.retries;
  } catch (error) {
    if (error instanceof Refusal) return 0;
    throw error;
  }
}

export function blockPins({ steps }: Plan): Record<string, string> {
  return Object.fromEntries(steps.map(({ block }) => [block.name, block.hash]));
}
