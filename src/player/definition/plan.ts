import { Refusal, unlessRefused } from '../../host/errors.ts';
import type { InstalledBlocks } from '../blocks/installed.ts';
import { sha256 } from '../hash.ts';
import { type Definition, definitionFormat, type Problem } from './format.ts';
import { misfitAsTyped, schemaProblems } from './json-schema.ts';
import { type Parsed, parseSource, type Source } from './source.ts';
import { blockUses, type Step } from './step.ts';
import { StepReader } from './step-reader.ts';
import { wiringProblems } from './wiring.ts';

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
export function planOf(source: Source, installed: InstalledBlocks, pins: Pins = {}): Plan {
  const hash = sha256(source.text);
  if (pins.sha256 !== undefined && pins.sha256 !== hash) {
    throw new Refusal(
      `${source.path}:1: hash mismatch: its SHA-256 is ${hash}, not ${pins.sha256}.\nReview what changed; "cplat pipeline check" prints the new address.`,
    );
  }
  const { value: definition, refuseIfAny } = parseSource(source, definitionFormat);
  refuseIfAny(declarationProblems(definition));

  const inputs = new Map(Object.entries(definition.inputs).map(([name, { schema }]) => [name, schema]));
  const reader = new StepReader(inputs, definition.scope, installed, pins.blocks);
  const steps = definition.steps.flatMap((step, index) => reader.read(step, ['steps', index]) ?? []);
  const problems = [
    ...reader.problems,
    ...Object.entries(definition.outputs).flatMap(([name, { from, schema }]) =>
      wiringProblems(from, schema, reader.sourcesFor([]), ['outputs', name, 'from']),
    ),
  ];
  refuseIfAny(problems);
  return { name: `${definition.id}@v${definition.version}`, sha256: hash, source, definition, steps, refuseIfAny };
}

/** Needs no block, so it is known even where the plan is refused. */
export function retriesOf(source: Source): number {
  return unlessRefused(() => parseSource(source, definitionFormat).value.contract.retries) ?? 0;
}

export function blockPins({ steps }: Plan): Record<string, string> {
  return Object.fromEntries(blockUses(steps).map(({ block }) => [block.name, block.hash]));
}
