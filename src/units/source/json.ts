import { parse, type ValueNode } from '@humanwhocodes/momoa';
import * as z from 'zod';
import { type Edit, unreadable } from './list.ts';

type Route = PropertyKey[];

export const jsonId = z.union([z.string().trim().min(1).max(200), z.number()], 'expected a string or a number');

/** A JSON file whose values can be found again in its text, to name a line or to change one value in place. */
export class JsonFile {
  readonly value: unknown;
  private readonly text: string;
  private tree: ValueNode | undefined;

  constructor(
    readonly path: string,
    text: string,
    /** For a value that is one line of a larger file. */
    private readonly at: { line: number; offset: number } | undefined = undefined,
  ) {
    // A space for the byte order mark keeps every offset.
    this.text = text.replace(/^\uFEFF/, ' ');
    try {
      this.value = JSON.parse(this.text);
    } catch {
      this.root();
      throw unreadable(
        path,
        at?.line,
        'not valid JSON: a string holds a raw line break or tab. Write it as \\n or \\t.',
      );
    }
  }

  /** The value at `route`, or a refusal that names the line of its first fault. */
  read<T>(route: Route, schema: z.ZodType<T>): T {
    const value = route.reduce((parent, key) => (parent as Record<PropertyKey, unknown>)[key], this.value);
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    const at = [...route, ...(issue?.path ?? [])];
    const problem = `${z.core.toDotPath(at)}: ${issue?.message.replace('Invalid input: ', '')}. Correct it and try again.`;
    throw unreadable(this.path, this.at?.line ?? this.nearest(at).loc.start.line, problem);
  }

  /** The edit that sets `key` of the object at `route`, adding the key if it is missing. */
  set(route: Route, key: string, value: unknown): Edit {
    const object = this.nearest(route);
    const old = childOf(object, key);
    const text = JSON.stringify(value);
    const base = this.at?.offset ?? 0;
    if (old) return { start: base + old.loc.start.offset, end: base + old.loc.end.offset, text };
    const start = object.loc.start.offset + 1;
    const [indent] = /^\s*/.exec(this.text.slice(start)) ?? [''];
    return { start: base + start, end: base + start, text: `${indent}"${key}": ${text},` };
  }

  private nearest(route: Route): ValueNode {
    return route.reduce((node, key) => childOf(node, key) ?? node, this.root());
  }

  private root(): ValueNode {
    try {
      this.tree ??= parse(this.text).body;
      return this.tree;
    } catch (error) {
      const { line, message } = error as Error & { line?: number };
      const cause = line ? message.replace(/\.? \(\d+:\d+\)$/, '').slice(0, 100) : 'nested too deeply';
      throw unreadable(
        this.path,
        this.at?.line ?? line,
        `not valid JSON (${cause}). Check the commas, quotes and brackets there.`,
      );
    }
  }
}

function childOf(node: ValueNode, key: PropertyKey): ValueNode | undefined {
  if (node.type === 'Array') return node.elements[Number(key)]?.value;
  if (node.type !== 'Object') return undefined;
  return node.members.findLast(({ name }) => name.type === 'String' && name.value === key)?.value;
}
