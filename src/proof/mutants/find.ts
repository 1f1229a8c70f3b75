import { uniqueBy } from '../../host/lists.ts';
import { inlineTestsIn } from '../syntax/inline-tests.ts';
import { languageOf } from '../syntax/languages.ts';
import { type Node, parse, walk } from '../syntax/tree.ts';
import { DIALECTS, type Rewrite } from './dialects.ts';
import { LAST_RESORTS, MUTATIONS, type Mutation } from './mutations.ts';
import { inTurn, spread } from './sample.ts';
import { isSkipped } from './skipped.ts';
import { describeChange } from './words.ts';

export interface Mutant {
  file: string;
  /** Counted from 1. */
  line: number;
  /** For a person: `a + b → a - b`. */
  change: string;
  edit: { start: number; end: number; text: string };
}

export interface ChangedFile {
  file: string;
  text: string;
  /** The lines to mutate, counted from 1. */
  lines: ReadonlySet<number>;
}

export const applyMutant = (text: string, { edit }: Mutant): string =>
  text.slice(0, edit.start) + edit.text + text.slice(edit.end);

function mutantOf(file: string, node: Node, { at = node, to, shown = to }: Rewrite): Mutant {
  const edit = { start: at.start, end: at.end, text: to };
  return { file, line: node.firstLine, change: describeChange(at.text, shown), edit };
}

/**
 * The mutants of a file's changed lines, best first: one for each line, spread over the file, before any line's second.
 * Undefined if cplat cannot parse the file's language.
 */
export async function mutantsOf({ file, text, lines }: ChangedFile): Promise<Mutant[] | undefined> {
  const language = languageOf(file);
  const root = await parse(file, text);
  if (!language || !root) return undefined;
  const tests = language === 'rust' ? inlineTestsIn(root) : [];
  const isTest = (node: Node) => tests.some(({ start, end }) => start <= node.start && node.end <= end);
  const nodes = walk(root, (node) => !isSkipped(node) && !isTest(node)).filter(({ firstLine }) => lines.has(firstLine));

  const apply = (mutations: Mutation[], onLine: Node[]) => {
    const mutants = mutations.flatMap((mutate) =>
      onLine.flatMap((node) => {
        const rewrite = mutate(node, DIALECTS[language]);
        return rewrite ? mutantOf(file, node, rewrite) : [];
      }),
    );
    return uniqueBy(mutants, ({ edit }) => `${edit.start} ${edit.text}`);
  };
  const best: Mutant[][] = [];
  const others: Mutant[] = [];
  for (const onLine of Map.groupBy(nodes, ({ firstLine }) => firstLine).values()) {
    const mutants = apply(MUTATIONS, onLine);
    if (mutants.length > 0) best.push(mutants);
    else others.push(...apply(LAST_RESORTS, onLine).slice(0, 1));
  }
  return [...inTurn(spread(best)), ...spread(others)];
}
