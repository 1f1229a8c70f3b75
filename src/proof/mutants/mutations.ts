import { ancestors, child, isCall, isFunction, isString, type Node, oneOf, parts, walk } from '../syntax/tree.ts';
import type { Dialect } from './dialects.ts';
import { isConstant, wrongResult } from './returns.ts';
import { calleeOf } from './skipped.ts';
import { ARITHMETIC, BOOLEANS, BOUNDARIES, CONNECTIVES, OPPOSITES, TWINS } from './swaps.ts';

export interface Rewrite {
  /** The node to replace, if not the one that was looked at. */
  at?: Node;
  to: string;
  /** What a person is shown, where `to` has more in it to satisfy a compiler. */
  shown?: string;
}

type Mutation = (node: Node, dialect: Dialect) => Rewrite | undefined | false;

const isOperation = oneOf(`binary_expression binary_operator binary boolean_operator comparison_operator
  augmented_assignment_expression augmented_assignment assignment_expression assignment_statement operator_assignment
  compound_assignment_expr update_expression postfix_unary_expression inc_statement dec_statement`);
const isUnary = oneOf('unary_expression unary_operator unary not_operator prefix_unary_expression unary_op_expression');
const isBranch = oneOf(`if_statement if_expression elif_clause else_if_clause if elsif unless if_modifier
  unless_modifier ternary_expression conditional_expression conditional if_clause`);
const isLoop = oneOf('for_statement for_clause while_statement while_expression do_statement while until');
const isBrackets = oneOf('parenthesized_expression condition_clause');
const isNumber = oneOf(`number integer float int_literal float_literal integer_literal real_literal number_literal
  decimal_integer_literal decimal_floating_point_literal`);
const isAssignment = oneOf('assignment assignment_expression assignment_statement');
const isThrow = oneOf('throw_statement raise_statement throw_expression');
const isJump = oneOf('continue_statement continue_expression');
const isIndex = oneOf('subscript subscript_expression index_expression array_access element_reference');
const isNamedValue = oneOf('variable_declarator assignment assignment_expression pair keyword_argument');

function isCondition(node: Node): boolean {
  const { parent } = node;
  if (!parent || !node.named || isBrackets(node)) return false;
  const whole = isBrackets(parent) ? parent : node;
  if (!isBranch(whole.parent) || (parts(parent).length > 1 && whole === parent)) return false;
  // Python names no fields in `a if test else b`, nor in a comprehension's `if`.
  const siblings = whole.parent?.children ?? [];
  const condition = child(whole.parent, 'condition') ?? siblings[siblings.findIndex(({ type }) => type === 'if') + 1];
  return condition === whole && !/^let_|^declaration$/.test(node.type);
}

/** Whether a wrong value here is likely to make a loop endless, which costs a whole timeout. */
const steersLoop = (node: Node) => isLoop(node.parent) && node.field !== 'body';
const hasString = (node: Node) =>
  walk(node, (part) => part === node || isOperation(part) || isString(part)).some(isString);
const comparesWithLiteral = (node: Node) => /^===?$/.test(operatorOf(node)?.text ?? '') && parts(node).some(isConstant);
const operatorOf = (node: Node) => (isOperation(node) ? node.children.find(({ named }) => !named) : undefined);

const splice = (node: Node, part: Node, text: string) =>
  node.text.slice(0, part.start - node.start) + text + node.text.slice(part.end - node.start);

function swapOperator(node: Node, table: ReadonlyMap<string, string>): Rewrite | undefined {
  const operator = operatorOf(node);
  const to = operator && table.get(operator.text);
  return to ? { to: splice(node, operator, to) } : undefined;
}

/** The text of an error, which tests seldom spell out. */
const isMessage = (node: Node) =>
  ancestors(node)
    .take(4)
    .some(
      (above) =>
        isThrow(above) ||
        (isCall(above) && /(Error|Errorf|errors\.New|raise|panic!?|expect|bail!|unreachable!)$/.test(calleeOf(above))),
    );

/** Adds a letter and takes nothing away, so that placeholders still match their arguments. */
function longerString(node: Node): Rewrite | undefined {
  const opening = isString(node) && /^[\w$@#]*("""\s*|'''|["'`])/.exec(node.text)?.[0];
  if (!opening || node.parent?.type === 'expression_statement' || /R"$/.test(opening)) return undefined;
  return { to: `${opening}X${node.text.slice(opening.length)}` };
}

function nextNumber(node: Node): Rewrite | undefined {
  const digits = isNumber(node) && /^(0|[1-9][\d_]*)(?![\dxXbBoO'])/.exec(node.text)?.[0].replace(/_$/, '');
  if (!digits || /case/.test(node.parent?.type ?? '') || node.parent?.type === 'field_expression') return undefined;
  const value = BigInt(digits.replaceAll('_', ''));
  // One more than the largest value of a type would not compile.
  const isLargest = value > 100n && (value & (value + 1n)) === 0n;
  return { to: `${isLargest ? value - 1n : value + 1n}${node.text.slice(digits.length)}` };
}

/** What a statement does: the call or the assignment, without `await` and the semicolon. */
function actionOf(node: Node): Node | undefined {
  if (node.type !== 'expression_statement') {
    return /^(statement_list|body_statement|then|else)$/.test(node.parent?.type ?? '') ? node : undefined;
  }
  const [action] = parts(node);
  return /^(await|try_expression)/.test(action?.type ?? '') ? parts(action)[0] : action;
}

const remove = (node: Node, dialect: Dialect): Rewrite => ({ to: dialect.without(node.text), shown: 'removed' });
const never: Mutation = (node, dialect) => isCondition(node) && { to: dialect.never(node.text), shown: 'false' };
const always: Mutation = (node, dialect) => isCondition(node) && { to: dialect.always(node.text), shown: 'true' };

/** These change a value or a decision, and are seldom harmless. A line's mutants are tried in this order. */
export const MUTATIONS: Mutation[] = [
  // A special case for a test's own input survives one of these two.
  (node, dialect) => comparesWithLiteral(node) && never(node, dialect),
  (node, dialect) => comparesWithLiteral(node) && always(node, dialect),
  (node) => isOperation(node) && !steersLoop(node) && !hasString(node) && swapOperator(node, ARITHMETIC),
  never,
  (node) => !isCondition(node) && swapOperator(node, OPPOSITES),
  (node) => !steersLoop(node) && swapOperator(node, CONNECTIVES),
  (node) => {
    const to = node.children.length === 0 && !isString(node.parent) && BOOLEANS.get(node.text);
    return !!to && !steersLoop(node) && { to };
  },
  (node) => {
    const name = isCall(node) && /[\w?]+$/.exec(calleeOf(node));
    const twin = name && TWINS.get(name[0]);
    return !!twin && { to: node.text.slice(0, name.index) + twin + node.text.slice(name.index + name[0].length) };
  },
  wrongResult,
  (node) =>
    isUnary(node) &&
    !isCondition(node) &&
    /^(!|-|not\b)/.test(node.text) && { to: node.text.replace(/^(!|-|not)\s*/, '') },
  (node) => !isIndex(node.parent) && nextNumber(node),
  (node) => isString(node) && !isMessage(node) && longerString(node),
  (node, dialect) => {
    const action = actionOf(node);
    return (
      !!action &&
      isCall(action) &&
      !/^(super|this|panic!?|unreachable!)$/.test(calleeOf(action)) &&
      remove(node, dialect)
    );
  },
  (node) => isJump(node) && { to: node.text.replace('continue', 'break') },
  always,
  (node) => swapOperator(node, BOUNDARIES),
];

/** These often crash or change nothing that matters, so they serve only on a line that has no other. */
export const LAST_RESORTS: Mutation[] = [
  (node, dialect) => {
    const action = actionOf(node);
    const assigns =
      isAssignment(action) || (action && operatorOf(action)?.text.endsWith('=') && action.type !== 'binary');
    return (
      !!assigns &&
      ancestors(node).some(isFunction) &&
      !child(action, 'left')?.text.match(/^_$/) &&
      dialect.nothing === undefined &&
      remove(node, dialect)
    );
  },
  (node, dialect) => {
    const isValue = isNamedValue(node.parent) && /^(value|right)$/.test(node.field ?? '');
    const isLogic = !isConstant(node) && !isFunction(node) && !/require\(|import\(/.test(node.text);
    return isValue && isLogic && !!dialect.nothing && { to: dialect.nothing, shown: dialect.nothing.match(/\w+/)?.[0] };
  },
  (node, dialect) => (isThrow(node) || isOperation(actionOf(node))) && !!dialect.nothing && remove(node, dialect),
  nextNumber,
  longerString,
];
