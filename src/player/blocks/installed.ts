import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Refusal } from '../../host/errors.ts';
import { listFolder } from '../../host/files/files.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { type Limits, MB, manifestFormat, type Problem } from '../definition/format.ts';
import { schemaProblems } from '../definition/json-schema.ts';
import { parseSource, readSource } from '../definition/source.ts';
import { hashOf, sha256 } from '../hash.ts';
import { BUILT_INS, type BuiltIn, NO_FULL_AGENT, RUN_COMMAND, startsFullAgent } from './catalog.ts';

export const MANIFEST = 'block.yaml';
export const CORPUS = 'cases';
const LARGEST_BLOCK_MB = 512;

export interface Block extends BuiltIn {
  id: string;
  /** As in `count@v1`. */
  name: string;
  hash: string;
  limits: Partial<Limits>;
  /** Absent for a built-in block. */
  own?: { dir: string; args: string[]; image?: Image };
}

export interface Image {
  path: string;
  /** In hex. */
  digest: string;
  /** Throws a Refusal that points at the manifest's line. */
  refuse(message: string): void;
}

/** The blocks beside a definition: in its own folder's `blocks/`, or else in the one next to `pipelines/`. */
export function blocksDirFor(definitionPath: string): string {
  const folder = dirname(resolve(definitionPath));
  const near = join(folder, 'blocks');
  const beside = join(folder, '..', 'blocks');
  const abovePipelines = /^(.*)\/pipelines(?:\/|$)/.exec(folder)?.[1];
  return [near, beside].find(existsSync) ?? (abovePipelines === undefined ? near : `${abovePipelines}/blocks`);
}

/** Covers every file but the corpus, which the sandbox hides, and the image, whose digest is in the manifest. */
function hashFolder(root: string, image: Image | undefined): string {
  let bytes = 0;
  const hashFile = (path: string): string => {
    bytes += statSync(path).size;
    if (bytes > LARGEST_BLOCK_MB * MB) throw new Refusal(`${root}: a block may hold ${LARGEST_BLOCK_MB} MB at most.`);
    return sha256(readFileSync(path));
  };
  const tree = (dir: string): object =>
    Object.fromEntries(
      readdirSync(dir, { withFileTypes: true })
        .filter(({ name }) => ![join(root, CORPUS), image?.path].includes(join(dir, name)))
        .map((entry) => {
          const path = join(dir, entry.name);
          if (entry.isSymbolicLink()) return [entry.name, [readlinkSync(path)]];
          return [entry.name, entry.isDirectory() ? tree(path) : entry.isFile() && hashFile(path)];
        }),
    );
  return hashOf(tree(root));
}

function readBlock(dir: string): Block {
  const { value, refuseIfAny } = parseSource(readSource(join(dir, MANIFEST)), manifestFormat);
  const { id, version, description, run, input, output, scope, limits, repeatable } = value;
  const name = `${id}@v${version}`;
  const problems: Problem[] = [...schemaProblems(input, ['input']), ...schemaProblems(output, ['output'])];
  if (![id, name].includes(basename(dir)))
    problems.push({ at: ['id'], message: `this block's folder must be called ${id} or ${name}.` });
  // A block of that name that is older than the built-in one keeps its place.
  if (Object.hasOwn(BUILT_INS, id) && id !== RUN_COMMAND)
    problems.push({ at: ['id'], message: `${id} is a built-in block. Choose another id.` });
  if (startsFullAgent(run)) problems.push({ at: ['run'], message: NO_FULL_AGENT });
  refuseIfAny(problems);
  const [program, ...args] = run;
  const [path = '', digest] = value.image?.split(/@sha256:(?=\w+$)/i) ?? [];
  const refuse = (message: string): void => refuseIfAny([{ at: ['image'], message }]);
  const image = digest ? { path: resolve(dir, path), digest: digest.toLowerCase(), refuse } : undefined;
  return {
    id,
    name,
    hash: hashFolder(dir, image),
    description: description ?? undefined,
    input,
    output,
    limits,
    repeatable,
    programFor: () => program,
    runsAnything: true,
    own: { dir, args, image },
    scopeFor: () => scope,
  };
}

/** The blocks that are installed: the built-in ones and those of one folder. A job never brings code with it. */
export class InstalledBlocks {
  readonly #read = new Map<string, Block | undefined>();

  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  find(name: string): Block | undefined {
    const [id = ''] = name.split('@');
    return [this.#inFolder(name), this.#inFolder(id), this.#builtIn(id)].find((block) => block?.name === name);
  }

  /** Every block, or those with this id or name. */
  list(wanted?: string): Block[] {
    const id = wanted?.split('@')[0];
    const blocks = [...new Set(this.ids())]
      .filter((it) => !id || it.split('@')[0] === id)
      .flatMap((it) => this.#inFolder(it) ?? this.#builtIn(it) ?? []);
    return blocks.filter(({ name }) => wanted === id || name === wanted);
  }

  ids(): string[] {
    return [...Object.keys(BUILT_INS), ...listFolder(this.dir).sort()];
  }

  whyMissing(name: string): string {
    const [id = ''] = name.split('@');
    const other = this.#inFolder(id) ?? this.#builtIn(id);
    if (other) return `${name} is not installed; the installed version is ${other.name}.`;
    const hint = didYouMean(id, this.ids());
    return `${name} is not installed: it is not built in, and there is no ${join(this.dir, id, MANIFEST)}.${hint}`;
  }

  #inFolder(folder: string): Block | undefined {
    if (!this.#read.has(folder)) {
      const dir = resolve(this.dir, folder);
      this.#read.set(folder, existsSync(join(dir, MANIFEST)) ? readBlock(dir) : undefined);
    }
    return this.#read.get(folder);
  }

  #builtIn(id: string): Block | undefined {
    const builtIn = Object.hasOwn(BUILT_INS, id) && BUILT_INS[id];
    if (!builtIn) return undefined;
    const name = `${id}@v1`;
    // Its contract is pinned and not its code, so that a fleet can be upgraded while jobs wait.
    const contract = [builtIn.input, builtIn.output].map((schema) => {
      const properties = Object.entries(schema.properties as object).filter(
        ([key]) => !builtIn.addedLater?.includes(key),
      );
      return { ...schema, properties: Object.fromEntries(properties) };
    });
    return { ...builtIn, id, name, hash: hashOf([name, ...contract]), limits: {} };
  }
}
