// From what a model asks for to an ordinary invocation of a block.
import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject, Scope } from '../definition/format.ts';
import { misfit } from '../definition/json-schema.ts';
import { isObject } from '../definition/references.ts';
import { NO_SCOPE } from '../definition/scope.ts';
import type { Step } from '../definition/step.ts';
import { scopeOf } from '../definition/step-reader.ts';
import type { Reply } from './broker.ts';

/** These decide where a built-in block sends a credential, or are the player's own, so a model never chooses them. */
const NEVER_THE_MODELS = ['url', 'credential', 'quoted'];

export interface ToolCall {
  step: Step;
  /** Why it is not made. */
  refusal?: string;
}

function fixedKeys({ block, with: fixed }: Step): string[] {
  return [...Object.keys(fixed), ...(block.own ? [] : NEVER_THE_MODELS)];
}

export function describeTool(tool: Step): Anthropic.Tool {
  const { input, description, name } = tool.block;
  const isFree = (key: string): boolean => !fixedKeys(tool).includes(key);
  const properties = Object.entries(isObject(input.properties) ? input.properties : {}).filter(([key]) => isFree(key));
  const required = ((input.required ?? []) as string[]).filter(isFree);
  // The API takes none of these at the top. The call is still checked against the whole schema.
  const { allOf: _all, anyOf: _any, oneOf: _one, ...rest } = input;
  return {
    name: tool.id,
    description: description ?? `The block ${name}.`,
    input_schema: { ...rest, type: 'object', properties: Object.fromEntries(properties), required },
  };
}

export function toolUsesIn({ content, stopReason }: Reply): Anthropic.ToolUseBlock[] {
  return stopReason === 'tool_use' ? content.filter((block) => block.type === 'tool_use') : [];
}

/** The agent's `number`th call. Its `with` is its whole input, in which nothing is a reference. */
export function callOf(agent: Step, number: number, use: Anthropic.ToolUseBlock, pipeline: Scope): ToolCall {
  const id = `${agent.id}.${number}`;
  const asked: JsonObject = isObject(use.input) ? use.input : {};
  const tool = agent.tools.find((it) => it.id === use.name);
  const refused = (refusal: string): ToolCall => {
    const block = { ...agent.block, name: tool?.block.name ?? 'no such tool' };
    return { step: { ...agent, kind: 'block', id, block, with: asked, scope: NO_SCOPE, tools: [] }, refusal };
  };
  if (!tool) return refused(`there is no such tool. There is ${agent.tools.map((it) => it.id).join(', ')}.`);
  const taken = fixedKeys(tool).find((key) => Object.hasOwn(asked, key));
  if (taken) return refused(`"${taken}" is set by the pipeline. Leave it out.`);
  const input = { ...asked, ...tool.with };
  const scope = scopeOf(tool.block, input, pipeline);
  if (Array.isArray(scope)) return refused(scope.map(({ message }) => message).join(' '));
  const [problem] = misfit(input, tool.block.input) ? [] : (tool.block.problems?.(input) ?? []);
  return problem ? refused(problem.message) : { step: { ...tool, id, with: input, scope } };
}
