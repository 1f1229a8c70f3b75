import { type Config, loadConfig } from '../../host/config/config.ts';
import { EXIT, Refusal } from '../../host/errors.ts';
import { findGitDirs } from '../../host/git/dirs.ts';
import { openRepository } from '../../host/git/repository.ts';
import { resolveCommit } from '../../host/git/run.ts';
import { requireOperatorMachine, workerSign } from '../../host/process/trust.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { indent, plural, printable, tildePath } from '../../host/text/text.ts';
import { requireGit } from '../../supervisor/start/machine.ts';
import { printJson, send } from '../output.ts';
import { type Paint, paintFor, type Tone, widthOf, wrap } from '../style.ts';
import { attempt, checkAgent, checkClaude, checkGh, checkSandbox, type Finding, runGate } from './checks.ts';
import { checkPrograms } from './programs.ts';

type Check = Finding & { name: string };

interface DoctorFlags {
  gates?: boolean;
  worker?: boolean;
  json?: boolean;
}

const MARKS: Record<Finding['status'], [Tone, string]> = {
  ok: ['green', '✓'],
  optional: ['dim', '-'],
  warn: ['yellow', '!'],
  fail: ['red', '✗'],
};
const MARGIN = 11;

async function named(name: string, finding: Finding | Promise<Finding>): Promise<Check[]> {
  return [{ name, ...(await finding) }];
}

async function agentChecks(command: string | undefined, root: string): Promise<Check[]> {
  if (command !== undefined) return named('agent', checkAgent(command, root));
  const [claude, login] = await Promise.all([checkClaude(), checkAgent(undefined, root)]);
  // With no claude, both say the same.
  return [{ name: 'claude', ...claude }, ...(login.detail === claude.detail ? [] : [{ name: 'login', ...login }])];
}

async function commandChecks(config: Config, root: string, runGates: boolean): Promise<Check[]> {
  const { setup, gates, notify } = config;
  const checks: Check[] = [];
  for (const [name, command] of Object.entries({ setup, ...gates, notify })) {
    if (!command) continue;
    const found = await checkPrograms(command, root, name === 'setup' ? undefined : setup);
    if (name === 'notify' && found.status === 'fail') found.status = 'warn';
    checks.push({ name, ...(runGates && name in gates ? await runGate(name, command, root, config) : found) });
  }
  for (const detail of config.gaps ?? []) {
    checks.push({
      name: 'gates',
      status: 'warn',
      detail,
      fix: 'To run those tests too, type cplat init, and add them to gates.test.',
    });
  }
  if (config.gatesPending) {
    const detail = 'There are no tests yet. The first run of cplat ship sets them up, and is flagged for that.';
    return [...checks, { name: 'gates', status: 'warn', detail }];
  }
  if (Object.values(gates).some(Boolean)) return checks;
  const fix = 'Name a command under gates.test in cplat.yaml.';
  return [...checks, { name: 'gates', status: 'warn', detail: 'There are none, so every run is flagged.', fix }];
}

async function examine(runGates: boolean): Promise<Check[]> {
  const root = findGitDirs(process.cwd())?.root;
  let config: Config | undefined;
  const project: Finding = root
    ? await attempt(async () => {
        config = loadConfig(root);
        // Where git itself fails, its own check says so.
        if (config.base !== undefined && !(await resolveCommit(root, `refs/heads/${config.base}`).catch(() => true)))
          throw new Refusal(
            `The base ${config.base} is not a local branch.\nCheck it out once, or correct \`base\` in cplat.yaml.`,
          );
        return `${tildePath(root)}, with ${config.detected ? 'detected gates' : 'the gates of cplat.yaml'}`;
      })
    : {
        status: 'warn',
        detail: 'This folder is not in a git repository.',
        fix: "To check the gates too, change to your project's folder.",
      };
  const machine = attempt(() => {
    requireOperatorMachine();
    return 'your own, so a full agent may run';
  });
  const checks = await Promise.all([
    named('machine', machine),
    named(
      'git',
      attempt(() => requireGit(root ?? process.cwd())),
    ),
    agentChecks(config?.agent.command, root ?? process.cwd()),
    named('gh', checkGh(config?.land === 'pr')),
    root ? named('sandbox', checkSandbox(openRepository(root), config?.agent.sandbox)) : [],
    named('project', project),
    root && config ? commandChecks(config, root, runGates) : [],
  ]);
  const secrets = new Secrets();
  return checks.flat().map(({ detail, fix, ...check }) => ({
    ...check,
    detail: secrets.redact(detail),
    fix: fix && secrets.redact(fix),
  }));
}

function checkText({ name, status, detail, fix }: Check, paint: Paint): string {
  // A fix is left unwrapped, so that it can be pasted.
  const text = [wrap(detail, widthOf(process.stdout) - MARGIN), ...(fix ? [fix] : [])].join('\n');
  return `${paint(...MARKS[status])} ${name.padEnd(MARGIN - 2)}${indent(printable(text), MARGIN).trimStart()}`;
}

export async function doctor({ gates = false, worker, json }: DoctorFlags): Promise<number> {
  const isWorker = worker || workerSign();
  const checks = await (isWorker ? (await import('../player/doctor.ts')).examineWorker() : examine(gates));
  const failed = checks.filter(({ status }) => status === 'fail').length;
  const paint = paintFor(process.stdout);
  const unrun = !gates && checks.some(({ name }) => name === 'test');
  const verdict =
    failed > 0
      ? `${plural(failed, 'thing')} to mend before a ${isWorker ? 'job' : 'run'} can start.`
      : `Nothing to mend.${unrun ? ' The gates were not run; to run them here: cplat doctor --gates' : ''}`;
  if (json) printJson({ ok: failed === 0, checks });
  else await send(`${checks.map((check) => checkText(check, paint)).join('\n')}\n\n${verdict}\n`);
  return failed > 0 ? EXIT.refused : EXIT.done;
}
