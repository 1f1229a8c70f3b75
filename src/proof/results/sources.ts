import { readFileSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import { globSync } from 'tinyglobby';

export function findFiles(checkout: string, glob: string): string[] {
  const ignore = ['**/node_modules/**', '**/.git/**'];
  return globSync(glob, { cwd: checkout, ignore, dot: true, followSymbolicLinks: false }).sort();
}

/** The checkout's files, for runners that do not say which file a test is in. Each is searched for and read once. */
export class Sources {
  readonly #lists = new Map<string, string[]>();
  readonly #texts = new Map<string, string>();
  readonly #indexes = new Map<string, Map<string, string[]>>();

  constructor(readonly checkout: string) {}

  list(glob: string): string[] {
    return this.#lists.getOrInsertComputed(glob, () => findFiles(this.checkout, glob));
  }

  text(file: string): string {
    return this.#texts.getOrInsertComputed(file, () => readFileSync(resolve(this.checkout, file), 'utf8'));
  }

  /** The files that declare `name`, which `declaration` captures. */
  declaring(glob: string, declaration: RegExp, name: string): string[] {
    return this.#find(glob, name, (file) =>
      Array.from(this.text(file).matchAll(declaration), ([, found = '']) => found),
    );
  }

  /** The files called `name`, with any extension. */
  named(glob: string, name: string): string[] {
    return this.#find(glob, name, (file) => [parse(file).name]);
  }

  #find(glob: string, name: string, namesIn: (file: string) => string[]): string[] {
    const index = this.#indexes.getOrInsertComputed(glob, () => {
      const files = new Map<string, string[]>();
      for (const file of this.list(glob)) for (const found of namesIn(file)) files.getOrInsert(found, []).push(file);
      return files;
    });
    return index.get(name) ?? [];
  }
}

/** The file whose path has most words in common with `hint`: a package, a module path or a class. */
export function closest(files: readonly string[], hint: string): string | undefined {
  const words = (text: string): string[] => text.split(/[^\p{L}\p{N}]+/u);
  const wanted = new Set(words(hint));
  const score = (file: string): number => words(file).reduce((sum, word) => sum + (wanted.has(word) ? 1 : -0.01), 0);
  return files.toSorted((a, b) => score(b) - score(a))[0];
}
