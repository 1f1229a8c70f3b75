import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { Refusal } from '../../host/errors.ts';
import { closest } from '../../host/text/suggest.ts';
import { firstFew, indent, oneLine, printable, shellQuote, slugify } from '../../host/text/text.ts';
import { DOCUMENT, namesIn, SPECS, sourcesIn, statOf } from './folders.ts';

export interface Where {
  root: string;
  cwd: string;
  /** Whether the ledger knows a run of this id. Until it lands, its spec is only on its branch. */
  hasRun?: (id: string) => boolean;
  /** For a run that was named by its id: its Task Master tag, whichever is current by now. */
  pinned?: { tag: string | undefined } | undefined;
}

type Meaning = { kind: 'path'; path: string } | { kind: 'goal' };

const LIST_FOLDERS = ['specs', '.kiro/specs', 'openspec/changes'];
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;
const ORDER = /^(?:add|create|write|rewrite|update|fix|remove|delete|rename|translate|generate|improve|sort|split) /i;

/** What the operator meant by the argument of `cplat ship`. Doubt is an error: a wrong guess starts a paid run. */
export function interpret(argument: string, where: Where): Meaning {
  if (!printable(argument).trim()) throw new Refusal('Name a spec, a task list or a goal: cplat ship <spec>');
  const existing = [where.cwd, where.root].map((base) => resolve(base, argument)).find(statOf);
  if (existing && statOf(existing)?.isFile() && DOCUMENT.test(existing)) return { kind: 'path', path: existing };
  // `stock` is the spec 007-stock even where a source folder has that name.
  const path = specNamed(argument.trim(), where.root) ?? existing;
  if (path) return { kind: 'path', path };
  if (isOneWord(argument.trim()) || looksLikePath(argument.trim(), where)) throw notFound(argument.trim(), where);
  return { kind: 'goal' };
}

export function choices(paths: string[]): string {
  const commands = paths.map((path) => `cplat ship ${shellQuote(printable(path))}`);
  return indent(firstFew(commands, 20).join('\n'));
}

function specNames(root: string): string[] {
  return namesIn(join(root, SPECS)).filter(
    (name) => statOf(join(root, SPECS, name))?.isDirectory() || /(?<!^readme)\.md$/i.test(name),
  );
}

const plain = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/\.md$|\/$/, '');
const withoutNumber = (name: string): string => plain(name).replace(/^\d+[-_ .]/, '');
const numberOf = (name: string): string | undefined => /^0*(\d+)(?:[-_ .]|$)/.exec(name)?.[1];

function specNamed(word: string, root: string): string | undefined {
  const names = specNames(root);
  const rules: ((name: string) => boolean)[] = [
    (name) => name === word,
    (name) => plain(name) === plain(word),
    (name) => (/^\d+$/.test(word) ? numberOf(name) === numberOf(word) : withoutNumber(name) === plain(word)),
  ];
  // The folder that holds only the plan of an imported list gives way to a spec of the same name or number.
  const specs = names.filter(
    (name) => DOCUMENT.test(name) || sourcesIn(join(root, SPECS, name), { specFirst: true }).length > 0,
  );
  const matches =
    [specs, names].flatMap((pool) => rules.map((rule) => pool.filter(rule))).find(({ length }) => length > 0) ?? [];
  if (matches.length > 1) throw new Refusal(`"${oneLine(word)}" matches several specs. Name one:\n${choices(matches)}`);
  return matches[0] && join(root, SPECS, matches[0]);
}

function isOneWord(text: string): boolean {
  if (/\s/.test(text)) return false;
  if (!UNSPACED_SCRIPT.test(text) || text.includes('/') || DOCUMENT.test(text)) return true;
  const segments = new Intl.Segmenter('und', { granularity: 'word' }).segment(text.slice(0, 100));
  return [...segments].filter(({ isWordLike }) => isWordLike).length < 3;
}

/** Tells `my plans/tsaks.md` from `Update docs/guide.md` and `src/total.js should round`. */
function looksLikePath(text: string, { root, cwd }: Where): boolean {
  const words = text.split(/\s+/);
  const [first = ''] = words;
  const exists = (path: string): boolean => [cwd, root].some((base) => statOf(resolve(base, path)));
  const hasParent = (path: string): boolean => !['.', '/'].includes(dirname(path)) && exists(dirname(path));
  if (text.includes('\n')) return false;
  if (/^\d/.test(text) && specNames(root).some((name) => slugify(name) === slugify(text))) return true;
  if (/\s/.test(dirname(text)) && hasParent(text)) return true;
  if (DOCUMENT.test(text)) {
    if (first.includes('/') && !/\.\w+$/.test(first)) return true;
    return words.length <= 3 && !ORDER.test(text) && !exists(words.at(-1) ?? '');
  }
  const isRooted = /^(?:\.{1,2}|~)\//.test(first) || first.startsWith(`${SPECS}/`);
  return (isRooted || (words.length <= 3 && hasParent(first))) && !exists(first) && !/\.\w+$/.test(first);
}

function notFound(word: string, where: Where): Refusal {
  const names = specNames(where.root);
  const isNear = (name: string): boolean =>
    plain(name).includes(plain(word)) || numberOf(name) === (numberOf(word) ?? '');
  const imported = LIST_FOLDERS.flatMap((folder) =>
    namesIn(join(where.root, folder))
      .filter(isNear)
      .map((name) => relative(where.cwd, join(where.root, folder, name))),
  );
  const partly = [...names.filter(isNear), ...imported];
  const bySlug = closest(withoutNumber(word), names.map(withoutNumber));
  const near = [closest(word, names), ...partly, names.find((name) => withoutNumber(name) === bySlug)];
  const guesses = [...new Set([nearPath(word, where.cwd), ...near])].filter((guess) => guess !== undefined);
  const lines = [`No spec or file matches "${oneLine(word)}".`];
  if (guesses.length > 0) lines.push('Did you mean:', choices(guesses));
  else if (names.length > 0) lines.push(`The specs in ${SPECS}:`, choices(names));
  lines.push('To ship a goal, write a sentence in quotes: cplat ship "Add a total to the stock report."');
  return new Refusal(lines.join('\n'));
}

/** The path with each missing part replaced by the closest name that exists. */
function nearPath(typed: string, cwd: string): string | undefined {
  const mend = (path: string): string | undefined => {
    if (statOf(path)) return path;
    const folder = mend(dirname(path));
    const name = folder && closest(basename(path), namesIn(folder));
    return folder && name ? join(folder, name) : undefined;
  };
  const path = typed.length < 1000 && /[./]/.test(typed) ? mend(resolve(cwd, typed)) : undefined;
  return path && (isAbsolute(typed) ? path : relative(cwd, path));
}
