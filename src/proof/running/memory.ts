import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, readText, replaceFile } from '../../host/files/files.ts';
import type { GitObjects } from '../../host/git/objects.ts';
import type { TestRun } from './runs.ts';

interface Question {
  place: string;
  tree: string;
  command: string;
  only: string[] | undefined;
  rerun: boolean;
}

interface Answer {
  run: TestRun;
  fresh: boolean;
  rerun: boolean;
}

/** A large suite's results take megabytes, and few are asked for twice. */
const MOST_FAILURES = 64;

/**
 * The results of test commands, so that none runs twice on trees that differ only in paperwork. Passes are kept in
 * `dir`, where there is one. A failure may be the machine's fault, so it is forgotten with the process.
 */
export class TestMemory {
  readonly #answers = new Map<string, Answer>();

  constructor(
    readonly objects: GitObjects,
    readonly paperwork: string[] = [],
    readonly dir?: string,
  ) {}

  async recall(question: Question): Promise<TestRun | undefined> {
    const { place, only, rerun } = question;
    const answer = (only && (await this.#read({ ...question, only: undefined }))) || (await this.#read(question));
    if (!answer) return undefined;
    // The branch's own code gets another try each time that it is judged.
    if (!answer.run.passed)
      return place !== 'here' && place !== 'fresh' && (answer.rerun || !rerun) ? answer.run : undefined;
    return answer.fresh || place !== 'fresh' ? answer.run : undefined;
  }

  async keep(question: Question, run: TestRun): Promise<void> {
    const key = await this.#keyOf(question);
    const answer = { run, fresh: question.place === 'fresh', rerun: question.rerun };
    this.#answers.delete(key);
    if (run.passed && this.dir) return replaceFile(join(this.dir, `${key}.json`), JSON.stringify(answer));
    this.#answers.set(key, answer);
    if (this.#answers.size > MOST_FAILURES) this.#answers.delete(this.#answers.keys().next().value ?? '');
  }

  /** A new run must see for itself that the base passes. */
  forget(): void {
    if (this.dir) rmSync(this.dir, { recursive: true, force: true });
  }

  /** Equal for two trees that differ only in paperwork. */
  codeOf(tree: string): Promise<string> {
    return this.#without(
      tree,
      this.paperwork.map((path) => path.split('/')),
    );
  }

  async #read(question: Question): Promise<Answer | undefined> {
    const key = await this.#keyOf(question);
    return (
      this.#answers.get(key) ?? (this.dir ? (parseJson(readText(join(this.dir, `${key}.json`))) as Answer) : undefined)
    );
  }

  async #keyOf({ tree, command, only }: Question): Promise<string> {
    return hash('sha256', JSON.stringify([await this.codeOf(tree), command, only]));
  }

  /** A digest of the tree's entries but these; empty if it has no others. */
  async #without(tree: string, paths: string[][]): Promise<string> {
    const object = await this.objects.read(tree);
    const entry = new RegExp(`(\\d+) ([^\\0]+)\\0([^]{${tree.length / 2}})`, 'g');
    let kept = '';
    for (const [whole, mode, name = '', id = ''] of object?.bytes.toString('latin1').matchAll(entry) ?? []) {
      const below = paths
        .filter(([first = '']) => Buffer.from(first).toString('latin1') === name)
        .map((path) => path.slice(1));
      if (below.length === 0) kept += whole;
      else if (mode === '40000') {
        const inner = await this.#without(Buffer.from(id, 'latin1').toString('hex'), below);
        kept += inner && `${name}/${inner}`;
      }
    }
    return kept && hash('sha256', kept);
  }
}
