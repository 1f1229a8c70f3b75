import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { detectSetup } from '../host/config/config.ts';
import { isManifest } from '../host/config/manifests.ts';
import { readText, replaceFile } from '../host/files/files.ts';
import { ignoredEntries, noteGenerated } from '../host/git/ignored.ts';
import { diffTrees } from '../host/git/trees.ts';
import type { Worktree } from '../host/git/worktree.ts';
import type { StepOptions, StepResult } from '../host/process/step.ts';
import { copyInstructionsAndHooks, copyInto, pathsToCopy } from './provision.ts';

const MOST_WATCHED = 200;

export interface SetupSettings {
  setup?: string;
  /** There was nothing to install at the start, so `setup` is detected anew. */
  setupPending?: boolean;
  copy: string[];
}

/** Gives checkouts the project's `copy` and `setup`: once, and again when a manifest changes or their files go. */
export class Setup {
  constructor(
    /** The operator's checkout. */
    readonly root: string,
    readonly settings: SetupSettings,
    readonly options: StepOptions,
    /** For a caller that remembers diffs. */
    readonly diff = (from: string, to: string) => diffTrees(root, from, to),
  ) {}

  async isDue(worktree: Worktree, tree: string): Promise<boolean> {
    const { setup, setupPending } = this.settings;
    const [stamped, ...made] = readText(stampPath(worktree))?.split('\0') ?? [];
    // As after `git clean -x`.
    if (!stamped || made.some((path) => !existsSync(join(worktree.path, path)))) return true;
    if (stamped === tree || (setup === undefined && !setupPending)) return false;
    const changes = await this.diff(stamped, tree).catch(() => undefined);
    if (!changes || changes.some(({ path }) => isManifest(path))) return true;
    replaceFile(stampPath(worktree), [tree, ...made].join('\0'));
    return false;
  }

  /** For a clean checkout of `tree`. Undefined when no command had to run. */
  async run(
    worktree: Worktree,
    tree: string,
    { forSessions, onStart }: { forSessions: boolean; onStart(command: string): void },
  ): Promise<StepResult | undefined> {
    if (!(await this.isDue(worktree, tree))) return undefined;
    const { root, settings } = this;
    const command = settings.setupPending ? detectSetup(worktree.path) : settings.setup;
    const earlier = new Set(forSessions && existsSync(stampPath(worktree)) ? await ignoredEntries(worktree) : []);
    await copyInto(worktree, root, pathsToCopy(root, settings.copy));
    if (forSessions) await copyInstructionsAndHooks(worktree, root);
    let result: StepResult | undefined;
    if (command !== undefined) {
      onStart(command);
      result = await worktree.runStep('setup', command, { ...this.options, role: 'setup' });
      // What it leaves belongs to the checkout, and not to the change.
      await worktree.excludeLeftovers((await worktree.status()).untracked);
    }
    if (result?.passed === false) return result;
    const made = forSessions ? await ignoredEntries(worktree) : [];
    if (forSessions) noteGenerated(worktree, [...new Set(made).difference(earlier)]);
    replaceFile(stampPath(worktree), [tree, ...made.slice(0, MOST_WATCHED)].join('\0'));
    return result;
  }
}

/** Holds the tree that `setup` last ran for, and what it made. It lies in the git dir, so it goes when the checkout goes. */
function stampPath({ gitDir }: Worktree): string {
  return join(gitDir, 'cplat-setup');
}
