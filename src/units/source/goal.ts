import { Refusal } from '../../host/errors.ts';
import { oneLine, printable } from '../../host/text/text.ts';
import { shortHash, shortSlug } from './label.ts';

const MAX_GOAL = 20_000;
const SLUG_LENGTH = 48;

interface Goal {
  /** The ids it can take, best first. */
  ids: string[];
  spec: string;
  /** Whether an existing spec was written for this goal, even if it has been added to since. */
  isStatedIn: (spec: string) => boolean;
}

export function readGoal(typed: string): Goal {
  if (typed.length > MAX_GOAL) {
    const limit = MAX_GOAL.toLocaleString('en');
    throw new Refusal(`A goal can have up to ${limit} characters. Put it in a file, then: cplat ship <file>`);
  }
  const text = printable(typed).trim();
  const line = text.replace(/\s+/g, ' ').normalize();
  const slug = shortSlug(line, SLUG_LENGTH);
  const hashed = `${slug || 'goal'}-${shortHash(line)}`;
  const lossless = slug.replaceAll('-', ' ') === line.charAt(0).toLowerCase() + line.slice(1);
  // In a code block, the goal's own lists and headings cannot be read as criteria.
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return {
    ids: [...(lossless ? [slug] : []), hashed, `${hashed}-2`],
    spec: `# ${oneLine(line, 72)}\n\n## Goal\n\n${fence}text\n${text}\n${fence}\n`,
    isStatedIn: (spec) => flattened(spec).includes(flattened(`${fence}text ${line} ${fence}`)),
  };
}

function flattened(text: string): string {
  return text.replace(/\s+/g, ' ').normalize().toLowerCase();
}
