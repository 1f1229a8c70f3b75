import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { replaceFile } from '../host/files/files.ts';
import type { Env } from '../host/process/job.ts';
import { type AgentRequest, sessionEnv, sessionFolder } from './agent.ts';
import { sandboxSettings } from './sandbox.ts';

/** Every tool's description is sent with every request, so the default is the fewest that can do the job. */
const FILE_TOOLS = ['Read', 'Edit', 'Write'];
/** Enough to ride out a blip of about fifteen seconds without losing the conversation. */
const CLAUDE_RETRIES = '5';
const USUAL_COMMAND_MS = 10 * 60_000;

export function claudeArguments(request: AgentRequest): string[] {
  const { config, worktree, limits, model, effort, fallbackModel } = request;
  // An argument could hold only 128 KB.
  const guidance = join(sessionFolder(worktree), 'guidance.md');
  replaceFile(guidance, request.guidance);
  const { tools, mcp, sandbox } = config.agent;
  const skills = existsSync(join(worktree.path, '.claude/skills')) ? ['Skill'] : [];
  // Naming a file tool as allowed would let it write outside the worktree; acceptEdits already covers the inside.
  const allowed = [...new Set(['Bash', ...skills, ...tools])].filter((tool) => !FILE_TOOLS.includes(tool));
  const settings = {
    permissions: { blockWritesOutsideWorkingDirectories: true },
    ...(request.cacheLong && { promptCacheTtl: '1h' }),
    ...(sandbox && { sandbox: sandboxSettings(request.protectedPaths) }),
  };
  return [
    ...[
      '-p',
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      '--verbose',
      '--include-partial-messages',
    ],
    ...['--session-id', request.session, '--permission-mode', 'acceptEdits', '--permission-prompts', 'none'],
    ...['--tools', [...allowed, ...FILE_TOOLS].join(','), '--allowedTools', allowed.join(',')],
    ...['--disallowedTools', 'Bash(git push),Bash(git push *)', '--settings', JSON.stringify(settings)],
    ...['--append-system-prompt-file', guidance],
    ...(mcp === true ? [] : ['--strict-mcp-config']),
    ...(typeof mcp === 'string' ? ['--mcp-config', resolve(request.root, mcp)] : []),
    ...(model ? [`--model=${model}`] : []),
    ...(effort ? [`--effort=${effort}`] : []),
    ...(fallbackModel ? [`--fallback-model=${fallbackModel}`] : []),
    ...(limits.usd === undefined ? [] : ['--max-budget-usd', Math.max(limits.usd, 0.000001).toFixed(6)]),
  ];
}

export function claudeEnvironment({ config, worktree, effort }: AgentRequest): Env {
  return {
    ...sessionEnv(worktree),
    // It would outrank --effort.
    ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: undefined }),
    // A command that was moved to the background would keep claude alive for ten minutes after its result.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
    CLAUDE_CODE_MAX_RETRIES: process.env.CLAUDE_CODE_MAX_RETRIES ?? CLAUDE_RETRIES,
    BASH_DEFAULT_TIMEOUT_MS: `${Math.min(config.gateTimeoutMs, USUAL_COMMAND_MS)}`,
    BASH_MAX_TIMEOUT_MS: `${config.gateTimeoutMs}`,
    // The first would turn hooks and the Write tool off; the second would sit out a limit inside the session's minutes.
    CLAUDE_CODE_SIMPLE: undefined,
    CLAUDE_CODE_RETRY_WATCHDOG: undefined,
  };
}
