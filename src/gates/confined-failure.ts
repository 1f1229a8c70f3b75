// When a command fails on the base, which is the operator's own code, this finds out whether the sandbox is the cause.

import { homedir } from 'node:os';
import { join } from 'node:path';
import { listFolder } from '../host/files/files.ts';
import { isWithin } from '../host/files/paths.ts';
import { Worktree } from '../host/git/worktree.ts';
import type { StepOptions, StepResult } from '../host/process/step.ts';
import { realPaths } from '../host/sandbox/policy.ts';
import type { Grants } from '../host/sandbox/rules.ts';
import { lookUp } from '../host/sandbox/rules.ts';
import { Sandbox } from '../host/sandbox/sandbox.ts';
import { tildePath } from '../host/text/text.ts';

type Grant = [kind: keyof Grants, what: string];

const SEARCH_MS = 2 * 60_000;
const MOST_NAMED = 8;
const PATH = /(?<![\w/.])(?:~|\$HOME)?\/[\w.@+/-]+/g;

function grantsOf(list: Grant[], given: Grants = {}): Required<Grants> {
  const of = (kind: keyof Grants): string[] => [
    ...(given[kind] ?? []),
    ...list.filter(([each]) => each === kind).map(([, what]) => what),
  ];
  return { read: of('read'), write: of('write'), env: of('env') };
}

/** What the sandbox keeps from a command: first what its failure mentions, then the rest. Never a way to write what is the repository's. */
async function suspects(
  worktree: Worktree,
  sandbox: Sandbox,
  step: StepResult,
  role: 'setup' | 'command',
): Promise<[Grant[], Grant[]]> {
  await using enclosure = await sandbox.enter(worktree, { role });
  const { root } = sandbox.repository;
  const said = `${step.command}\n${step.output}`;
  const isOutOfSight = (path: string): boolean => {
    const found = lookUp(enclosure.rules, path);
    return (
      (found.access === 'none' || found.path !== path) &&
      !isWithin(worktree.path, path) &&
      !isWithin(path, sandbox.repository.commonDir)
    );
  };
  const named = (text: string): string[] =>
    (text.match(PATH) ?? []).map((path) => path.replace(/^(?:~|\$HOME)/, homedir));
  const unwritable = named(said.match(/^.*(?:EROFS|read-only file system|not permitted).*$/gim)?.join('\n') ?? '')
    .flatMap((path) => realPaths([path, join(path, '..')]).slice(0, 1))
    .filter(
      (path) => lookUp(enclosure.rules, path).access === 'read' && !isWithin(root, path) && !isWithin(path, root),
    );
  const variables = Object.keys(process.env).filter(
    (name) => name in enclosure.env && !enclosure.env[name] && process.env[name],
  );
  const inHome = listFolder(homedir()).flatMap((name) => {
    const path = join(homedir(), name);
    return /^\.(?:config|cache|local)$/.test(name) ? listFolder(path).map((each) => join(path, each)) : [path];
  });
  const as = (kind: keyof Grants, list: string[]): Grant[] => [...new Set(list)].map((what) => [kind, what]);
  const mentioned = [
    ...as(
      'env',
      variables.filter((name) => said.includes(name)),
    ),
    ...as('read', realPaths(named(said)).filter(isOutOfSight)),
    ...as('write', unwritable),
  ];
  return [mentioned, [...as('env', variables), ...as('read', realPaths([...inHome, root]).filter(isOutOfSight))]];
}

/** Halves a list of grants with which the command passes, for as long as one half is enough. */
async function fewest(list: Grant[], passesWith: (list: Grant[]) => Promise<boolean>, until: number): Promise<Grant[]> {
  if (list.length < 2 || performance.now() > until) return list;
  const [first, second] = [list.slice(0, list.length >> 1), list.slice(list.length >> 1)];
  for (const half of [first, second]) if (await passesWith(half)) return fewest(half, passesWith, until);
  const ofFirst = await fewest(first, (some) => passesWith([...some, ...second]), until);
  return [...ofFirst, ...(await fewest(second, (some) => passesWith([...ofFirst, ...some]), until))];
}

function advice(name: string, list: Grant[], sure: boolean): string {
  const lines = Object.entries(grantsOf(list.slice(0, MOST_NAMED))).flatMap(([kind, what]) =>
    what.length > 0 ? [`      ${kind}: ${JSON.stringify(what.map(tildePath))}`] : [],
  );
  const what = sure
    ? 'It passes there with this in cplat.yaml:'
    : 'Allow what it needs in cplat.yaml, perhaps some of this:';
  const entries = lines.length > 0 ? lines : ['      read: [paths]', '      write: [paths]', '      env: [NAMES]'];
  return [
    `${name} fails only in the sandbox. ${what}`,
    '  agent:',
    '    sandbox:',
    ...entries,
    'To run unconfined instead, add --no-sandbox.',
  ].join('\n');
}

/** Undefined unless the step, which has just failed in this checkout of the base, passes outside the sandbox. */
export async function explainConfinedFailure(
  worktree: Worktree,
  step: StepResult,
  options: StepOptions,
): Promise<string | undefined> {
  const { sandbox, path, gitDir } = worktree;
  if (!sandbox || step.timedOut) return undefined;
  const role = step.name === 'setup' ? 'setup' : 'command';
  const passesIn = async (other: Sandbox | undefined): Promise<boolean> =>
    (await new Worktree(path, gitDir, other).runStep(step.name, step.command, { ...options, role })).passed;
  const passesWith = (list: Grant[]): Promise<boolean> =>
    passesIn(new Sandbox(sandbox.repository, grantsOf(list, sandbox.grants), sandbox.program));
  if (!(await passesIn(undefined))) return undefined;

  const [mentioned, rest] = await suspects(worktree, sandbox, step, role);
  // What `setup` has now installed lets it pass anywhere, so trials would say nothing. A gate that now passes was flaky.
  if (await passesWith([])) return role === 'setup' ? advice(step.name, mentioned, false) : undefined;
  const until = performance.now() + SEARCH_MS;
  for (const list of [mentioned, [...mentioned, ...rest]]) {
    const enough = list.length > 0 && (await passesWith(list)) ? await fewest(list, passesWith, until) : [];
    if (enough.length > 0) return advice(step.name, enough, enough.length <= MOST_NAMED);
  }
  return advice(step.name, mentioned, false);
}
