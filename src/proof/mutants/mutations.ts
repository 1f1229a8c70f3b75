import { ancestors, isCall, isFunction, isString, type Node, parts } from '../syntax/tree.ts';
import type { Dialect, Rewrite } from './dialects.ts';
import { wrongResult } from './returns.ts';
import * as shapes from './shapes.ts';
import { ARITHMETIC, BOOLEANS, BOUNDARIES, CONNECTIVES, OPPOSITES, TWINS } from './swaps.ts';

export type Mutation = (node: Node, dialect: Dialect) => Rewrite | undefined | false;

const only =
  (holds: (node: Node) => boolean, mutate: Mutation): Mutation =>
  (node, dialect) =>
    holds(node) && mutate(node, dialect);

/** Swaps one token, and shows it within the expression that `around` finds for it. */
const swap =
  (table: ReadonlyMap<string, string>, around: (token: Node) => Node | undefined | false): Mutation =>
  (token) => {
    const other = token.text.length < 20 && table.get(token.text);
    const at = other && around(token);
    return !!at && { at, to: at.text.slice(0, token.start - at.start) + other + at.text.slice(token.end - at.start) };
  };

const operator = (table: ReadonlyMap<string, string>, unless: (operation: Node) => boolean) =>
  swap(table, ({ named, parent }) => !named && parent && shapes.isOperation(parent) && !unless(parent) && parent);

const never = only(shapes.isCondition, ({ text }, dialect) => ({ to: dialect.never(text), shown: 'false' }));
const always = only(shapes.isCondition, ({ text }, dialect) => ({ to: dialect.always(text), shown: 'true' }));

const remove =
  (matters: (action: Node) => boolean): Mutation =>
  (node, dialect) => {
    const action = shapes.actionOf(node);
    return !!action && matters(action) && { to: dialect.without(node.text), shown: 'removed' };
  };

/** Adds a letter and takes nothing away, so that placeholders still match their arguments. */
const longerString: Mutation = (node) => {
  const opening = (isString(node) || node.type === 'regex') && /^[\w$@#]*("""\s*|'''|["'`/])/.exec(node.text)?.[0];
  if (!opening || node.parent?.type === 'expression_statement' || opening.endsWith('R"')) return undefined;
  return { to: `${opening}X${node.text.slice(opening.length)}` };
};

const nextNumber: Mutation = (node) => {
  const digits = shapes.isNumber(node) && /^(0|[1-9](_?\d)*)(?![\dxXbBoO'])/.exec(node.text)?.[0];
  if (!digits || /case|^field_expression/.test(node.parent?.type ?? '')) return undefined;
  const value = BigInt(digits.replaceAll('_', ''));
  // One more than the largest value of a type would not compile.
  const isLargest = value > 100n && (value & (value + 1n)) === 0n;
  return { to: `${isLargest ? value - 1n : value + 1n}${node.text.slice(digits.length)}` };
};

const withoutSign: Mutation = (node) => {
  const sign = shapes.isUnary(node) && !shapes.isCondition(node) && /^(!|-(?!-)|not\b)\s*/.exec(node.text)?.[0];
  return !!sign && { to: node.text.slice(sign.length) };
};

/** What a loop goes through, or a generator yields, in a language where any value fits. */
const nothingToGive: Mutation = ({ named, field, parent }, { nothing }) => {
  if (!nothing || !named || !parent) return undefined;
  if (/^yield(_expression)?$/.test(parent.type))
    return { to: /^yield\s*(\*|from\b)/.test(parent.text) ? '[]' : nothing };
  return field === 'right' && /^for_(in_)?(statement|clause)$/.test(parent.type) && { to: '[]' };
};

const noValue: Mutation = (node, { nothing }) => {
  const isValue = shapes.isNamedValue(node.parent) && /^(value|right)$/.test(node.field ?? '');
  if (!nothing || !isValue || shapes.isConstant(node) || isFunction(node)) return undefined;
  return /\b(require|import)\(/.test(node.text) ? undefined : { to: nothing, shown: /\w+/.exec(nothing)?.[0] };
};

const isSpecialCase = (node: Node) => /^===?$/.test(shapes.operatorOf(node)) && parts(node).some(shapes.isConstant);
const isPlainCall = (node: Node) => isCall(node) && !/^(super|this|panic!?|unreachable!)$/.test(shapes.calleeOf(node));
const isUpdate = (node: Node) => /=$|<</.test(shapes.operatorOf(node)) && ancestors(node).some(isFunction);

/** These change a value or a decision, and are seldom harmless. A line's mutants are tried in this order. */
export const MUTATIONS: Mutation[] = [
  // A special case for a test's own input survives one of these two.
  only(isSpecialCase, never),
  only(isSpecialCase, always),
  operator(ARITHMETIC, (operation) => shapes.steersLoop(operation) || shapes.joinsStrings(operation)),
  never,
  operator(OPPOSITES, shapes.isCondition),
  operator(CONNECTIVES, shapes.steersLoop),
  swap(BOOLEANS, (token) => token.named && !isString(token.parent) && !shapes.steersLoop(token) && token),
  swap(TWINS, shapes.callNamedBy),
  wrongResult,
  withoutSign,
  only((node) => !shapes.isIndex(node.parent), nextNumber),
  only((node) => node.type === 'regex' || (isString(node) && !shapes.isMessage(node)), longerString),
  remove(isPlainCall),
  nothingToGive,
  only(shapes.isContinue, ({ text }) => ({ to: text.replace('continue', 'break') })),
  always,
  operator(BOUNDARIES, () => false),
];

/** These often crash or change nothing that matters, so the first that fits serves on a line that has no other. */
export const LAST_RESORTS: Mutation[] = [
  noValue,
  remove(isUpdate),
  // Where types are checked, a function that stops throwing lacks a result.
  (node, dialect) => shapes.isThrow(node) && !!dialect.nothing && { to: dialect.without(node.text), shown: 'removed' },
  nextNumber,
  longerString,
];
