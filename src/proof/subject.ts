import { availableParallelism } from 'node:os';
import type { Place } from '../gates/checkouts.ts';
import type { GateName } from '../host/config/gate-names.ts';
import type { Commit, GitObjects } from '../host/git/objects.ts';
import type { Change } from '../host/git/trees.ts';
import type { Proof } from './proof.ts';
import type { TestRunner } from './running/test-runner.ts';

/** A repository, with the project's commands to run on any of its trees. */
export interface Project {
  objects: GitObjects;
  gates: Partial<Record<GateName, string>>;
  isTest(path: string): boolean;
  /** The spec, its plan and its review: what says that work was done, as against the work. */
  isPaperwork(path: string): boolean;
  diff(from: string, to: string): Promise<Change[]>;
  /** The place `probe` only ever holds code from before the change, so no later build output can make a test pass there. */
  onTree<T>(place: Place, tree: string, work: (runner: TestRunner) => Promise<T>, offline?: boolean): Promise<T>;
}

/** A share of the change that answers for its own tests: a task, or all that belongs to no task. */
export interface Part {
  task?: string;
  /** The command that runs its own tests. */
  check?: string;
  /** The criteria that it owes a test for. */
  covers: string[];
  /** Its check was seen to fail before the base took in the same code. */
  wasRed?: boolean;
  /** The files that it was meant to change. */
  files: string[];
  /** The commits between which its work lies. */
  span?: { from: string; to: string };
}

/** Older tests that were declared to change. */
export interface Revision {
  glob: string;
  reason: string;
}

export interface Criterion {
  id: string;
  text: string;
}

/** A change to judge, and what is claimed for it. */
export interface Subject extends Project {
  base: Commit;
  head: Commit;
  criteria: Criterion[];
  parts: Part[];
  revises: Revision[];
  /** Gates that were red on the base, and may stay so. */
  excused: readonly string[];
  mutants: {
    most: number;
    /** Globs of the paths that no test is meant to see. */
    except: string[];
    /** How many may run at once. */
    lanes: number;
  };
  /** The tree whose gates' definitions are the operator's, if not the base. */
  gatesSince?: string;
  /** A proof of the same branch at an earlier commit. Its mutants keep their ids, and need not all be tried again. */
  earlier?: Proof;
  onProgress?(activity: string): void;
}

/** Without a network for each, mutants that ran at once would fight over ports. */
export function mutantSettings(
  { mutants = 30, unmutated = [] }: { mutants?: number; unmutated?: string[] },
  confined: boolean,
): Subject['mutants'] {
  return { most: mutants, except: unmutated, lanes: confined ? Math.min(availableParallelism(), 4) : 1 };
}
