import { oneLine } from '../../host/text/text.ts';
import { parsePath, soleExpression, type Values, valueAt } from './references.ts';

/** An `if`, an `unless` or an `assert`. */
export interface Condition {
  /** The keys that its reference follows, from `inputs` or `steps`. */
  path: string[];
  wanted: boolean;
  /** The keys that lead to it in the definition. */
  at: PropertyKey[];
}

export const referenceOf = ({ path }: Condition): string => `\${{ ${path.join('.')} }}`;

export function isSameCondition(one: Condition, other: Condition): boolean {
  return one.wanted === other.wanted && referenceOf(one) === referenceOf(other);
}

/** Undefined for anything but one reference. Where that leads is checked in wiring.ts. */
export function parseCondition(written: unknown, wanted: boolean, at: PropertyKey[]): Condition | undefined {
  const path = typeof written === 'string' && parsePath(soleExpression(written) ?? '');
  return path ? { path, wanted, at } : undefined;
}

/** Whether it holds, or why that cannot be told. */
export function judge(condition: Condition, values: Values): boolean | string {
  const value = valueAt(values, condition.path);
  if (typeof value === 'boolean') return value === condition.wanted;
  const found = value === undefined ? 'has no value' : `is ${oneLine(JSON.stringify(value), 60)}`;
  return `${referenceOf(condition)} ${found}, but a boolean is needed.`;
}

/** One that does not hold settles it, since the other may read a step that was skipped for the same reason. */
export function judgeAll(conditions: Condition[], values: Values): boolean | string {
  const verdicts = conditions.map((condition) => judge(condition, values));
  return !verdicts.includes(false) && (verdicts.find((verdict) => verdict !== true) ?? true);
}
