import { isString, type Node, parse, parts, walk } from './tree.ts';

/** Written as comments, but the Go compiler obeys them. */
const DIRECTIVE = /^\/\/(go:|export | \+build)/;

/** A string that stands alone is Python's documentation. JavaScript's 'use strict' is a statement of its own. */
const isDocstring = (node: Node) =>
  node.type === 'expression_statement' &&
  node.children.length === 1 &&
  parts(node)[0]?.children[0]?.type === 'string_start';

export const isComment = (node: Node): boolean =>
  (node.type.endsWith('comment') && !DIRECTIVE.test(node.text)) || isDocstring(node);

/** The tokens with their place in the tree, because indentation and line breaks can carry meaning. */
function codeOf(root: Node): string {
  const depths = new Map<Node | undefined, number>();
  const tokens = walk(root, (node) => !isComment(node) && !isString(node.parent)).map((node) => {
    const depth = (depths.get(node.parent) ?? 0) + 1;
    depths.set(node, depth);
    if (isString(node)) return `${depth} ${node.text.replaceAll('\r\n', '\n')}\0`;
    return `${depth} ${node.children.length === 0 && node !== root ? node.text.trim() : node.type}\0`;
  });
  return tokens.toArray().join('');
}

/** Whether two versions of a file differ only in comments and white space. Undefined if it cannot be parsed. */
export async function sameCode(path: string, before: string, after: string): Promise<boolean | undefined> {
  const [old, current] = await Promise.all([parse(path, before), parse(path, after)]);
  return old && current && codeOf(old) === codeOf(current);
}
