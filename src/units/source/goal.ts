import { Refusal } from '../../host/errors.ts';
import { fenceFor, oneLine, printable } from '../../host/text/text.ts';
import { shortHash, shortSlug } from './label.ts';

const MAX_GOAL = 20_000;
const ID_LENGTH = 28;
const FILLER = /(?<=^| )(?:an?|the|to|of|in|on|for|and|that|so|is|are|be|it|with|please|should) /gi;

interface Goal {
  /** The ids it can take, best first. */
  ids: string[];
  /** The ids that version 0.1 gave it. A run that has one keeps it. */
  longIds: string[];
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
  // In a code block, the goal's own lists and headings cannot be read as criteria.
  const fence = fenceFor(text);
  return {
    ids: idsFor(line, shortSlug(line, ID_LENGTH), shortSlug(line.replace(FILLER, ''), ID_LENGTH - 7)),
    longIds: idsFor(line, shortSlug(line, 48), shortSlug(line, 48)),
    spec: `# ${oneLine(
      text
        .split(/\n\s*\n/, 1)
        .join()
        .normalize(),
      72,
    )}\n\n## Goal\n\n${fence}text\n${text}\n${fence}\n`,
    isStatedIn: (spec) => flattened(spec).includes(flattened(`${fence}text ${line} ${fence}`)),
  };
}

/** The slug alone if no other goal can have it, and else some words and a hash. */
function idsFor(line: string, slug: string, words: string): string[] {
  const isLossless = slug.replaceAll('-', ' ') === line.charAt(0).toLowerCase() + line.slice(1);
  const hashed = `${words || 'goal'}-${shortHash(line)}`;
  return [...(isLossless ? [slug] : []), hashed, `${hashed}-2`];
}

function flattened(text: string): string {
  return text.replace(/\s+/g, ' ').normalize().toLowerCase();
}
