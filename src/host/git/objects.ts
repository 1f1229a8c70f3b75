import { decode } from '../files/files.ts';
import { type Job, startJob } from '../process/job.ts';
import { GitFailure } from './run.ts';

interface GitObject {
  id: string;
  type: string;
  bytes: Buffer;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
}

interface Request {
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
}

/** Reads refs and committed files through one `git cat-file`, at a twentieth of the cost of a process for each. */
export class GitObjects implements AsyncDisposable {
  readonly #job: Job;
  readonly #waiting: Request[] = [];
  #chunks: Buffer[] = [];
  #received = 0;
  #needed = 0;
  #failure: GitFailure | undefined;

  constructor(readonly cwd: string) {
    this.#job = startJob(['git', 'cat-file', '--batch'], { cwd, stdin: 'pipe', kind: 'git', childless: true });
    this.#job.stdout.on('data', (chunk: Buffer) => this.#receive(chunk));
    let complaint = '';
    this.#job.stderr.on('data', (chunk: Buffer) => {
      complaint = chunk.toString();
    });
    void this.#job.exit.then(({ startError }) => {
      this.#failure = new GitFailure(startError ?? `git cat-file ended: ${complaint.trim()}`);
      for (const request of this.#waiting.splice(0)) request.reject(this.#failure);
    });
  }

  /** Undefined when `name` (a ref, a hash or `<commit>:<path>`) names nothing. */
  read(name: string): Promise<GitObject | undefined> {
    if (this.#failure) return Promise.reject(this.#failure);
    if (name.includes('\n')) return Promise.resolve(undefined);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#job.stdin?.write(`${name}\n`);
    });
  }

  async commit(name: string): Promise<Commit | undefined> {
    const object = await this.read(`${name}^{commit}`);
    if (!object) return undefined;
    const header = object.bytes.toString('latin1', 0, object.bytes.indexOf('\n\n'));
    const [tree = '', ...parents] = header.match(/(?<=^(?:tree|parent) )\w+$/gm) ?? [];
    return { id: object.id, tree, parents };
  }

  async file(commit: string, path: string): Promise<GitObject | undefined> {
    const object = await this.read(`${commit}:${path}`);
    return object?.type === 'blob' ? object : undefined;
  }

  async text(commit: string, path: string): Promise<string | undefined> {
    const file = await this.file(commit, path);
    return file && decode(file.bytes);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#job.stdin?.end();
    await this.#job.exit;
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#received += chunk.length;
    if (this.#received < this.#needed) return;
    let pending = Buffer.concat(this.#chunks);
    for (let end = pending.indexOf('\n'); end >= 0; end = pending.indexOf('\n')) {
      const [, id, type = '', size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(pending.toString('latin1', 0, end)) ?? [];
      this.#needed = end + 1 + (id ? Number(size) + 1 : 0);
      if (pending.length < this.#needed) break;
      this.#waiting.shift()?.resolve(id ? { id, type, bytes: pending.subarray(end + 1, this.#needed - 1) } : undefined);
      pending = pending.subarray(this.#needed);
      this.#needed = 0;
    }
    this.#chunks = [pending];
    this.#received = pending.length;
  }
}
