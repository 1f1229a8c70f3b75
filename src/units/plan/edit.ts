import { isMap, isNode, isSeq, type Pair, parseDocument, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml';
import { Refusal } from '../../host/errors.ts';
import { frontMatterOf } from './front-matter.ts';

/** Quoted unless it is plainly a word. Quoting keeps any text on one line, where it cannot end the front matter. */
function scalar(text: string): string {
  return /^[a-z]+-\d+$/.test(text) ? text : JSON.stringify(text);
}

interface TaskList {
  yaml: string;
  list: YAMLSeq;
  newline: string;
  /** The file's whole text, with a stretch of `yaml` replaced. */
  splice(from: number, to: number, added: string): string;
}

/** For edits in place, which leave every other byte as its author typed it. */
function taskListIn(text: string): TaskList {
  const { yaml: typed, offset } = frontMatterOf('plan.md', text);
  // The parser does not take a lone CR for a line break.
  const yaml = typed.replace(/\r(?!\n)/g, '\n');
  const list = parseDocument(yaml, { uniqueKeys: false }).get('tasks', true);
  if (!isSeq(list)) throw new Refusal('plan.md has no list of its own under "tasks:". Write it there.');
  const newline = /\r\n$|[\r\n]$/.exec(typed)?.[0] ?? '\n';
  return {
    yaml,
    list,
    newline,
    splice: (from, to, added) => text.slice(0, offset + from) + added + text.slice(offset + to),
  };
}

export function tickTask(text: string, id: string): string {
  const { yaml, list, newline, splice } = taskListIn(text);
  const pairOf = (task: YAMLMap, name: string) =>
    task.items.find(({ key }) => String(key) === name) as Pair<Scalar, Scalar> | undefined;
  const task = list.items.filter(isMap).find((each) => pairOf(each, 'id')?.value?.source?.trim() === id);
  const key = task && pairOf(task, 'id')?.key.range;
  if (!task || !key)
    throw new Refusal(`cplat cannot find ${id} in plan.md to tick it. Set \`done: true\` on it yourself.`);
  const done = pairOf(task, 'done');
  if (done?.key.range && done.value?.range) return splice(done.key.range[0], done.value.range[1], 'done: true');
  const indent = ' '.repeat(key[0] - yaml.lastIndexOf('\n', key[0]) - 1);
  if (task.flow) return splice(key[0], key[0], 'done: true, ');
  const lineEnd = yaml.indexOf('\n', (pairOf(task, 'id')?.value?.range?.[1] ?? 0) - 1) + 1;
  return splice(lineEnd, lineEnd, `${indent}done: true${newline}`);
}

/**
 * Adds an open task without a check. It runs last without naming dependencies, since ties go by position.
 */
export function appendTask(text: string, task: { id: string; title: string; notes: string }): string {
  const { yaml, list, newline, splice } = taskListIn(text);
  const [start = 0, end = 0] = list.range ?? [];
  const insert = (at: number, added: string): string => splice(at, at, added);
  const fields = [
    `id: ${scalar(task.id)}`,
    `title: ${scalar(task.title)}`,
    'check: none',
    'done: false',
    `notes: ${scalar(task.notes)}`,
  ];
  if (list.flow) {
    const last = list.items.at(-1);
    const item = `{ ${fields.join(', ')} }`;
    return isNode(last) && last.range ? insert(last.range[1], `, ${item}`) : insert(start + 1, item);
  }
  const indent = ' '.repeat(start - yaml.lastIndexOf('\n', start) - 1);
  const lines = fields.map((field, index) => `${indent}${index === 0 ? '-' : ' '} ${field}${newline}`);
  return insert(yaml.indexOf('\n', end - 1) + 1, lines.join(''));
}
