import { Refusal } from '../../host/errors.ts';

interface FrontMatter {
  yaml: string;
  /** Where `yaml` starts in the file's text. */
  offset: number;
  firstLine: number;
}

// Blank lines, a title or a comment may come first.
const OPENING = /^\uFEFF?(?:(?:#.*|<!--.*-->[ \t]*|[ \t]*)(?:\r\n|\n|\r(?!\n))){0,50}---[ \t]*(?:\r\n?|\n)/;
const CLOSING = /(?<=^|[\r\n])(?:---|\.\.\.)[ \t]*(?:[\r\n]|$)/;

export function frontMatterOf(path: string, text: string): FrontMatter {
  if (text.includes('\0')) throw new Refusal(`${path}:1: this is not UTF-8 text. Save it as UTF-8.`);
  const [opening] = OPENING.exec(text) ?? [];
  if (!opening) {
    const fix = 'Start the file with a "---" line, then "tasks:" and its list, then another "---" line.';
    throw new Refusal(`${path}:1: the plan has no YAML front matter. ${fix}`);
  }
  const firstLine = opening.split(/\r\n?|\n/).length;
  const rest = text.slice(opening.length);
  const end = rest.search(CLOSING);
  if (end < 0) {
    throw new Refusal(
      `${path}:${firstLine - 1}: the front matter is never closed. Add a "---" line after the last task.`,
    );
  }
  return { yaml: rest.slice(0, end), offset: opening.length, firstLine };
}

/** What follows the front matter of a valid plan. */
export function bodyOf(text: string): string {
  const { yaml, offset } = frontMatterOf('plan.md', text);
  return text.slice(offset + yaml.length).replace(CLOSING, '');
}
