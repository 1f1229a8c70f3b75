import { isUtf8 } from 'node:buffer';
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { codeOf, Refusal } from '../../host/errors.ts';
import { decode, readText } from '../../host/files/files.ts';
import { printable } from '../../host/text/text.ts';
import { choices, interpret, type Where } from './argument.ts';
import { isRunFile, namesIn, SPECS, sourcesIn, statOf } from './folders.ts';
import { readGoal } from './goal.ts';
import { checkSize } from './limits.ts';
import { unreadable } from './list.ts';
import { currentTag, listsBelow } from './parts.ts';
import { hashedId, homeOf } from './run-id.ts';
import { siblingsOf } from './siblings.ts';
import type { Part } from './source.ts';

/** Paths are relative to the repository, with forward slashes. */
export interface SpecLocation {
  id: string;
  /** The source file. For a goal or a file outside the repository, where `content` is to be written. */
  path: string;
  /** Where plan.md and verification.md go. */
  dir: string;
  /** The documents that belong with the source. */
  siblings: string[];
  content: Buffer;
  /** The files that hold its items, starting with `path`. */
  parts: Part[];
}

/** Finds what the argument of `cplat ship` names. Writes nothing. */
export function locateSpec(argument: string, where: Where): SpecLocation {
  try {
    const meaning = interpret(argument, where);
    const root = realpathSync.native(where.root);
    return meaning.kind === 'goal'
      ? locateGoal(argument, root, where)
      : locateFile(sourceAt(meaning.path, where), root, where.pinned);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    throw unreadable(
      (error as NodeJS.ErrnoException).path ?? argument,
      undefined,
      'cannot be read. Check its permissions.',
    );
  }
}

function locateGoal(argument: string, root: string, { hasRun }: Where): SpecLocation {
  const goal = readGoal(argument);
  const specOf = (id: string): string | undefined => readText(join(root, SPECS, id, 'spec.md'));
  const begun = goal.longIds.filter((id) => hasRun?.(id) || goal.isStatedIn(specOf(id) ?? ''));
  for (const id of [...begun, ...goal.ids]) {
    const dir = `${SPECS}/${id}`;
    const path = `${dir}/spec.md`;
    const existing = specOf(id);
    if (existing !== undefined && goal.isStatedIn(existing)) return locateFile(join(root, path), root);
    const isFree = namesIn(join(root, dir)).length === 0 && !statOf(join(root, `${dir}.md`));
    if (isFree) return { id, path, dir, siblings: [], content: Buffer.from(goal.spec), parts: [{ path }] };
  }
  throw new Refusal(`This goal's folders under ${SPECS} hold other specs. Word it differently.`);
}

/** The file itself, or the one that a folder stands for. cplat's own plan.md stands for its spec. */
function sourceAt(path: string, where: Where): string {
  const inSpecs = inside(where.root, path)?.startsWith(`${SPECS}/`) ?? false;
  const isFolder = statSync(path).isDirectory();
  if (!isFolder && !(inSpecs && isRunFile(dirname(path), basename(path)))) return path;
  const folder = isFolder ? path : dirname(path);
  const shown = (file: string): string => relative(where.cwd, file) || '.';
  const sources = sourcesIn(folder, { specFirst: inSpecs }).map((name) => join(folder, name));
  if (sources[0] && sources.length === 1) return sources[0];
  const below = namesIn(folder).filter(
    (name) => statOf(join(folder, name, 'spec.md')) ?? statOf(join(folder, name, 'tasks.md')),
  );
  const options = [...below.map((name) => join(folder, name)), ...sources].map(shown);
  const fix =
    options.length > 0 ? `Name one of these:\n${choices(options)}` : 'Write one, or name the task list by its path.';
  throw new Refusal(`${printable(shown(folder))} has no spec.md or tasks.md. ${fix}`);
}

function locateFile(typed: string, root: string, pinned?: Where['pinned']): SpecLocation {
  const file = realpathSync.native(typed);
  const path = inside(root, file);
  const content = readDocument(file, path ?? typed);
  const tag = pinned ? pinned.tag : currentTag(file, decode(content));
  if (path) {
    const parts: Part[] = [{ path, tag }, ...listsBelow(root, path)];
    const siblings = [...new Set([...siblingsOf(root, path), ...parts.slice(1).map((part) => part.path)])];
    return { ...homeOf(root, path, tag), path, siblings, content, parts };
  }
  const id = hashedId(file, tag);
  const dir = `${SPECS}/${id}`;
  const name = basename(file).replace(/^(?:plan|verification)\.md$/i, 'imported-$&');
  const copy = `${dir}/${name}`;
  return { id, path: copy, dir, siblings: [], content, parts: [{ path: copy, tag }] };
}

function inside(root: string, file: string): string | undefined {
  const path = relative(root, file).split(sep).join('/');
  return isAbsolute(path) || /^(?:\.\.|\.git)(?:\/|$)/.test(path) ? undefined : path;
}

function readDocument(file: string, shown: string): Buffer {
  const stats = statSync(file);
  if (!stats.isFile()) throw unreadable(shown, undefined, 'not a regular file. Save the text to a file and name that.');
  checkSize(shown, stats.size);
  const content = readFileSync(file);
  const text = decode(content);
  // Ticking an item in any other encoding would change other bytes too.
  if (!isUtf8(content)) {
    throw unreadable(
      shown,
      text.slice(0, text.indexOf('\uFFFD')).split('\n').length,
      'not UTF-8 text. Save it as UTF-8.',
    );
  }
  if (!text.trim()) throw unreadable(shown, undefined, 'the file is empty. Write what should be built, then ship it.');
  return content;
}
