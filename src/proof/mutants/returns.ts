import { ancestors, child, isFunction, isString, type Node, oneOf, parts } from '../syntax/tree.ts';
import type { Dialect } from './dialects.ts';
import type { Rewrite } from './mutations.ts';

const isReturn = oneOf('return_statement return_expression return arrow_expression_clause');
const isList = oneOf('expression_list argument_list');
const isBody = oneOf('block body_statement statement_block compound_statement');
const isStatement = ({ type }: Node) =>
  /(statement|declaration|_item|assignment|^return.*|^if|^unless|^case)$/.test(type);

const NUMBER =
  /^(u?int\d*(_t)?|(unsigned )?(int|long|long long)|unsigned|size_t|double|float\d*|decimal|number|[iuf](\d+|size))$/;
const BOOLEAN = /^bool(ean)?$/;
const CONSTANT = /^(-?[\d.]+|true|false|null|nullptr|nil|none|undefined|this|self|Ok\(\(\)\))$/i;

/** Literals have mutations of their own, and an empty value cannot be emptied. */
export const isConstant = (node: Node): boolean => CONSTANT.test(node.text) || isString(node);

/** Whether a function gives this expression back, by `return` or as the last thing in its body. */
function isResult(node: Node): boolean {
  const { parent } = node;
  if (!node.named || !parent || isBody(node) || isStatement(node)) return false;
  if (isReturn(parent) || (node.field === 'body' && isFunction(parent))) return true;
  return (
    isBody(parent) &&
    /^(function_item|method|singleton_method)$/.test(parent.parent?.type ?? '') &&
    parts(parent).at(-1) === node
  );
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
  if (!isResult(node) || (isList(node) ? parts(node) : [node]).every(isConstant)) return undefined;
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
