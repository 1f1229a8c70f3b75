import * as z from 'zod';
import { Refusal } from '../../host/errors.ts';
import { parseJson } from '../../host/files/files.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { oneLine } from '../../host/text/text.ts';
import { judge } from './conditions.ts';
import type { JsonObject, Problem } from './format.ts';
import { misfit, misfitAsTyped } from './json-schema.ts';
import { numberFault } from './numbers.ts';
import type { Plan } from './plan.ts';
import { parseSource, readSource } from './source.ts';

/** `name=value` arguments. A value is text wherever its schema takes that text, so `007` stays `007`; otherwise it is JSON. */
export function readPairs({ definition }: Plan, pairs: string[]): JsonObject {
  const inputs = new Map<string, unknown>();
  for (const pair of pairs) {
    const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!name) throw new Refusal(`--input ${oneLine(pair, 60)} has no value. Write --input name=value.`);
    if (inputs.has(name)) throw new Refusal(`--input ${name} is given twice. Keep one.`);
    const schema = definition.inputs[name]?.schema;
    const json = schema && misfit(text, schema) ? parseJson(text) : undefined;
    const isText = json === undefined || schema?.type === 'string';
    const fault = !isText && numberFault(text);
    if (fault) throw new Refusal(`--input ${name}: ${fault}`);
    inputs.set(name, isText ? text : json);
  }
  return Object.fromEntries(inputs);
}

function unknownInput(name: string, names: string[]): string {
  return `there is no input "${oneLine(name, 60)}".${didYouMean(name, names)}`;
}

/** `pairs` over the inputs of a YAML or JSON file, whose own faults are given with its own lines. */
export function withFile({ definition: { inputs } }: Plan, path: string, pairs: JsonObject): JsonObject {
  const { value, refuseIfAny } = parseSource(readSource(path), z.record(z.string(), z.unknown()));
  refuseIfAny(
    Object.entries(value).flatMap(([name, given]): Problem[] => {
      if (Object.hasOwn(pairs, name)) return [];
      const schema = inputs[name]?.schema;
      const message = schema ? misfitAsTyped(given, schema) : unknownInput(name, Object.keys(inputs));
      return message ? [{ at: [name], message }] : [];
    }),
  );
  return { ...value, ...pairs };
}

/** The job's inputs with their defaults; refuses any that is unknown, missing or unfit. */
export function checkInputs({ definition, steps, refuseIfAny }: Plan, given: JsonObject): JsonObject {
  const names = Object.keys(definition.inputs);
  const problems = Object.keys(given)
    .filter((name) => !names.includes(name))
    .map((name) => ({ at: ['inputs'], message: unknownInput(name, names) }));
  const inputs: JsonObject = {};
  for (const [name, input] of Object.entries(definition.inputs)) {
    const fallback = input.default === undefined ? input.schema.default : input.default;
    const value = Object.hasOwn(given, name) ? given[name] : fallback;
    const message = value === undefined ? `has no value. Add --input ${name}=…` : misfit(value, input.schema);
    if (message) problems.push({ at: ['inputs', name], message });
    inputs[name] = value;
  }
  refuseIfAny(problems);
  // An input's schema may be open, and then its value is the first thing that tells.
  refuseIfAny(
    steps
      .flatMap(({ conditions, assertion }) => [...conditions, ...(assertion ? [assertion] : [])])
      .filter(({ path }) => path[0] === 'inputs')
      .flatMap((condition) => {
        const verdict = judge(condition, { inputs, steps: {} });
        return typeof verdict === 'string' ? [{ at: condition.at, message: verdict }] : [];
      }),
  );
  return inputs;
}
