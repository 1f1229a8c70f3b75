import { isNode, isSeq, parseDocument } from 'yaml';
import { Refusal } from '../../host/errors.ts';
import { frontMatterOf } from './front-matter.ts';

/** Quoted unless it is plainly a word. Quoting keeps any text on one line, where it cannot end the front matter. */
function scalar(text: string): string {
  return /^[a-z]+-\d+$/.test(text) ? text : JSON.stringify(text);
}

/**
 * Adds an open task without a check, and changes nothing else. It runs last without naming dependencies, since ties go
 * by position.
 */
export function appendTask(text: string, task: { id: string; title: string; notes: string }): string {
  const { yaml: typed, offset } = frontMatterOf('plan.md', text);
  const newline = /\r\n$|[\r\n]$/.exec(typed)?.[0] ?? '\n';
  // The parser does not take a lone CR for a line break.
  const yaml = typed.replace(/\r(?!\n)/g, '\n');
  const list = parseDocument(yaml, { uniqueKeys: false }).get('tasks', true);
  if (!isSeq(list) || !list.range) throw new Refusal('plan.md has no list of its own under "tasks:". Write it there.');
  const [start, end] = list.range;
  const insert = (at: number, added: string): string => text.slice(0, offset + at) + added + text.slice(offset + at);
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
