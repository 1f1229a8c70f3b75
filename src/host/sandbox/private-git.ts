// Confined code gets a git dir of its own in place of the repository's. It can do there whatever git can, and cplat
// carries over only new objects and the checkout's own branch.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { ifPresent, parseJson, readText, replaceFile } from '../files/files.ts';
import { git, tryGit } from '../git/run.ts';
import { keepCommit } from '../git/worktree.ts';
import type { Rule } from './rules.ts';

const COPIED = ['HEAD', 'packed-refs', 'refs/heads', 'reftable', 'shallow', 'info', 'hooks'];
/** There can be thousands, and no work needs to change them. */
const SHOWN = ['refs/tags', 'refs/remotes', 'refs/replace', 'git-crypt'];
const NEW_OBJECT = /^(?:objects\/(?:[0-9a-f]{2}\/[0-9a-f]+|pack\/pack-\w+\.\w+)|lfs\/objects\/\w\w\/\w\w\/\w{64})$/;

const recordSchema = z.object({
  commonDir: z.string(),
  gitDir: z.string(),
  owner: z.string(),
  /** The ref that may move, and where it stood when the two git dirs last agreed. */
  own: z.object({ ref: z.string(), agreed: z.string() }).optional(),
  /** Whether commits that were made elsewhere, as in a stash, are worth saving. */
  keeps: z.boolean(),
});
type GitRecord = z.infer<typeof recordSchema>;

/** The run or task whose work is confined. What no branch will hold is saved under `refs/cplat/<id>/`. */
export interface Owner {
  id: string;
  onSaved?(ref: string, what: string): void;
}

function filesUnder(dir: string, folder: string): string[] {
  const names = ifPresent(() => readdirSync(join(dir, folder), { recursive: true, encoding: 'utf8' })) ?? [];
  return names.map((name) => `${folder}/${name}`);
}

export function usesReftable(commonDir: string): boolean {
  return existsSync(join(commonDir, 'reftable'));
}

/** The ref that a checkout's HEAD names; undefined when it is detached. */
export async function headRef(gitDir: string): Promise<string | undefined> {
  const ref = /^ref: (.+)/.exec(readText(join(gitDir, 'HEAD')) ?? '')?.[1];
  if (ref !== 'refs/heads/.invalid') return ref;
  return (await tryGit(gitDir, ['--git-dir=.', 'symbolic-ref', '--quiet', 'HEAD'])).stdout.trim() || undefined;
}

export class PrivateGit {
  readonly #dir: string;
  readonly #record: GitRecord;
  #turn: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly folder: string,
    record: GitRecord,
    readonly onSaved: Owner['onSaved'],
  ) {
    this.#dir = join(folder, 'git');
    this.#record = record;
  }

  /** `folder` is new, and on the repository's file system. With `commits`, the branch that is checked out may move. */
  static async create(
    folder: string,
    { commonDir, gitDir, config, commits }: { commonDir: string; gitDir: string; config: string; commits: boolean },
    owner: Owner,
  ): Promise<PrivateGit> {
    const copy = new PrivateGit(folder, { commonDir, gitDir, keeps: commits, owner: owner.id }, owner.onSaved);
    const dir = copy.#dir;
    const ref = commits ? await headRef(gitDir) : undefined;
    for (const name of ['objects/info', 'refs']) mkdirSync(join(dir, name), { recursive: true });
    const filter = (path: string): boolean => !/\.(?:sample|lock)$/.test(path) && existsSync(path);
    for (const name of COPIED) {
      if (name === 'packed-refs') copy.#copyPackedRefs();
      else
        ifPresent(() => cpSync(join(commonDir, name), join(dir, name), { recursive: true, dereference: true, filter }));
    }
    writeFileSync(join(dir, 'config'), config);
    writeFileSync(join(dir, 'objects/info/alternates'), `${join(folder, 'objects')}\n`);
    if (usesReftable(commonDir)) await copy.#git(dir, ['update-ref', '-d', 'refs/stash']);
    const agreed = ref && (await copy.#tip(dir, ref));
    copy.#agree(ref && agreed ? { ref, agreed } : undefined);
    return copy;
  }

  /** One that a cplat which died left in `folder`. */
  static leftIn(folder: string, owner: Owner | undefined): PrivateGit | undefined {
    const record = recordSchema.safeParse(parseJson(readText(join(folder, 'git.json')))).data;
    // The repository may have been moved since. The folder lies in its state folder.
    const commonDir = join(folder, '../../..');
    return (
      record &&
      new PrivateGit(
        folder,
        { ...record, commonDir, gitDir: record.gitDir.replace(record.commonDir, () => commonDir) },
        record.owner === owner?.id ? owner.onSaved : undefined,
      )
    );
  }

  rules(): Rule[] {
    const { commonDir, gitDir } = this.#record;
    const real = (name: string): string => join(commonDir, name);
    const present = (name: string): boolean => existsSync(real(name));
    const borrowed = readText(real('objects/info/alternates'))?.match(/^\/.+/gm) ?? [];
    return [
      ...(gitDir === commonDir
        ? this.#coverSharedParts()
        : [{ path: commonDir, from: this.#dir, access: 'write' } as const]),
      ...[...SHOWN.filter(present).map(real), ...borrowed].map((path) => ({ path, access: 'read' }) as const),
      // git-lfs looks for its objects beside the ones that git borrows.
      ...['objects', 'lfs']
        .filter(present)
        .map((name) => ({ path: join(this.folder, name), from: real(name), access: 'read' }) as const),
    ];
  }

  /** Brings the two git dirs to agree on the own branch, whichever of them has moved it. */
  sync(): Promise<void> {
    const turn = this.#turn.then(() => this.#sync());
    this.#turn = turn.catch(() => {});
    return turn;
  }

  /** The last `sync`. Commits on other branches and in the stash are saved, since this git dir is about to go. */
  async close(): Promise<void> {
    await this.sync();
    const { commonDir, gitDir, own, keeps } = this.#record;
    // `rm -rf` of the repository's path reaches the checkout's own HEAD and index, and nothing else.
    if (own && existsSync(gitDir) && !existsSync(join(gitDir, 'HEAD'))) {
      writeFileSync(join(gitDir, 'HEAD'), `ref: ${own.ref}\n`);
      await this.#git(gitDir, ['read-tree', 'HEAD']);
    }
    const head = await headRef(gitDir);
    const [mine, real] =
      head && head !== own?.ref && keeps
        ? await Promise.all([this.#tip(this.#dir, head), this.#tip(commonDir, head)])
        : [];
    if (mine && mine !== real)
      await git(gitDir, ['--git-dir=.', 'update-ref', '--no-deref', 'HEAD', mine], { hookless: true });
    const moved = filesUnder(this.#dir, 'logs').some((log) => !`logs/${own?.ref}/`.startsWith(`${log}/`));
    if (!keeps || !(moved || usesReftable(commonDir))) return;
    const branches = await this.#git(this.#dir, ['rev-parse', '--branches']);
    const stashes = await this.#git(this.#dir, ['rev-list', '--walk-reflogs', 'refs/stash']);
    for (const commit of await this.#unheld(branches))
      await this.#keep(commit, 'a branch that was made in the sandbox');
    for (const commit of await this.#unheld(stashes)) await this.#keep(commit, 'a stash that was made in the sandbox');
  }

  async #sync(): Promise<void> {
    const { commonDir, own } = this.#record;
    // Read first: its objects were written before it.
    const mine = own && (await this.#tip(this.#dir, own.ref));
    this.#moveObjects();
    if (!own) return;
    if (mine && mine !== own.agreed)
      await this.#git(commonDir, ['update-ref', '-m', 'cplat: from the sandbox', own.ref, mine, own.agreed]);
    const real = await this.#tip(commonDir, own.ref);
    if (!real) return;
    if (mine !== real) {
      // A lock was in the way, and will be gone next time.
      if (mine && real === own.agreed) throw new Error(`git could not move ${own.ref} to ${mine}`);
      const lost = mine && mine !== own.agreed ? await this.#unheld(mine) : [];
      for (const commit of lost)
        await this.#keep(commit, 'commits made in the sandbox while the branch moved outside it');
      await this.#git(this.#dir, ['update-ref', own.ref, real, mine ?? '']);
      if ((await this.#tip(this.#dir, own.ref)) !== real) return;
    }
    if (real !== own.agreed) this.#agree({ ...own, agreed: real });
  }

  async #keep(commit: string, what: string): Promise<void> {
    const ref = await keepCommit(this.#record.commonDir, this.#record.owner, commit);
    this.onSaved?.(ref, what);
  }

  #agree(own: GitRecord['own']): void {
    this.#record.own = own;
    replaceFile(join(this.folder, 'git.json'), JSON.stringify(this.#record));
  }

  #moveObjects(): void {
    const names = ['objects', 'lfs/objects']
      .flatMap((folder) => filesUnder(this.#dir, folder))
      .filter((name) => NEW_OBJECT.test(name));
    // git takes a pack to be whole once its index is there.
    for (const name of names.sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')))) {
      const target = join(this.#record.commonDir, name);
      mkdirSync(dirname(target), { recursive: true });
      if (!existsSync(target)) ifPresent(() => renameSync(join(this.#dir, name), target));
    }
  }

  /** Without the operator's stash, and cplat's own refs. */
  #copyPackedRefs(): void {
    const packed = ifPresent(() => readFileSync(join(this.#record.commonDir, 'packed-refs'), 'latin1')) ?? '';
    writeFileSync(join(this.#dir, 'packed-refs'), packed.replace(/^\w+ refs\/(?:stash|cplat\/.+)\n/gm, ''), 'latin1');
  }

  /** In the main checkout, HEAD and the index lie among what all checkouts share, so that is covered piece by piece. */
  #coverSharedParts(): Rule[] {
    const { commonDir } = this.#record;
    writeFileSync(join(commonDir, 'packed-refs'), '', { flag: 'a' });
    for (const name of ['logs', 'hooks', 'info', 'lfs', 'cplat', 'worktrees'])
      mkdirSync(join(this.#dir, name), { recursive: true });
    const covered = readdirSync(this.#dir).filter((name) => name !== 'HEAD');
    return covered.map((name) => ({ path: join(commonDir, name), from: join(this.#dir, name), access: 'write' }));
  }

  /** Those of some commits, one a line, that no ref of the repository holds. */
  async #unheld(commits: string): Promise<string[]> {
    const tips = commits.split('\n').filter(Boolean);
    if (tips.length === 0) return [];
    const unheld = await this.#git(this.#record.commonDir, ['rev-list', '--stdin', '--not', '--all'], commits);
    return [...new Set(tips)].filter((tip) => unheld.includes(tip));
  }

  /** A loose ref is read without starting git, which makes it cheap to ask often. */
  async #tip(dir: string, ref: string): Promise<string | undefined> {
    const loose = readText(join(dir, ref))?.match(/^[0-9a-f]{40,}/)?.[0];
    return loose ?? ((await this.#git(dir, ['rev-parse', '--quiet', '--verify', ref])) || undefined);
  }

  /** What it printed, or nothing if it failed. */
  async #git(dir: string, args: string[], input?: string): Promise<string> {
    const env = { GIT_OBJECT_DIRECTORY: join(this.#record.commonDir, 'objects') };
    const { passed, stdout } = await tryGit('/', [`--git-dir=${dir}`, ...args], { env, input, hookless: true });
    return passed ? stdout.trim() : '';
  }
}
