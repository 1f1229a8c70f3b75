import { isComment } from './comments.ts';
import { languageOf } from './languages.ts';
import { type Node, parse, type Span, walk } from './tree.ts';

/** `#[test]`, `#[tokio::test]`, `#[cfg(test)]` and `#[cfg(all(test, unix))]`, but not `#[cfg(not(test))]`. */
const TEST_ATTRIBUTE = /^#\[((\w+::)*(test|rstest|bench)\b|cfg\((all\((.*,)?)?test[,)])/;

/** Rust's items that exist only for tests, each from its first attribute on. */
export function inlineTestsIn(root: Node): Span[] {
  const spans: Span[] = [];
  for (const { children } of walk(
    root,
    ({ start }) => !spans.some((span) => span.start <= start && start < span.end),
  )) {
    let attributes: Node[] = [];
    for (const node of children.filter((node) => !isComment(node))) {
      if (node.type === 'attribute_item') {
        attributes.push(node);
        continue;
      }
      const [first] = attributes;
      if (first && attributes.some(({ text }) => TEST_ATTRIBUTE.test(text.replace(/\s/g, '')))) {
        spans.push({ start: first.start, end: node.end, firstLine: first.firstLine, lastLine: node.lastLine });
      }
      attributes = [];
    }
  }
  return spans.sort((a, b) => a.start - b.start);
}

/** Where a source file holds its own tests. Only Rust's do. */
export async function inlineTests(path: string, text: string): Promise<Span[]> {
  const root = languageOf(path) === 'rust' ? await parse(path, text) : undefined;
  return root ? inlineTestsIn(root) : [];
}
