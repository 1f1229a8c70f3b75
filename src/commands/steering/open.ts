import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { sessionEnv, sessionFolder } from '../../agent/agent.ts';
import { claudeHome } from '../../agent/claude-settings.ts';
import { writeShim } from '../../agent/done-channel.ts';
import { copyInto, pathsToCopy } from '../../gates/provision.ts';
import { loadConfig } from '../../host/config/config.ts';
import { EXIT, Refusal } from '../../host/errors.ts';
import { listFolder } from '../../host/files/files.ts';
import { dirtyPaths, type Worktree } from '../../host/git/worktree.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { REPOSITORY_VARIABLES } from '../../host/process/job.ts';
import { lock } from '../../host/process/lock.ts';
import { markName } from '../../host/process/sweep.ts';
import { ownId } from '../../host/process/table.ts';
import { requireOperatorMachine } from '../../host/process/trust.ts';
import { watchOverJob } from '../../host/process/watchdog.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { plural, shellQuote, tildePath } from '../../host/text/text.ts';
import { Branch } from '../../supervisor/branch/branch.ts';
import { RunWorktree } from '../../supervisor/branch/run-worktree.ts';
import { followUpAdvice } from '../../supervisor/queue/follow-up.ts';
import { holdRun, isInFlight } from '../../supervisor/start/launch.ts';
import type { History } from '../../supervisor/state/history.ts';
import { Journal, SILENT } from '../../supervisor/state/journal.ts';
import { OPEN_LOCK, type RunStore } from '../../supervisor/state/run-store.ts';
import { print, warn } from '../output.ts';
import { openStore } from '../store.ts';

interface OpenFlags {
  run?: string;
  new?: boolean;
  shell?: boolean;
}

const NOT_FOUND = 127;

/** Gives the terminal to a program, and resolves to its exit code. Like a session, it does not outlive cplat. */
async function handOver([program = '', ...args]: string[], worktree: Worktree): Promise<number> {
  const { release } = watchOverJob();
  const own = { PWD: worktree.path, [markName(ownId())]: 'work-open' };
  const env = { ...process.env, ...REPOSITORY_VARIABLES, ...sessionEnv(worktree), ...own };
  const child = spawn(program, args, { cwd: worktree.path, env, stdio: 'inherit' });
  // Keys typed at the terminal reach the program themselves. An interactive shell ignores SIGTERM, but not a hang-up.
  const ignore = (): boolean => true;
  const hangUp = (): boolean => child.kill('SIGHUP');
  const handlers = Object.entries({ SIGINT: ignore, SIGQUIT: ignore, SIGTERM: hangUp, SIGHUP: hangUp });
  for (const [signal, handler] of handlers) process.on(signal, handler);
  const code = await new Promise<number>((resolve) => {
    child.on('error', () => resolve(NOT_FOUND));
    child.on('exit', (exitCode, signal) => resolve(signal ? 128 + constants.signals[signal] : (exitCode ?? 0)));
  });
  for (const [signal, handler] of handlers) process.off(signal, handler);
  release();
  return code;
}

/** claude saves none for a session that ended before its first message, and deletes old ones. */
function hasConversation(session: string): boolean {
  const projects = join(claudeHome(), 'projects');
  const folders = listFolder(projects);
  return folders.some((folder) => existsSync(join(projects, folder, `${session}.jsonl`)));
}

function whatCounts({ openUnit = 'land' }: History): string {
  return `Only what is committed counts. To have ${openUnit} checked and committed, type: cplat done`;
}

async function converse(history: History, worktree: Worktree, afresh: boolean): Promise<number> {
  const { id, started, escalation } = history;
  const session = afresh ? undefined : history.sessions.at(-1)?.started.session;
  if (session !== undefined) {
    const code = await handOver(['claude', '--resume', session], worktree);
    if (code !== 1 || hasConversation(session)) return code;
    warn('claude no longer has that conversation, so this is a new one.');
  }
  const briefing = [
    `This is the worktree of the cplat run ${id}, for ${started.spec.path}.`,
    escalation && `The run stopped: ${escalation.reason}`,
    whatCounts(history),
  ];
  return handOver(['claude', '--append-system-prompt', briefing.filter(Boolean).join('\n')], worktree);
}

/** The run's worktree, made again if it is gone. */
async function worktreeOf(store: RunStore, history: History, root: string): Promise<Worktree> {
  const manager = new WorktreeManager(root);
  const wasThere = manager.open(history.started.worktree) !== undefined;
  const journal = new Journal(store, history, new Secrets(), SILENT, store.ledger.end());
  await using branch = new Branch(root, history.started.branch);
  const { worktree } = await RunWorktree.reopen(manager, journal, branch);
  if (wasThere) return worktree;
  const { copy = [], setup } = history.ready?.rules ?? {};
  await copyInto(worktree, root, pathsToCopy(root, copy));
  print(`The worktree was gone, and has been made again.${setup ? ` To run anything there, first: ${setup}` : ''}`);
  return worktree;
}

async function stepIn(store: RunStore, history: History, flags: OpenFlags): Promise<number> {
  const { id } = history;
  const root = store.operatorsRoot(history);
  const shell = flags.shell || loadConfig(root).agent.command !== undefined;
  const worktree = await worktreeOf(store, history, root);
  writeShim(sessionFolder(worktree));
  const before = await worktree.git(['rev-parse', 'HEAD']);
  print(`Opening ${shell ? 'a shell' : 'claude'} in ${tildePath(worktree.path)}\n${whatCounts(history)}`);

  const code = await (shell
    ? handOver([process.env.SHELL || '/bin/sh'], worktree)
    : converse(history, worktree, flags.new === true));
  if (code === NOT_FOUND && !shell)
    throw new Refusal(`claude is not on PATH.\nOpen a shell there instead: cplat open ${id} --shell`);
  if (code === 1 && !shell && !process.stdin.isTTY)
    throw new Refusal(`claude needs a terminal to talk in.\nType this in one: cplat open ${id}`);

  const commits = Number(await worktree.git(['rev-list', '--count', `${before}..HEAD`]));
  const dirty = dirtyPaths(await worktree.status()).length;
  store.ledger.append({ run: id, type: 'opened', commits, uncommitted: dirty });
  const left = `\n${plural(dirty, 'path')} left uncommitted: git -C ${shellQuote(worktree.path)} status`;
  const next = history.ended?.state === 'denied' ? 'ship' : 'resume';
  print(`\n${plural(commits, 'new commit')}.${dirty > 0 ? left : ''}\nNext: cplat ${next} ${id}`);
  // A shell's exit code is only that of the last thing typed in it.
  return shell ? EXIT.done : code;
}

export async function open(name: string | undefined, flags: OpenFlags): Promise<number> {
  requireOperatorMachine();
  const store = openStore();
  const id = store.resolve(name ?? flags.run);
  using _run = await holdRun(store, id);
  const history = store.load(id);
  if (history?.ended?.state === 'landed')
    throw new Refusal(`${id} has landed, so it has no worktree to open.\n${followUpAdvice(id)}`);
  if (!isInFlight(history)) {
    throw new Refusal(
      `${id} has no worktree to open: it has not passed its pre-flight.\nSee how it stands: cplat status ${id}`,
    );
  }
  using _open = await lock(store.dirOf(id), OPEN_LOCK);
  return await stepIn(store, history, flags);
}
