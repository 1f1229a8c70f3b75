import { ancestors, child, isCall, isString, type Node, oneOf, parts, walk } from '../syntax/tree.ts';

export const isOperation = oneOf(`binary_expression binary_operator binary boolean_operator comparison_operator
  augmented_assignment_expression augmented_assignment assignment assignment_expression assignment_statement
  operator_assignment compound_assignment_expr update_expression postfix_unary_expression inc_statement dec_statement`);
export const isUnary = oneOf(`unary_expression unary_operator unary not_operator prefix_unary_expression
  unary_op_expression`);
export const isNumber = oneOf(`number integer float int_literal float_literal integer_literal real_literal
  number_literal decimal_integer_literal decimal_floating_point_literal`);
export const isThrow = oneOf('throw_statement raise_statement throw_expression');
export const isContinue = oneOf('continue_statement continue_expression');
export const isIndex = oneOf('subscript subscript_expression index_expression array_access element_reference');
export const isNamedValue = oneOf('variable_declarator assignment assignment_expression pair keyword_argument');
const isBranch = oneOf(`if_statement if_expression elif_clause else_if_clause if elsif unless if_modifier
  unless_modifier ternary_expression conditional_expression conditional if_clause`);
const isLoop = oneOf('for_statement for_clause while_statement while_expression do_statement while until');
const isBrackets = oneOf('parenthesized_expression condition_clause');

const CONSTANT = /^(-?[\d.]+|true|false|null|nullptr|nil|none|undefined|this|self|Ok\(\(\)\))$/i;
const FAILING = /(Error|Errorf|errors\.New|raise|panic!?|expect|bail!|unreachable!)$/;

export const isConstant = (node: Node): boolean => CONSTANT.test(node.text) || isString(node);

export const operatorOf = (node: Node | undefined): string =>
  (isOperation(node) && node?.children.find(({ named }) => !named)?.text) || '';

/** What a call calls, as written: `console.log`, or `println!`. */
export function calleeOf(call: Node): string {
  const args = child(call, 'arguments') ?? call.children.at(-1);
  return call.text.slice(0, (args?.start ?? call.end) - call.start).trim();
}

/** The call of which this is the function's own name, such as `trim` in `text.trim()`. */
export const callNamedBy = (name: Node): Node | undefined =>
  ancestors(name)
    .take(2)
    .find((above) => isCall(above) && above.start + calleeOf(above).length === name.end);

/** Whether this is the whole of what an `if` or a `?:` tests. */
export function isCondition(node: Node): boolean {
  const { parent } = node;
  if (!parent || !node.named || isBrackets(node) || /^let_|^declaration$/.test(node.type)) return false;
  const whole = isBrackets(parent) && parts(parent).length === 1 ? parent : node;
  if (!isBranch(whole.parent)) return false;
  // Python names no fields in `a if test else b`, nor in a comprehension's `if`.
  const siblings = whole.parent?.children ?? [];
  return whole === (child(whole.parent, 'condition') ?? siblings[siblings.findIndex(({ type }) => type === 'if') + 1]);
}

/** Whether a wrong value here is likely to make a loop endless, which costs a whole timeout. */
export const steersLoop = ({ parent, field }: Node): boolean =>
  parent && isBrackets(parent) ? steersLoop(parent) : isLoop(parent) && field !== 'body';

/** Whether a sum joins strings, as far as its first parts show. */
export const joinsStrings = (sum: Node): boolean =>
  walk(sum, (part) => isOperation(part) || isString(part))
    .take(50)
    .some(isString);

/** The text of an error, which tests seldom spell out. */
export const isMessage = (node: Node): boolean =>
  ancestors(node)
    .take(4)
    .some((above) => isThrow(above) || (isCall(above) && FAILING.test(calleeOf(above))));

/** What a statement does, without `await` and the semicolon. Undefined for what is not a statement. */
export function actionOf(node: Node): Node | undefined {
  if (node.type !== 'expression_statement') {
    return /^(statement_list|body_statement|then|else)$/.test(node.parent?.type ?? '') ? node : undefined;
  }
  const [action] = parts(node);
  return /^(await|try_expression)/.test(action?.type ?? '') ? parts(action)[0] : action;
}
