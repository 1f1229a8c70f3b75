import { join, resolve } from 'node:path';
import { replaceFile } from '../host/files/files.ts';
import type { Env } from '../host/process/job.ts';
import { type AgentRequest, sessionEnv, sessionFolder } from './agent.ts';
import { instructedAbove, merged, offersSkills, substituteSettings } from './claude-settings.ts';
import { shellVariables } from './claude-shell.ts';
import { hasManagedMcp } from './managed.ts';

/** Every tool's description is sent with every request, so the default is the fewest that can do the job. */
const FILE_TOOLS = ['Read', 'Edit', 'Write'];
/** Enough to ride out a blip of about fifteen seconds without losing the conversation. */
const CLAUDE_RETRIES = '5';
const USUAL_COMMAND_MS = 10 * 60_000;

export interface Launch {
  args: string[];
  env: Env;
  /** Besides the file tools. */
  tools: string[];
}

export function claudeLaunch(request: AgentRequest): Launch {
  const { config, root, worktree, enclosure, limits, model, effort, fallbackModel } = request;
  // An argument could hold only 128 KB.
  const guidance = join(sessionFolder(worktree), 'guidance.md');
  replaceFile(guidance, request.guidance);
  const { tools, mcp } = config.agent;
  const skills = offersSkills(root, worktree.path) ? ['Skill'] : [];
  // A file tool that is named as allowed would not be asked about.
  const allowed = [...new Set(['Bash', ...skills, ...tools])].filter((tool) => !FILE_TOOLS.includes(tool));
  const substitute = enclosure && substituteSettings(root, worktree.path);
  const shell = enclosure && shellVariables(enclosure, worktree);
  // It may hold the operator's secrets, which are for neither the list of processes nor the session.
  const settings = join(enclosure?.scratch ?? sessionFolder(worktree), 'settings.json');
  const own = {
    // claude's own sandbox cannot be nested in this one, and its placeholders break `git add -A`.
    sandbox: { enabled: false },
    // Here as well as in the environment, which the operator's settings would outrank.
    env: shell,
    ...(request.cacheLong && { promptCacheTtl: '1h' }),
  };
  replaceFile(settings, JSON.stringify(merged(substitute, own)));
  // An added folder gives its CLAUDE.md and its skills. What may be written is for `Permissions` to say.
  const added = [...instructedAbove(root), ...(substitute ? [worktree.path] : [])];
  const args = [
    ...[
      '-p',
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      '--verbose',
      '--include-partial-messages',
    ],
    ...['--session-id', request.session, '--permission-mode', 'acceptEdits', '--permission-prompt-tool', 'stdio'],
    ...['--tools', [...allowed, ...FILE_TOOLS].join(','), '--allowedTools', allowed.join(',')],
    ...['--disallowedTools', 'Bash(git push),Bash(git push *)', '--settings', settings],
    ...(substitute ? ['--setting-sources', 'user'] : []),
    ...added.flatMap((folder) => ['--add-dir', folder]),
    ...['--append-system-prompt-file', guidance],
    ...(mcp === true || hasManagedMcp() ? [] : ['--strict-mcp-config']),
    ...(typeof mcp === 'string' ? ['--mcp-config', resolve(root, mcp)] : []),
    ...(model ? [`--model=${model}`] : []),
    ...(effort ? [`--effort=${effort}`] : []),
    ...(fallbackModel ? [`--fallback-model=${fallbackModel}`] : []),
    ...(limits.usd === undefined ? [] : ['--max-budget-usd', Math.max(limits.usd, 0.000001).toFixed(6)]),
  ];
  const forAddedFolder = added.length > 0 ? { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' } : {};
  return { args, env: { ...claudeEnvironment(request), ...shell, ...forAddedFolder }, tools: allowed };
}

function claudeEnvironment({ config, worktree, effort }: AgentRequest): Env {
  return {
    ...sessionEnv(worktree),
    // It would outrank --effort.
    ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: undefined }),
    // A command that was moved to the background would keep claude alive for ten minutes after its result.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    // A refusal to start then comes with its reason.
    CLAUDE_CODE_STARTUP_FAILURE_RESULTS: '1',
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
