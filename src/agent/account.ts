import * as z from 'zod';
import type { Config } from '../host/config/config.ts';
import { Refusal } from '../host/errors.ts';
import { parseJson } from '../host/files/files.ts';
import { runCommand } from '../host/process/run.ts';
import { couldNotRun } from '../host/process/step.ts';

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

export async function isOnPath(program: string, cwd: string, env?: Record<string, string>): Promise<boolean> {
  return (await runCommand(['/bin/sh', '-c', 'command -v -- "$1"', 'sh', program], { ...PROBE, cwd, env })).passed;
}

/** Makes sure that the agent can start, and says which account will pay for it. Sends no request, so a bad key passes. */
export async function requireAgent(
  { agent }: { agent: Pick<Config['agent'], 'command'> },
  root: string,
): Promise<string> {
  if (agent.command !== undefined) {
    const program = /^[\w./-]+(?=\s|$)/.exec(agent.command.trim())?.[0];
    if (program && !(await isOnPath(program, root))) {
      throw new Refusal(
        `agent.command starts with ${program}, which is not on PATH.\nInstall it, or correct cplat.yaml.`,
      );
    }
    return `whichever \`${agent.command}\` uses; cplat cannot count its dollars`;
  }
  const result = await runCommand(['claude', 'auth', 'status'], { ...PROBE, cwd: root, captureStdout: true });
  if (couldNotRun(result))
    throw new Refusal('claude is not on PATH.\nInstall it: npm install -g @anthropic-ai/claude-code');
  const status = authStatusSchema.safeParse(parseJson(result.stdout)).data;
  if (status ? !status.loggedIn : !result.passed) {
    throw new Refusal('claude is not logged in.\nType `claude auth login`, or set ANTHROPIC_API_KEY.');
  }
  const { apiProvider, apiKeySource, email, subscriptionType, authMethod } = status ?? {};
  if (apiProvider && apiProvider !== 'firstParty') return `${apiProvider}, billed per token`;
  if (apiKeySource) return `API key from ${apiKeySource}, billed per token`;
  return `${['Claude', subscriptionType, 'subscription'].filter(Boolean).join(' ')} (${email ?? authMethod ?? 'logged in'})`;
}
