import { isLabel, titleOf, wrapsDeclaration } from './test-comments.ts';
import { type Node, parse, walk } from './tree.ts';

interface Case {
  name: string;
  /** With its decorators or attributes, and the rest of its first and last lines if they hold nothing else. */
  start: number;
  end: number;
  /** What must stand in its place: a Python class needs a body. */
  stub: string;
}

function caseAt(node: Node, name: string, text: string): Case {
  if (node.parent && wrapsDeclaration(node.parent)) return caseAt(node.parent, name, text);
  const siblings = node.parent?.children ?? [];
  let first = siblings.indexOf(node);
  while (isLabel(siblings[first - 1])) first--;
  const from = (siblings[first] ?? node).start;
  const lead = text.slice(text.lastIndexOf('\n', from) + 1, from);
  const indent = lead.trim() ? '' : lead;
  const end = node.end + (/^[ \t]*\r?\n/.exec(text.slice(node.end, node.end + 80))?.[0].length ?? 0);
  const inClass = node.parent?.parent?.type === 'class_definition';
  return { name, start: from - indent.length, end, stub: inClass ? `${indent}pass\n` : '' };
}

/** The tests, suites and top-level functions that a file declares. */
export async function casesIn(path: string, text: string): Promise<Case[]> {
  const root = await parse(path, text);
  return Array.from(root ? walk(root) : []).flatMap((node) => {
    const title = titleOf(node);
    return title === undefined ? [] : caseAt(node, title.replace(/["'`]/g, ''), text);
  });
}

/** `text` without the tests whose names are picked. */
export async function withoutCases(path: string, text: string, isPicked: (name: string) => boolean): Promise<string> {
  let [kept, done] = ['', 0];
  for (const { name, start, end, stub } of await casesIn(path, text)) {
    if (start < done || !isPicked(name)) continue;
    kept += text.slice(done, start) + stub;
    done = end;
  }
  return kept + text.slice(done);
}
