import * as z from 'zod';
import type { Config } from '../host/config/config.ts';
import { Refusal } from '../host/errors.ts';
import { parseJson } from '../host/files/files.ts';
import { runCommand } from '../host/process/run.ts';
import { couldNotRun } from '../host/process/step.ts';
import { personalSettings, projectSettings } from './claude-settings.ts';
import { managedConflict } from './managed.ts';

const text = z.string().nullish().catch(undefined);
const authStatusSchema = z.object({
  loggedIn: z.boolean(),
  authMethod: text,
  apiProvider: text,
  apiKeySource: text,
  email: text,
  subscriptionType: text,
});

const PROBE = { cwd: '/', timeoutMs: 30_000 };
/** Before this one, `@path` in a spec would have claude read that file into the prompt. */
const OLDEST_CLAUDE = '2.1.248';
const INSTALL = 'npm install -g @anthropic-ai/claude-code';
const NOT_ON_PATH = `claude is not on PATH.\nInstall it: ${INSTALL}`;

export interface Account {
  description: string;
  /** A flat fee pays for the sessions, so their dollars are only what the API would have charged. */
  subscription?: true;
}

export async function isOnPath(program: string, cwd: string, env?: Record<string, string>): Promise<boolean> {
  return (await runCommand(['/bin/sh', '-c', 'command -v -- "$1"', 'sh', program], { ...PROBE, cwd, env })).passed;
}

/** Resolves to its version. */
export async function requireClaude(): Promise<string> {
  const result = await runCommand(['claude', '--version'], { ...PROBE, captureStdout: true });
  if (couldNotRun(result)) throw new Refusal(NOT_ON_PATH);
  const version = /\d+\.\d+\.\d+/.exec(result.stdout)?.[0];
  if (!version) throw new Refusal(`\`claude --version\` names no version.\nInstall it again: ${INSTALL}`);
  if (version.localeCompare(OLDEST_CLAUDE, 'en', { numeric: true }) < 0)
    throw new Refusal(`cplat needs claude ${OLDEST_CLAUDE} or later, and found ${version}.\nType: claude update`);
  return version;
}

/** Makes sure that the agent can start, and says which account will pay for it. Sends no request, so a bad key passes. */
export async function requireAgent(
  { agent }: { agent: Partial<Config['agent']> },
  root: string,
  /** As typed: false for `--no-sandbox`. */
  sandbox?: boolean,
): Promise<Account> {
  if (agent.command !== undefined) {
    const program = /^[\w./-]+(?=\s|$)/.exec(agent.command.trim())?.[0];
    if (program && !(await isOnPath(program, root))) {
      throw new Refusal(
        `agent.command starts with ${program}, which is not on PATH.\nInstall it, or correct cplat.yaml.`,
      );
    }
    return { description: `whichever \`${agent.command}\` uses; cplat cannot count its dollars` };
  }
  const conflict = managedConflict(sandbox ?? agent.sandbox !== false, agent.mcp);
  if (conflict) throw new Refusal(conflict);
  const result = await runCommand(['claude', 'auth', 'status'], { ...PROBE, cwd: root, captureStdout: true });
  if (couldNotRun(result)) throw new Refusal(NOT_ON_PATH);
  const status = authStatusSchema.safeParse(parseJson(result.stdout)).data;
  if (status ? !status.loggedIn : !result.passed) {
    throw new Refusal('claude is not logged in.\nType `claude auth login`, or set ANTHROPIC_API_KEY.');
  }
  return accountOf(status ?? { loggedIn: true }, root);
}

function accountOf(status: z.infer<typeof authStatusSchema>, root: string): Account {
  const { apiProvider, apiKeySource, email, subscriptionType, authMethod } = status;
  const perToken = (payer: string): Account => ({ description: `${payer}, billed per token` });
  const variables = [process.env, ...[...personalSettings(), ...projectSettings(root)].map(({ env }) => env)];
  if (apiProvider && apiProvider !== 'firstParty') return perToken(apiProvider);
  // It outranks any login, and `auth status` does not tell it from a subscription's token.
  if (variables.some((env) => env?.ANTHROPIC_AUTH_TOKEN)) return perToken('the token in ANTHROPIC_AUTH_TOKEN');
  if (apiKeySource) return perToken(`API key from ${apiKeySource}`);
  const who = email ?? authMethod ?? 'logged in';
  // An Enterprise plan may be billed by use, and so may a kind of login that is not known here.
  if (subscriptionType === 'enterprise' || (authMethod !== 'claude.ai' && authMethod !== 'oauth_token'))
    return { description: `Claude ${subscriptionType ?? 'account'} (${who})` };
  const plan = ['Claude', subscriptionType, 'subscription'].filter(Boolean).join(' ');
  return { description: `${plan} (${who})`, subscription: true };
}
