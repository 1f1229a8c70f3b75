import { readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessItFails } from '../../host/errors.ts';
import { readText } from '../../host/files/files.ts';

export const SPECS = 'docs/specs';
export const DOCUMENT = /\.(?:md|markdown|txt|jsonl?)$/i;

const LISTS = ['tasks.md', 'tasks.json', 'prd.json', 'issues.jsonl', 'fix_plan.md', '@fix_plan.md'];
const DESCRIPTIONS = ['spec.md', 'requirements.md', 'proposal.md', 'prd.md'];

/** Undefined for anything that cannot be a path, too: a goal may be too long for one. */
export function statOf(path: string): Stats | undefined {
  return unlessItFails(() => statSync(path));
}

export function namesIn(folder: string): string[] {
  if (!statOf(folder)?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort();
}

export function filesIn(folder: string): string[] {
  return namesIn(folder).filter((name) => statOf(join(folder, name))?.isFile());
}

/** Whether the file is one that cplat's sessions write, and not the operator's document of the same name. */
export function isRunFile(folder: string, name: string): boolean {
  const mark = { 'plan.md': /^["']?tasks["']? *:/m, 'verification.md': /\*\*Result\b/ }[name.toLowerCase()];
  return mark instanceof RegExp && mark.test(readText(join(folder, name)) ?? '');
}

export function holdsForeignRunFile(folder: string): boolean {
  return filesIn(folder).some((name) => /^(?:plan|verification)\.md$/i.test(name) && !isRunFile(folder, name));
}

/** The files that a folder can stand for: one if it has a name that tools agree on, otherwise all its documents. */
export function sourcesIn(folder: string, { specFirst }: { specFirst: boolean }): string[] {
  const files = filesIn(folder);
  for (const known of [...(specFirst ? ['spec.md'] : []), ...LISTS, ...DESCRIPTIONS]) {
    const name = files.find((file) => file.toLowerCase() === known);
    if (name) return [name];
  }
  if (statOf(join(folder, 'tasks/tasks.json'))) return ['tasks/tasks.json'];
  return files.filter((name) => DOCUMENT.test(name) && !isRunFile(folder, name));
}

export function filesBelow(root: string, folder: string, depth: number): string[] {
  return namesIn(join(root, folder)).flatMap((name) => {
    const path = `${folder}/${name}`;
    if (statOf(join(root, path))?.isFile()) return [path];
    return depth > 0 ? filesBelow(root, path, depth - 1) : [];
  });
}
