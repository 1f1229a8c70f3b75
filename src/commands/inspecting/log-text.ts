import type { TranscriptKind } from '../../agent/transcript.ts';
import { indent, plural, printable } from '../../host/text/text.ts';
import { localTime, type Paint } from '../style.ts';

/** A piece of a log: a line of a transcript, the start of a session, or why a run escalated. */
export interface LogItem {
  at: string;
  unit: string;
  session?: string;
  kind: TranscriptKind | 'session' | 'escalated';
  text: string;
}

const [HEAD_LINES, TAIL_LINES] = [10, 30];

function shortened(text: string): string {
  const lines = text.split('\n');
  const hidden = lines.length - HEAD_LINES - TAIL_LINES;
  if (hidden <= 1) return text;
  const gap = `… ${hidden} more lines; --full shows them`;
  return [...lines.slice(0, HEAD_LINES), gap, ...lines.slice(-TAIL_LINES)].join('\n');
}

export function logText(item: LogItem, paint: Paint, full: boolean): string {
  const text = printable(item.text).trimEnd();
  const [first = '', ...rest] = text.split('\n');
  const marked = (mark: string): string => [`${mark} ${first}`, ...rest.map((line) => indent(line))].join('\n');
  switch (item.kind) {
    case 'session':
      return `\n${paint('bold', `── ${printable(item.unit)}, ${text}`)}  ${paint('dim', localTime(item.at))}`;
    case 'prompt':
      return paint('dim', full ? text : `(a prompt of ${plural(rest.length + 1, 'line')}; --full shows it)`);
    case 'message':
      return marked(paint('bold', '●'));
    case 'tool':
      return first.startsWith('Bash ') ? marked(paint('cyan', '$')).replace('Bash ', '') : marked(paint('cyan', '▸'));
    case 'output':
      return paint('dim', (full ? text : shortened(text)).replace(/^/gm, '  │ '));
    case 'gate':
      return marked(first.endsWith('` passed') ? paint('green', '✓') : paint('red', '✗'));
    case 'notice':
      return marked(paint('yellow', '!'));
    case 'escalated':
      return `\n${marked(paint('red', 'Escalated:'))}`;
  }
}
