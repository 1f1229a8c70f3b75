// The contestants. Each has its own plan format and prompt, and says how a session's job is read from that prompt.
import type { Argv, Env, Files } from '../../test/support/machine.ts';
import { RUN, shop, tick } from '../../test/support/shop.ts';
import { inKit } from './kit.ts';
import { taskNumbers } from './project.ts';

/** A task's number or a unit's name. */
export type Job = number | string;

interface Night {
  tasks: number;
  /** Set on a bad night only. */
  timeoutS?: number;
}

export interface Tool {
  label: string;
  ours?: boolean;
  env?: Env;
  /** The program that does the work, when `start` only launches it. */
  behindLauncher?: string;
  /** Committed before the run. */
  files(night: Night): Files;
  start: Argv;
  restart?: Argv;
  status?: Argv;
  ledger?: Argv;
  jobIn(prompt: string): Job;
  /** The shell command with which the agent ticks a task. */
  claim?(task: number): string;
  /** What the agent's last reply must say. */
  report?: string;
}

export type ToolName = keyof typeof TOOLS;

const titleOf = (n: number) => `Add a fee of ${n}`;
const checklist = (tasks: number) =>
  `# Fees\n\n${taskNumbers(tasks)
    .map((n) => `- [ ] ${titleOf(n)} in lib/fee${n}.js\n`)
    .join('')}`;
const taskBy = (pattern: RegExp) => (prompt: string) => Number(pattern.exec(prompt)?.[1]) || 'mend';

/** What cplat itself does to keep requests small, as far as another tool can pass it on. CLAUDE.md is still sent. */
export const LEAN_FLAGS = ['--tools=Bash,Read,Edit,Write', '--strict-mcp-config'];
export const LEAN_ENV = {
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
};

export const CPLAT: Record<'binary' | 'Node', Argv> = {
  binary: [inKit('cplat/dist/cplat')],
  Node: [process.execPath, inKit('cplat/dist/cli.js')],
};

/** A `whole` ship starts from a spec. Otherwise the plan is given, as the peers' is, and there is no review. */
function cplat(label: string, command: Argv, whole: boolean): Tool {
  return {
    label,
    ours: true,
    files({ tasks, timeoutS }) {
      const agent = timeoutS ? `idleTimeout: ${timeoutS}s` : 'sandbox: { write: [../bin] }';
      const config = `${whole ? '' : 'review: false\n'}agent: { ${agent} }\n`;
      const { files } = shop({ tasks, checks: whole, planned: !whole, mutants: true, config, gates: 'test: npm test' });
      return Object.fromEntries(Object.entries(files).filter(([path]) => /^(docs\/|cplat\.yaml)/.test(path)));
    },
    start: [...command, 'ship', RUN, '--yes'],
    restart: [...command, 'resume', RUN],
    status: [...command, 'status'],
    ledger: [...command, 'ledger', '-n', '20'],
    jobIn: (prompt) => Number(/--unit task:t(\d+)/.exec(prompt)?.[1]) || (/--unit (.+)/.exec(prompt)?.[1] ?? ''),
    claim: (n) => tick(`t${n}`),
  };
}

const LOOP_PROMPT = 'Do this task of PRD.md, with a test. Run the tests, tick the task, and commit.';

const PLAIN_LOOP = () => `while task=$(grep -m1 '^- \\[ \\]' PRD.md); do
  claude -p "${LOOP_PROMPT} Task: $task" --dangerously-skip-permissions
  npm test || exit 1
done\n`;

/** Shows a red suite to the next session, and ends only on green. */
const CAREFUL_LOOP = ({ tasks, timeoutS }: Night) => `for _ in $(seq ${tasks * 3 + 5}); do
  task=$(grep -m1 '^- \\[ \\]' PRD.md)
  ${timeoutS ? `timeout ${timeoutS} ` : ''}claude -p "${LOOP_PROMPT} Task: \${task:-make the tests pass} $red" \\
    --dangerously-skip-permissions ${LEAN_FLAGS.join(' ')}
  if red=$(npm test 2>&1); then red=; grep -q '^- \\[ \\]' PRD.md || exit 0; fi
done
exit 1\n`;

function loop(label: string, script: (night: Night) => string, env?: Env): Tool {
  return {
    label,
    env,
    files: (night) => ({ 'PRD.md': checklist(night.tasks), 'loop.sh': script(night) }),
    start: ['bash', 'loop.sh'],
    jobIn: taskBy(/Task: - \[ \] Add a fee of (\d+)/),
    claim: (n) => `sed -i 's/\\[ \\] ${titleOf(n)} /[x] ${titleOf(n)} /' PRD.md\n`,
  };
}

const RALPHY_BINARY = inKit(`node_modules/ralphy-cli/dist/ralphy-linux-${process.arch}`);

function ralphy(label: string, command: Argv, args: string[], env?: Env): Tool {
  return {
    label,
    env,
    behindLauncher: RALPHY_BINARY,
    files: ({ tasks }) => ({ 'PRD.md': checklist(tasks) }),
    start: [...command, '--prd', 'PRD.md', ...args],
    // It has no status command. This one is its quickest look at a project.
    status: [...command, '--config'],
    jobIn: taskBy(/## Task\nAdd a fee of (\d+)/),
  };
}

const tunedRalphTui = ({ timeoutS = 0 }: Night) => `iterationDelay = 0
[errorHandling]
strategy = "retry"
retryDelayMs = 0
[[agents]]
name = "claude"
plugin = "claude"
default = true
timeout = ${timeoutS * 1000}
defaultFlags = ${JSON.stringify(LEAN_FLAGS)}
rateLimitHandling = { baseBackoffMs = 1000 }\n`;

function ralphTui(label: string, settings: (night: Night) => string, env?: Env): Tool {
  const command: Argv = [inKit('bin/bun'), inKit('node_modules/ralph-tui/dist/cli.js')];
  const story = (n: number) => ({ id: `t${n}`, title: `${titleOf(n)} in lib/fee${n}.js`, priority: 1, passes: false });
  const start: Argv = [...command, 'run', '--headless', '--no-setup', '--prd', 'prd.json'];
  return {
    label,
    env,
    files: (night) => ({
      'prd.json': JSON.stringify({ name: 'Fees', userStories: taskNumbers(night.tasks).map(story) }, null, 2),
      // By default it withholds the key from claude, and stops after ten sessions.
      '.ralph-tui/config.toml': `configVersion = "2.1"
envPassthrough = ["ANTHROPIC_API_KEY"]
maxIterations = ${Math.min(1000, night.tasks * 3 + 5)}
${settings(night)}`,
    }),
    start,
    restart: [...start, '--force'],
    status: [...command, 'status'],
    jobIn: taskBy(/Your Task: t(\d+)/),
    report: '<promise>COMPLETE</promise>',
  };
}

export const TOOLS = {
  cplat: cplat('cplat, binary', CPLAT.binary, false),
  'cplat-node': cplat('cplat, Node', CPLAT.Node, false),
  'cplat-whole': cplat('cplat, whole ship', CPLAT.binary, true),
  loop: loop('shell loop', PLAIN_LOOP),
  'loop-tuned': loop('shell loop, tuned', CAREFUL_LOOP, LEAN_ENV),
  ralphy: ralphy('ralphy', [process.execPath, inKit('node_modules/ralphy-cli/bin.js')], []),
  'ralphy-tuned': ralphy('ralphy, tuned', [RALPHY_BINARY], ['--retry-delay', '1', '--', ...LEAN_FLAGS], LEAN_ENV),
  'ralph-tui': ralphTui('ralph-tui', () => ''),
  'ralph-tui-tuned': ralphTui('ralph-tui, tuned', tunedRalphTui, LEAN_ENV),
};
