import type { TreeCursor } from 'web-tree-sitter';
import { languageOf } from './languages.ts';

/** Offsets index the text as a JavaScript string. Lines count from 1. */
export interface Span {
  start: number;
  end: number;
  firstLine: number;
  lastLine: number;
}

/** A copy of tree-sitter's node, which needs no freeing and finds its parent at once. */
export interface Node extends Span {
  type: string;
  /** Its role in its parent, such as `condition`. */
  field: string | null;
  /** False for punctuation and keywords. */
  named: boolean;
  text: string;
  parent: Node | undefined;
  children: Node[];
}

/** Only generated files are longer. */
const LONGEST_SOURCE = 2_000_000;

function copyTree(cursor: TreeCursor, source: string): Node {
  const copy = (parent?: Node): Node => {
    const { startIndex: start, endIndex: end } = cursor;
    const node: Node = {
      type: cursor.nodeType,
      field: cursor.currentFieldName,
      named: cursor.nodeIsNamed,
      text: source.slice(start, end),
      start,
      end,
      firstLine: cursor.startPosition.row + 1,
      // Some grammars count the line break as part of a comment.
      lastLine: cursor.endPosition.row + (source[end - 1] === '\n' ? 0 : 1),
      parent,
      children: [],
    };
    parent?.children.push(node);
    return node;
  };
  for (let node = copy(); ; ) {
    if (cursor.gotoFirstChild()) {
      node = copy(node);
      continue;
    }
    while (!cursor.gotoNextSibling()) {
      if (!node.parent) return node;
      cursor.gotoParent();
      node = node.parent;
    }
    node = copy(node.parent);
  }
}

/** Undefined for a language without a grammar, and for a text too long to be written by hand. */
export async function parse(path: string, source: string): Promise<Node | undefined> {
  const language = languageOf(path);
  if (!language || source.length > LONGEST_SOURCE) return undefined;
  const { parserFor } = await import('./grammars.ts');
  const tree = (await parserFor(language)).parse(source);
  if (!tree) return undefined;
  const cursor = tree.walk();
  try {
    return copyTree(cursor, source);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** In the order of the text, leaving out each node that `enters` refuses with all that it holds. */
export function* walk(root: Node, enters: (node: Node) => boolean = () => true): Generator<Node> {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (!enters(node)) continue;
    yield node;
    for (const child of node.children.toReversed()) stack.push(child);
  }
}

export function* ancestors(node: Node): Generator<Node> {
  for (let above = node.parent; above; above = above.parent) yield above;
}

export const child = (node: Node | undefined, ...fields: string[]): Node | undefined =>
  node?.children.find(({ field }) => field !== null && fields.includes(field));

/** The children that are neither punctuation nor comments. */
export const parts = (node: Node | undefined): Node[] =>
  node?.children.filter(({ named, type }) => named && !type.endsWith('comment')) ?? [];

/** A test for node types. The grammars mostly agree on names, so one list serves every language. */
export function oneOf(names: string): (node: Node | undefined) => boolean {
  const types = new Set(names.split(/\s+/));
  return (node) => node?.named === true && types.has(node.type);
}

export const isString = oneOf(`string template_string string_literal interpreted_string_literal raw_string_literal
  encapsed_string verbatim_string_literal interpolated_string_expression`);

export const isCall = oneOf(`call call_expression method_invocation invocation_expression macro_invocation
  function_call_expression member_call_expression scoped_call_expression`);

export const isFunction = oneOf(`function_declaration function_expression function_definition function_item
  generator_function_declaration generator_function method_definition method_declaration method singleton_method
  constructor_declaration local_function_statement arrow_function func_literal lambda lambda_expression
  closure_expression anonymous_function`);
