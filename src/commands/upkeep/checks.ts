import { requireAgent, requireClaude } from '../../agent/account.ts';
import { managedConflict } from '../../agent/managed.ts';
import type { Config } from '../../host/config/config.ts';
import { activationEnv } from '../../host/config/manifests.ts';
import { Refusal } from '../../host/errors.ts';
import type { Repository } from '../../host/git/repository.ts';
import { runCommand } from '../../host/process/run.ts';
import { describeFailure, runStep } from '../../host/process/step.ts';
import { requireSandbox } from '../../host/sandbox/trial.ts';
import { Secrets } from '../../host/text/secrets.ts';

export interface Finding {
  /** `optional` is missing, but nothing that is configured needs it. */
  status: 'ok' | 'optional' | 'warn' | 'fail';
  detail: string;
  fix?: string;
}

const PROBE = { cwd: '/', timeoutMs: 30_000, captureStdout: true };

/** A pre-flight's refusal says what is wrong on its first line, and how to mend it on the rest. */
export async function attempt(check: () => string | Promise<string>): Promise<Finding> {
  try {
    return { status: 'ok', detail: await check() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const [detail = '', ...fix] = error.message.split('\n');
    return { status: 'fail', detail, fix: fix.join('\n') || undefined };
  }
}

function neededOnlyFor(use: string, finding: Finding): Finding {
  return finding.status === 'ok'
    ? finding
    : { ...finding, status: 'optional', detail: `${finding.detail} Only ${use} needs it.` };
}

export function checkClaude(): Promise<Finding> {
  return attempt(async () => `version ${await requireClaude()}`);
}

export function checkAgent(command: string | undefined, root: string): Promise<Finding> {
  return attempt(async () => (await requireAgent({ agent: { command } }, root, false)).description);
}

export async function checkGh(needed: boolean): Promise<Finding> {
  const finding = await attempt(async () => {
    const version = await runCommand(['gh', '--version'], PROBE);
    if (!version.passed) throw new Refusal('gh is not on PATH.\nInstall it: https://cli.github.com');
    // This asks GitHub, so it is left out for those who never land there.
    if (needed && !(await runCommand(['gh', 'auth', 'status'], PROBE)).passed)
      throw new Refusal('gh is not logged in, or cannot reach GitHub.\nType: gh auth login');
    return `${/version \S+/.exec(version.stdout)?.[0] ?? 'installed'}${needed ? ', logged in' : ''}`;
  });
  return needed ? finding : neededOnlyFor('--pr', finding);
}

export async function checkSandbox(repository: Repository, grants: Config['agent']['sandbox'] = {}): Promise<Finding> {
  if (!grants) return { status: 'warn', detail: 'agent.sandbox is false, so sessions and gates run unconfined.' };
  const [conflict, fix] = managedConflict(true, undefined)?.split('\n') ?? [];
  if (conflict) return { status: 'fail', detail: conflict, fix };
  return await attempt(() =>
    requireSandbox(repository, grants).then(() => 'holds: a write outside it was tried, and failed'),
  );
}

export async function runGate(name: string, command: string, root: string, config: Config): Promise<Finding> {
  const result = await runStep(root, name, command, { env: activationEnv(root), timeoutMs: config.gateTimeoutMs });
  if (result.passed) return { status: 'ok', detail: `${command}: passed` };
  const detail = describeFailure({ ...result, output: new Secrets().redact(result.output) }, 1000);
  return { status: 'fail', detail, fix: 'Make it pass on the base, or ship with --allow-red.' };
}
