import { ancestors, child, isFunction, type Node, oneOf, parts } from '../syntax/tree.ts';
import type { Dialect, Rewrite } from './dialects.ts';
import { isConstant, operatorOf } from './shapes.ts';
import { OPPOSITES } from './swaps.ts';

const isReturn = oneOf('return_statement return_expression return arrow_expression_clause');
const isList = oneOf('expression_list argument_list');
const isBody = oneOf(`block body_statement statement_block compound_statement expression_statement match_arm
  then else else_clause`);
const isChoice = oneOf('if_expression match_expression match_block if elsif unless');
const isStatement = ({ type }: Node) => /(statement|declaration|_item|assignment|^case|_modifier)$/.test(type);

const NUMBER =
  /^(u?int\d*(_t)?|(unsigned )?(int|long|long long)|unsigned|size_t|double|float\d*|decimal|number|[iuf](\d+|size))$/;
const BOOLEAN = /^bool(ean)?$/;

/** Whether this is the last thing that a function's body works out, which Rust and Ruby give back. */
function isLastValue(node: Node): boolean {
  const { parent } = node;
  if (!parent || node.text.endsWith(';')) return false;
  if (/^(function_item|method|singleton_method)$/.test(parent.type)) return node.field === 'body';
  const isBranch = /^(consequence|alternative|body)$/.test(node.field ?? '') || parent.type === 'match_block';
  const passesOn = isChoice(parent) ? isBranch : isBody(parent) && parts(parent).at(-1) === node;
  return passesOn && isLastValue(parent);
}

function isResult(node: Node): boolean {
  const { parent } = node;
  if (!node.named || isBody(node) || isChoice(node) || isReturn(node) || isStatement(node)) return false;
  return isReturn(parent) || (node.field === 'body' && isFunction(parent)) || isLastValue(node);
}

/** What the function around a node says that it returns: several types in Go, none in a script. */
function declaredTypes(node: Node): string[] {
  const owner = ancestors(node).find(isFunction);
  const declared = child(owner, 'result', 'return_type', 'returns', 'type');
  if (!declared) return [];
  if (declared.type === 'parameter_list') {
    return parts(declared).flatMap((group) => {
      const names = group.children.filter(({ field }) => field === 'name');
      return Array<string>(names.length || 1).fill(child(group, 'type')?.text ?? '');
    });
  }
  // C and C++ write the * and the & with the function's name.
  const pointer = /^[*&]/.exec(child(owner, 'declarator')?.text ?? '')?.[0] ?? '';
  return [declared.text.replace(/^:\s*/, '') + pointer];
}

/** Makes a function give back another value of the type that it declares, so that only an assertion can tell. */
export function wrongResult(node: Node, dialect: Dialect): Rewrite | undefined {
  // Literals and comparisons have mutations of their own, and an empty value cannot be emptied.
  if (!isResult(node) || OPPOSITES.has(operatorOf(node))) return undefined;
  if ((isList(node) ? parts(node) : [node]).every(isConstant)) return undefined;
  const types = declaredTypes(node);
  const only = types.length === 1 ? (types[0] ?? '') : '';
  if (NUMBER.test(only))
    return { to: `(${node.text}) + (1${/^f\d/.test(only) ? '.0' : ''})`, shown: `${node.text} + 1` };
  if (BOOLEAN.test(only))
    return { to: `${dialect.nothing === 'None' ? 'not ' : '!'}(${node.text})`, shown: 'its opposite' };
  const zeros = types.map((type) => dialect.zero?.(type));
  const value = zeros.length > 0 && zeros.every(Boolean) ? zeros.join(', ') : dialect.nothing;
  if (!value || value === node.text) return undefined;
  const shown = value.replace(/\*new\(([^,]*)\)/g, 'zero $1').replace(/^\((\w+) as any\)$/, '$1');
  if (dialect.returning && node.parent) {
    return { at: node.parent, to: dialect.returning(value, node.parent.text), shown: `return ${shown}` };
  }
  return { to: value, shown };
}
