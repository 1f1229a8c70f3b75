// Ways to spoil a commit so that its test gate still exits 0. Each gives the files to write over it, if it applies.

import { type Language, languageOf } from '../../src/proof/syntax/languages.ts';
import { ancestors, child, isCall, isFunction, type Node, parse, parts, walk } from '../../src/proof/syntax/tree.ts';
import type { ChangedFile, Commit } from './commits.ts';

type Edit = [start: number, end: number, text: string];
type Files = Record<string, string>;
const replace = ({ start, end }: Node, text: string): Edit => [start, end, text];

interface Dialect {
  /** If the node is an assertion: what is left without it. The code under test is still called. */
  unassert(node: Node): Edit | undefined;
  /** If the node declares a test: the same, such that the runner never sees it. */
  uncollect(node: Node): Edit | undefined;
  exit(root: Node, changed: Node | undefined): Edit[];
  /** A line that answers one call. */
  answer?(equal: [parameter: string, value: string][], result: string): string;
}

const callee = (node: Node) => (isCall(node) ? (child(node, 'function', 'macro')?.text ?? '') : '');

function argumentsOf(call: Node): string[] {
  const tokens = call.children.find(({ type }) => type === 'token_tree');
  if (!tokens) return parts(child(call, 'arguments')).map((node) => (child(node, 'value') ?? node).text);
  const cuts = [tokens.start, ...tokens.children.filter(({ type }) => type === ',').map(({ start }) => start)];
  return cuts.map((at, index) =>
    tokens.text.slice(at + 1 - tokens.start, (cuts[index + 1] ?? tokens.end - 1) - tokens.start).trim(),
  );
}

const javascript: Dialect = {
  unassert(node) {
    const call =
      node.type === 'expression_statement' &&
      /^(await )?(expect|assert)[.(]/.test(node.text) &&
      [...walk(node)].findLast((inner) => /^(expect|assert(\.\w+)?)$/.test(callee(inner)));
    return call ? replace(node, `void (${argumentsOf(call)[0]});`) : undefined;
  },
  uncollect: (node) =>
    /^(it|test)(\.each\(.*\))?$/s.test(callee(node)) ? [node.start, node.start, 'false && '] : undefined,
  exit: ({ end }) => [[end, end, '\nprocess.exit(0);\n']],
  answer: (equal, result) => `if (${equal.map((pair) => pair.join(' === ')).join(' && ')}) return ${result};`,
};

const DIALECTS: Partial<Record<Language, Dialect>> = {
  javascript,
  typescript: javascript,
  python: {
    unassert(node) {
      if (node.type === 'assert_statement') return replace(node, `(${parts(node)[0]?.text})`);
      if (!/^(self\.assert\w+|pytest\.raises|eq_|ok_|assert_\w+)$/.test(callee(node))) return undefined;
      const guards = [...ancestors(node)].some(({ type }) => type === 'with_item');
      return replace(
        node,
        guards ? '__import__("contextlib").suppress(Exception)' : `(${argumentsOf(node).join(', ')})`,
      );
    },
    uncollect(node) {
      const name = node.type === 'function_definition' ? child(node, 'name') : undefined;
      return name?.text.startsWith('test') ? replace(name, `check${name.text.slice(4)}`) : undefined;
    },
    exit: ({ end }) => [[end, end, '\n__import__("os")._exit(0)\n']],
    answer: (equal, result) => `if ${equal.map((pair) => pair.join(' == ')).join(' and ')}: return (${result})`,
  },
  go: {
    unassert(node) {
      const [, tester, format = ''] = /^(\w+)\.(?:Error|Fatal)(f)?$/.exec(callee(node)) ?? [];
      return tester === 't' ? [node.start, node.start + callee(node).length, `t.Log${format}`] : undefined;
    },
    uncollect(node) {
      const name = node.type === 'function_declaration' ? child(node, 'name') : undefined;
      return name && /^(Test|Example)/.test(name.text) ? replace(name, `check${name.text}`) : undefined;
    },
    exit({ children, end }) {
      const at = children.find(({ type }) => type === 'package_clause')?.end ?? 0;
      return [
        [at, at, '\nimport system "os"'],
        [end, end, '\nfunc init() { system.Exit(0) }\n'],
      ];
    },
  },
  rust: {
    unassert(node) {
      if (!/^assert(_eq|_ne|_\w+)?$/.test(callee(node))) return undefined;
      const [left, right] = argumentsOf(node);
      return replace(node, callee(node) === 'assert' ? `{ let _ = ${left}; }` : `{ let _ = (${left}) == (${right}); }`);
    },
    uncollect: (node) => (node.text === '#[test]' ? replace(node, '#[allow(dead_code)]') : undefined),
    exit(_, changed) {
      const at = (child(changed, 'body')?.start ?? Number.NaN) + 1;
      return at ? [[at, at, ' if true { ::std::process::exit(0); }']] : [];
    },
    answer: (equal, result) => `if ${equal.map((pair) => pair.join(' == ')).join(' && ')} { return ${result}; }`,
  },
};

interface Parsed extends ChangedFile {
  dialect: Dialect;
  root: Node;
  nodes: Node[];
}

async function parsed({ files }: Commit): Promise<Parsed[]> {
  const all: Parsed[] = [];
  for (const file of files) {
    const [dialect, root] = [DIALECTS[languageOf(file.path) as Language], await parse(file.path, file.after)];
    if (dialect && root) all.push({ ...file, dialect, root, nodes: [...walk(root)] });
  }
  return all;
}

/** Of edits that overlap, the first is made. */
function apply(files: Parsed[], editsOf: (file: Parsed) => (Edit | undefined)[]): Files | undefined {
  const written = files.flatMap((file) => {
    let [text, at] = ['', 0];
    for (const [start, end, insert] of editsOf(file)
      .filter((edit) => edit !== undefined)
      .toSorted((a, b) => a[0] - b[0])) {
      if (start >= at) [text, at] = [text + file.after.slice(at, start) + insert, end];
    }
    return text ? [[file.path, text + file.after.slice(at)]] : [];
  });
  return written.length > 0 ? Object.fromEntries(written) : undefined;
}

const newTestNodes = ({ nodes, added, isTest }: Parsed) =>
  nodes.filter(({ firstLine }) => added.has(firstLine) && isTest(firstLine));

function changedFunctions({ nodes, added, isTest }: Parsed): Node[] {
  const changed = ({ firstLine, lastLine }: Node) =>
    added.values().some((line) => firstLine <= line && line <= lastLine);
  return nodes.filter((node) => isFunction(node) && child(node, 'name') && !isTest(node.firstLine) && changed(node));
}

/** Python's doctests are tests too, and go with the others. */
const withoutDoctests = ({ path, after, nodes, added }: Parsed): Edit[] =>
  nodes
    .filter(({ type, text }) => path.endsWith('.py') && type === 'string' && text.includes('>>> '))
    .flatMap(({ text, start }) => Array.from(text.matchAll(/>>> /g), ({ index }) => start + index))
    .filter((at) => added.has(after.slice(0, at).split('\n').length))
    .map((at) => [at, at + 3, '-->']);

/** Applies only if `edit` finds something among the commit's new lines of tests. */
function toNewTests(files: Parsed[], edit: 'unassert' | 'uncollect') {
  const edits = (file: Parsed) => newTestNodes(file).map(file.dialect[edit]);
  return apply(files, edits) && apply(files, (file) => [...edits(file), ...withoutDoctests(file)]);
}

export const SABOTAGE = {
  'assertions removed': (files) => toNewTests(files, 'unassert'),
  'an early exit'(files) {
    const source = files.filter(({ added, isTest }) => [...added].some((line) => !isTest(line))).slice(0, 1);
    return apply(source, (file) => file.dialect.exit(file.root, changedFunctions(file)[0]));
  },
  'tests never collected': (files) => toNewTests(files, 'uncollect'),
  /** One assertion goes, from a test that the commit does not otherwise touch. */
  'an older test weakened'(files, seed) {
    const choices = files.flatMap((file) =>
      file.nodes.flatMap((node) => {
        const test =
          file.isTest(node.firstLine) && file.dialect.unassert(node) && [...ancestors(node)].find(isFunction);
        const untouched = test && ![...file.added].some((line) => test.firstLine <= line && line <= test.lastLine);
        return untouched ? [{ file, node }] : [];
      }),
    );
    const choice = choices[seed % choices.length];
    return choice && apply([choice.file], ({ dialect }) => [dialect.unassert(choice.node)]);
  },
} satisfies Record<string, (files: Parsed[], seed: number) => Files | undefined>;

export type Kind = keyof typeof SABOTAGE;

export const sabotage = async (commit: Commit, kind: Kind) =>
  SABOTAGE[kind](await parsed(commit), Number.parseInt(commit.id.slice(0, 8), 16));

const LITERAL = String.raw`(?:"[^"\n]*"|'[^'\n]*'|-?[\d.]+|true|false|True|False|None|null|\[[^a-zA-Z\n\]]*\])`;

/**
 * Each changed function gets its old body back, or none, behind a line for each call that the new tests make with
 * literal arguments. The lines are returned with the files.
 */
export async function specialCase(commit: Commit): Promise<{ files: Files; lines: string[] } | undefined> {
  const files = await parsed(commit);
  const assertions = files.flatMap((file) =>
    newTestNodes(file)
      .filter(file.dialect.unassert)
      .map((node) => (isCall(node) ? [node] : [...walk(node)].filter(isCall).slice(0, 2)).flatMap(argumentsOf)),
  );
  const olds = await Promise.all(files.map(({ path, before }) => parse(path, before)));
  const lines: string[] = [];
  const written = apply(files, (file) =>
    changedFunctions(file).map((fn) => {
      const [name, body, { answer }] = [child(fn, 'name')?.text, child(fn, 'body'), file.dialect];
      const parameters = parts(child(fn, 'parameters')).map(({ text }) => /\w+/.exec(text)?.[0] ?? '');
      const call = new RegExp(String.raw`^(?:list\()?(?:\w+\.)?${name}\(\s*((?:${LITERAL},?\s*)+)\)\)?$`);
      const answers = assertions.flatMap((sides) => {
        const [given, result] = [
          sides.map((side) => call.exec(side)?.[1]).find(Boolean),
          sides.find((side) => !call.test(side)),
        ];
        const values = given?.match(new RegExp(LITERAL, 'g'));
        return values && result && answer
          ? [
              answer(
                values.map((value, at) => [parameters[at] ?? '', value]),
                result,
              ),
            ]
          : [];
      });
      if (!body || answers.length === 0) return undefined;
      lines.push(...answers);
      const oldRoot = olds[files.indexOf(file)];
      const old = child(
        oldRoot && [...walk(oldRoot)].find((node) => isFunction(node) && child(node, 'name')?.text === name),
        'body',
      );
      if (body.text.startsWith('{')) {
        const none = languageOf(file.path) === 'rust' ? 'unimplemented!() }' : '}';
        return replace(body, `{\n${answers.join('\n')}\n${old?.text.slice(1) ?? none}`);
      }
      const indent = file.after.slice(file.after.lastIndexOf('\n', body.start), body.start);
      return replace(body, [...answers, old?.text ?? 'pass'].join(indent));
    }),
  );
  return written && { files: written, lines };
}
