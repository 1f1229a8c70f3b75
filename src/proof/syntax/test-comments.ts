import { isComment } from './comments.ts';
import { ancestors, child, isCall, isFunction, isString, type Node, oneOf, parse, parts, walk } from './tree.ts';

/** A test, or a suite around tests. */
interface Declaration {
  /** The words of its title, in the pieces that lie between placeholders such as `%s`. */
  title: string[];
  suite: Declaration | undefined;
  comments: string[];
}

const isSuite = oneOf('class_definition class_declaration class mod_item');
export const isLabel = oneOf('attribute_item decorator');
export const wrapsDeclaration = oneOf('expression_statement decorated_definition export_statement await_expression');
const PLACEHOLDER = /^TEST(?:_[FP])?(?=\()|%[a-z#]|[$#]\{[^}]*\}|\$[\w.]+/;

/** Runners join and spell the parts of a name in their own ways, but keep the words. */
const wordsOf = (text: string) => ` ${text.match(/[\p{L}\p{N}]+/gu)?.join(' ') ?? ''} `;

/** The name of a function or class, or the string in `it('adds', () => …)`. */
export function titleOf(node: Node): string | undefined {
  if (isFunction(node) || isSuite(node)) {
    return ancestors(node).some(isFunction) ? undefined : child(node, 'name', 'declarator')?.text;
  }
  if (!isCall(node)) return undefined;
  const [first, ...rest] = parts(child(node, 'arguments')).map((part) =>
    part.type === 'argument' ? parts(part)[0] : part,
  );
  return isString(first) && (rest.some(isFunction) || child(node, 'block')) ? first?.text : undefined;
}

/** The comments above a statement, back to the code before it, and one at the end of its last line. */
function commentsAround(node: Node): Node[] {
  if (node.parent && wrapsDeclaration(node.parent)) return commentsAround(node.parent);
  const siblings = node.parent?.children ?? [];
  const index = siblings.indexOf(node);
  const codeBefore = siblings.findLastIndex((other, at) => at < index && !isComment(other) && !isLabel(other));
  const above = siblings
    .slice(codeBefore + 1, index)
    .filter(({ firstLine }) => firstLine !== siblings[codeBefore]?.lastLine);
  const beside = siblings.slice(index + 1, index + 2).filter(({ firstLine }) => firstLine === node.lastLine);
  // Python and Ruby put the comment on a body's first statement outside that body.
  const outside = index === 0 && node.parent ? commentsAround(node.parent) : [];
  return [...outside, ...above, ...beside].filter(isComment);
}

function declarationsIn(root: Node): Declaration[] {
  const declarations = new Map<Node, Declaration>();
  const owners = new Map<Node, Declaration | undefined>();
  const around = (node: Node) =>
    ancestors(node)
      .map((above) => declarations.get(above))
      .find(Boolean);
  for (const node of walk(root, ({ parent }) => !parent || !isComment(parent))) {
    if (isComment(node) && !owners.has(node)) owners.set(node, around(node));
    const title = titleOf(node)
      ?.split(PLACEHOLDER)
      .map(wordsOf)
      .filter((words) => words.trim());
    if (!title) continue;
    const declaration = { title, suite: around(node), comments: [] };
    declarations.set(node, declaration);
    for (const comment of commentsAround(node)) owners.set(comment, declaration);
  }
  for (const [comment, owner] of owners) owner?.comments.push(comment.text.trim());
  return [...declarations.values()];
}

const withSuites = (declaration: Declaration | undefined): Declaration[] =>
  declaration ? [...withSuites(declaration.suite), declaration] : [];

/**
 * Reads a test file, and returns a lookup from a test's name, as its runner reports it, to the comments on and in that
 * test and its suites.
 */
export async function testComments(path: string, text: string): Promise<(name: string) => string[]> {
  const root = await parse(path, text);
  const declarations = root ? declarationsIn(root) : [];
  return (name) => {
    const words = wordsOf(name);
    const matched = ({ title }: Declaration) =>
      title.every((piece) => words.includes(piece)) ? title.join('').length : 0;
    const fits = Map.groupBy(declarations.filter(matched).map(withSuites), (chain) =>
      chain.reduce((sum, declaration) => sum + matched(declaration), 0),
    );
    const best = fits.get(Math.max(...fits.keys())) ?? [];
    return [...new Set(best.flat())].flatMap(({ comments }) => comments);
  };
}
