import { readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Checkouts, discardScratchCheckouts } from '../gates/checkouts.ts';
import { Setup } from '../gates/setup.ts';
import type { Config } from '../host/config/config.ts';
import { ifPresent, listFolder, stateHome } from '../host/files/files.ts';
import { gitDirsAt } from '../host/git/dirs.ts';
import { type Commit, GitObjects } from '../host/git/objects.ts';
import { diffTrees } from '../host/git/trees.ts';
import { WorktreeManager } from '../host/git/worktree-manager.ts';
import { isAlive, ownId } from '../host/process/table.ts';
import { watchOverJob } from '../host/process/watchdog.ts';
import type { Secrets } from '../host/text/secrets.ts';
import type { Proof } from './proof.ts';
import { TestMemory } from './running/memory.ts';
import { TestRunner } from './running/test-runner.ts';
import { type Criterion, mutantSettings, type Revision, type Subject } from './subject.ts';
import { testMatcher } from './suite/test-files.ts';

import { withTestSupport } from './suite/test-support.ts';

const OWNER = 'proof.';

export interface Request {
  base: Commit;
  head: Commit;
  config: Config;
  criteria: Criterion[];
  revises: Revision[];
  allowRed: boolean;
  secrets: Secrets;
  signal: AbortSignal;
  onProgress(activity: string): void;
}

/** A proof that belongs to no run. Its checkouts go when it is disposed, or with the watchdog if cplat is killed. */
export class StandaloneProver implements AsyncDisposable {
  readonly objects: GitObjects;
  readonly checkouts: Checkouts;
  readonly #watch = watchOverJob();

  constructor(readonly root: string) {
    this.checkouts = new Checkouts(new WorktreeManager(root), OWNER + ownId());
    this.objects = new GitObjects(root);
  }

  async prove(request: Request): Promise<Proof> {
    const { root, objects, checkouts } = this;
    const { base, head, config, criteria, revises, secrets, signal, onProgress } = request;
    const options = { signal, timeoutMs: config.gateTimeoutMs };
    const gates = {
      ...{ checkouts, options, secrets, commands: config.gates, report: config.report },
      setup: new Setup(root, config, options),
      memory: new TestMemory(objects),
    };
    const diffs = new Map<string, ReturnType<typeof diffTrees>>();
    const { prove } = await import('./prove.ts');
    const subject: Subject = {
      ...{ objects, base, head, criteria, revises, onProgress, gates: config.gates },
      parts: [{ covers: criteria.map(({ id }) => id), files: [] }],
      excused: request.allowRed ? ['lint', 'test'] : [],
      mutants: mutantSettings(config, checkouts.manager.isConfined),
      isTest: testMatcher(config.tests),
      isPaperwork: () => false,
      diff: (from, to) => diffs.getOrInsertComputed(from + to, () => diffTrees(root, from, to)),
      async onTree(place, tree, work, offline) {
        const where = place === 'fresh' ? 'the change' : place === 'probe' ? "the base's code" : 'the older tests';
        await using runner = new TestRunner(gates, {
          ...{ place, tree, offline, commit: [base, head].find((commit) => commit.tree === tree)?.id },
          log: offline ? undefined : { started: (name, command) => onProgress(`${name}, on ${where}: ${command}`) },
        });
        return await work(runner);
      },
    };
    return secrets.redactAll(await prove(await withTestSupport(subject, base.id, head.id)));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.objects[Symbol.asyncDispose]();
    await discardScratchCheckouts(this.checkouts.manager, this.checkouts.owner);
    await clearAbandonedProofs();
    removeIfEmpty(this.checkouts.manager.pathFor(''));
    this.#watch.release();
  }
}

function removeIfEmpty(dir: string): void {
  if (ifPresent(() => readdirSync(dir))?.length === 0) ifPresent(() => rmdirSync(dir));
}

/** Removes the checkouts of proofs whose process has died. */
export async function clearAbandonedProofs(): Promise<void> {
  for (const home of listFolder(stateHome()).map((name) => join(stateHome(), name))) {
    for (const owner of listFolder(home).filter(
      (name) => name.startsWith(OWNER) && !isAlive(name.slice(OWNER.length)),
    )) {
      const checkout = listFolder(join(home, owner))
        .map((name) => join(home, owner, name))
        .find(gitDirsAt);
      if (checkout) await discardScratchCheckouts(new WorktreeManager(checkout), owner);
      rmSync(join(home, owner), { recursive: true, force: true });
      removeIfEmpty(home);
    }
  }
}
