import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import type * as z from 'zod';
import { parseYaml } from '../../host/config/yaml-file.ts';
import { Refusal } from '../../host/errors.ts';
import { ifPresent } from '../../host/files/files.ts';
import { MB, type Problem } from './format.ts';

const LARGEST_FILE_MB = 8;
const MOST_PROBLEMS = 10;

/** A file's exact text, byte order mark included, so that its hash is the one that `sha256sum` prints. */
export interface Source {
  path: string;
  text: string;
}

export interface Parsed<T> {
  value: T;
  /** Throws a Refusal that gives each problem its file and line, if there is any. */
  refuseIfAny(problems: Problem[]): void;
}

export function readSource(path: string): Source {
  const found = ifPresent(() => statSync(path));
  if (!found || found.isDirectory())
    throw new Refusal(`${path}: ${found ? 'is a folder. Name a YAML file.' : 'no such file.'}`);
  if (found.size > LARGEST_FILE_MB * MB)
    throw new Refusal(`${path}: is over ${LARGEST_FILE_MB} MB, which is too large.`);
  const bytes = readFileSync(path);
  if (!isUtf8(bytes)) throw new Refusal(`${path}:1: this is not UTF-8 text. Save it as UTF-8.`);
  return { path, text: bytes.toString() };
}

export function parseSource<T extends z.ZodType>({ path, text }: Source, format: T): Parsed<z.output<T>> {
  const { value, lineOf } = parseYaml(text, format, { path });
  const describe = ({ at, message }: Problem): string =>
    `${path}:${lineOf(at)}: ${at
      .map(String)
      .join('.')
      .replace(/\.(\d+)\b/g, '[$1]')}: ${message}`;
  return {
    value,
    refuseIfAny(problems) {
      if (problems.length > 0) throw new Refusal(problems.slice(0, MOST_PROBLEMS).map(describe).join('\n'));
    },
  };
}
