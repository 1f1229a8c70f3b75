import type { Answer, Claim } from '../../agent/done-channel.ts';
import { loadConfig } from '../../host/config/config.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { judge } from '../../units/rules/judge.ts';
import { Branch } from '../branch/branch.ts';
import { recordCheckpoint } from '../branch/checkpoint.ts';
import { evidenceFor } from '../branch/evidence.ts';
import { requireFacts } from '../facts.ts';
import { rulesToGoOnWith } from '../start/carry-on.ts';
import type { Launch } from '../start/launch.ts';
import type { History } from '../state/history.ts';
import { Journal } from '../state/journal.ts';
import { toolsFor } from '../supervise.ts';
import { claimDone } from './done.ts';

/** `cplat done` with no supervisor at work. It settles one unit, and leaves the run as it stands. */
export async function judgeByHand(
  { store, secrets, listener, signal }: Pick<Launch, 'store' | 'secrets' | 'listener' | 'signal'>,
  history: History,
  claim: Claim,
): Promise<Answer> {
  const root = store.operatorsRoot(history);
  const config = loadConfig(root);
  const rules = rulesToGoOnWith(history, config, secrets, root);
  const journal = new Journal(store, history, secrets, listener, store.ledger.end());
  await using branch = new Branch(root, history.started.branch);
  const tools = await toolsFor({
    journal,
    config,
    rules,
    branch,
    signal,
    call: {},
    manager: new WorktreeManager(root),
  });
  await using _ = tools.gates.checkouts;
  const run = { ...tools, ...(await requireFacts(history, branch, rules)) };
  const open = history.openUnit ?? 'land';
  return await claimDone(run, open, claim, async (unit, head) => {
    // Whatever is committed by then is verified again before it lands.
    if (unit === 'land') return { kind: 'ready' };
    const verdict = await judge(evidenceFor(run, head, unit), unit);
    // So that the next `cplat done` is for the next task.
    if (verdict.kind === 'met' && open !== 'plan') await recordCheckpoint(run, unit, verdict, head);
    return verdict;
  });
}
