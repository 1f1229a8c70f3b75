import { decode } from '../../host/files/files.ts';
import { type Commit, GitObjects } from '../../host/git/objects.ts';
import { commitsSince } from '../../host/git/query.ts';
import { commonAncestor } from '../../host/git/run.ts';
import { type Change, diffTrees } from '../../host/git/trees.ts';
import { type PlanReading, readPlan } from '../../units/plan/plan.ts';
import { joinSources, partsIn, readSource, type Source, type SourcePlace } from '../../units/source/source.ts';

/** The last few results of a function of immutable git objects. */
function recent<T>(size: number): (key: string, compute: () => T) => T {
  const results = new Map<string, T>();
  return (key, compute) => {
    const result = results.has(key) ? (results.get(key) as T) : compute();
    results.delete(key);
    results.set(key, result);
    if (results.size > size) results.delete(results.keys().next().value as string);
    return result;
  };
}

/** Reads the feature branch. A unit asks the same questions many times, and each git process costs milliseconds. */
export class Branch implements AsyncDisposable {
  readonly #diffs = recent<Promise<Change[]>>(4);
  readonly #plans = recent<PlanReading>(4);
  readonly #sources = recent<Source>(2);
  readonly #forks = recent<Promise<string>>(1);
  #log: { head: string; trees: Map<string, string> } | undefined;

  readonly objects: GitObjects;

  constructor(
    root: string,
    readonly name: string,
  ) {
    this.objects = new GitObjects(root);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.objects[Symbol.asyncDispose]();
  }

  tip(): Promise<Commit | undefined> {
    return this.objects.commit(`refs/heads/${this.name}`);
  }

  async head(): Promise<Commit> {
    const head = await this.tip();
    if (!head) throw new Error(`the branch ${this.name} has been deleted`);
    return head;
  }

  /** Commit → tree, oldest first, from `origin` to `head`. */
  async log(origin: string, head: Commit): Promise<Map<string, string>> {
    const added: Commit[] = [];
    const known = this.#log ?? { head: origin, trees: new Map([[origin, await this.#treeOf(origin)]]) };
    let commit: Commit | undefined = head;
    // A few plain commits on top of what is known, the usual case, are cheaper to walk than to ask git for.
    while (commit && commit.id !== known.head && commit.parents.length === 1 && added.length < 20) {
      added.unshift(commit);
      commit = await this.objects.commit(commit.parents[0] as string);
    }
    const trees =
      commit?.id === known.head
        ? new Map([...known.trees, ...added.map(({ id, tree }) => [id, tree] as const)])
        : new Map([...(await commitsSince(this.objects.cwd, origin, head.id))].reverse());
    this.#log = { head: head.id, trees };
    return trees;
  }

  async diff(from: string, to: string): Promise<Change[]> {
    const [before, after] = [await this.#treeOf(from), await this.#treeOf(to)];
    return this.#diffs(before + after, () => diffTrees(this.objects.cwd, before, after));
  }

  async planAt(commit: string, path: string): Promise<PlanReading | undefined> {
    const file = await this.objects.file(commit, path);
    return file && this.#plans(file.id, () => readPlan(path, decode(file.bytes)));
  }

  async sourceAt(commit: string, place: SourcePlace): Promise<Source | undefined> {
    const sources: Source[] = [];
    for (const part of partsIn(place)) {
      const file = await this.objects.file(commit, part.path);
      if (file) sources.push(this.#sources(file.id + JSON.stringify(part), () => readSource(part, decode(file.bytes))));
      else if (part.path === place.path) return undefined;
    }
    return joinSources(sources);
  }

  /** The newest commit that `head` contains of the base, or of the run that it builds on, which is at `origin`. */
  async forkPoint(origin: string, baseRef: string, head: Commit): Promise<string> {
    const base = (await this.objects.commit(baseRef))?.id ?? origin;
    if (base === origin) return origin;
    return this.#forks(base + head.id, async () => {
      const fork = await commonAncestor(this.objects.cwd, head.id, base, origin);
      // A base that already holds the whole branch must not make the branch's changes look like its own.
      return fork && fork !== head.id ? fork : origin;
    });
  }

  async #treeOf(commitOrTree: string): Promise<string> {
    const object = await this.objects.read(commitOrTree);
    return object?.type === 'commit'
      ? (/^tree (\w+)/.exec(object.bytes.toString('latin1', 0, 80))?.[1] ?? '')
      : commitOrTree;
  }
}
