import { LONGEST_TIMER_MS } from '../host/process/clock.ts';
import { COPIES_OF_TEXT, countAsGarbage } from '../host/process/garbage.ts';
import { type Job, startJob } from '../host/process/job.ts';
import { Tail } from '../host/process/tail.ts';
import type { Ending } from '../ledger/run-events.ts';
import type { AgentOutcome, AgentRequest } from './agent.ts';
import { type ClaudeEvent, type ClaudeEventOf, describeToolCall, parseClaudeEvent } from './claude-events.ts';
import { claudeLaunch } from './claude-launch.ts';
import { type Deadlines, watchDeadlines } from './deadlines.ts';
import { SessionReading } from './ending.ts';
import { JsonLines } from './json-lines.ts';
import { conflictWithSandbox } from './managed.ts';
import { FILE_TOOL_NAMES, Permissions, unconfinedRules } from './permissions.ts';

/** How long claude gets to exit by itself after an interrupt, and after its result, when the user's own hooks still run. */
const INTERRUPT_GRACE_MS = 2000;
const EXIT_GRACE_MS = 5000;
/** claude reports on a running tool every 30 s. */
const TOOL_HEARTBEAT_MS = 45_000;
/** With a subscription, asking for the spend also asks the service for the plan's usage. */
const SUBSCRIPTION_POLL_MS = 30_000;
export const NEVER_SPOKE =
  'claude printed nothing at all. If the claude on PATH is a wrapper, it must pass stdin on as it comes: stdin stays open for the whole session.';

/**
 * One `claude -p`, spoken to in stream-json. Hooks are callbacks over its stdin and stdout: they need no port and no
 * settings file, and a user's `disableAllHooks` does not turn them off.
 */
class ClaudeSession {
  readonly #job: Job;
  readonly #reading = new SessionReading();
  readonly #permissions: Permissions;
  readonly #deadlines: Deadlines;
  readonly #hooksAtWork = new Set<Promise<void>>();
  #lastResort: NodeJS.Timeout | undefined;
  #activity: string | undefined;
  #toolsRunning = 0;
  #spoke = false;
  #neverSpoke = false;
  #pollEveryMs = 0;
  #nextPoll: NodeJS.Timeout | undefined;
  #polledAt = Number.NEGATIVE_INFINITY;

  constructor(readonly request: AgentRequest) {
    const { worktree, enclosure, config } = request;
    const { args, env, tools } = claudeLaunch(request);
    const isOffered = (tool: string): boolean =>
      tools.includes(tool) || (!!config.agent.mcp && tool.startsWith('mcp__'));
    const rules = enclosure?.rules ?? unconfinedRules(worktree.path);
    this.#permissions = new Permissions(rules, worktree.path, isOffered, enclosure !== undefined);
    this.#job = startJob(['claude', ...args], { cwd: worktree.path, env, stdin: 'pipe' });
    this.#deadlines = watchDeadlines(request, (ending) => this.#cut(ending));
  }

  async run(): Promise<AgentOutcome> {
    const complaint = new Tail(2048);
    const lines = new JsonLines((line) => {
      const event = parseClaudeEvent(line);
      if (event) this.#see(event);
    });
    this.#job.stderr.on('data', complaint.add);
    this.#job.stdout.on('data', (chunk: Buffer) => {
      this.#spoke = true;
      lines.add(chunk);
      // Once for a whole read, since each report rewrites a file.
      if (this.#activity) this.request.onProgress({ activity: this.#activity });
      this.#activity = undefined;
      countAsGarbage(chunk.length * COPIES_OF_TEXT);
      this.#heard();
    });
    this.#begin();
    const { exitCode, startError } = await this.#job.exit;
    this.#deadlines.clear();
    clearTimeout(this.#lastResort);
    await Promise.all(this.#hooksAtWork);
    const outcome = this.#reading.outcome(
      startError ?? (complaint.text().trim() || `claude ended with ${exitCode ?? 'a signal'}.`),
    );
    return outcome.ending === 'silent' && this.#neverSpoke ? { ...outcome, message: NEVER_SPOKE } : outcome;
  }

  #begin(): void {
    const { prompt, hooks } = this.request;
    const callback = (id: string, matcher?: string): object[] => [
      { matcher, hookCallbackIds: [id], timeout: Math.floor(LONGEST_TIMER_MS / 1000) },
    ];
    this.#ask({
      subtype: 'initialize',
      hooks: {
        ...(hooks && { Stop: callback('stop'), PostToolBatch: callback('tools') }),
        PreToolUse: callback('file', FILE_TOOL_NAMES),
        ConfigChange: callback('settings'),
      },
    });
    if (this.request.enclosure) this.#ask({ subtype: 'get_settings' });
    // Otherwise `@path` in a user's text would inline that file. It also delays the list of skills, so only where needed.
    const verbatim = /(?:^|\W)@/.test(prompt) && { client_composed: true };
    this.#send({ type: 'user', message: { role: 'user', content: prompt }, ...verbatim });
  }

  #send(message: object): void {
    if (this.#job.stdin?.writable) this.#job.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #ask(request: { subtype: string; [field: string]: unknown }): void {
    this.#send({ type: 'control_request', request_id: `${request.subtype}-${performance.now()}`, request });
  }

  #heard(): void {
    const waitingOnUs = this.#hooksAtWork.size > 0;
    this.#deadlines.heard(waitingOnUs ? LONGEST_TIMER_MS : this.#toolsRunning > 0 ? TOOL_HEARTBEAT_MS : 0);
  }

  #cut(ending: Ending, why?: string): void {
    // Noted now, since closing stdin is just what sets such a wrapper going.
    this.#neverSpoke ||= !this.#spoke;
    this.#reading.cutShort(ending, why);
    this.#job.interrupt();
    this.#close(INTERRUPT_GRACE_MS);
  }

  #close(graceMs: number): void {
    this.#job.stdin?.end();
    if (graceMs === INTERRUPT_GRACE_MS || !this.#lastResort) {
      clearTimeout(this.#lastResort);
      this.#lastResort = setTimeout(this.#job.end, graceMs);
    }
  }

  #see(event: ClaudeEvent): void {
    const ending = this.#reading.see(event, Date.now());
    if (ending) this.#cut(ending);
    switch (event.type) {
      case 'assistant':
      case 'user':
        this.#narrate(event);
        break;
      case 'system':
        if (event.subtype === 'init' && event.apiKeySource === 'none') this.#pollEveryMs = SUBSCRIPTION_POLL_MS;
        if (event.subtype === 'api_retry') this.request.transcript.add('notice', `API error: ${event.error}`);
        break;
      case 'stream_event':
        if (event.event.type === 'message_stop') this.#pollSpend();
        break;
      case 'control_response': {
        const managed = event.response.response?.sources?.find(({ source }) => source === 'policySettings');
        const conflict = managed && conflictWithSandbox(managed.settings);
        if (conflict) this.#cut('refused', conflict);
        this.request.onProgress({ usd: this.#reading.usd });
        break;
      }
      case 'control_request':
        this.#answer(event);
        break;
      case 'result':
        this.#close(EXIT_GRACE_MS);
        break;
      default:
        break;
    }
  }

  /** A session that is killed sends no result, so its spend is asked for as it goes. */
  #pollSpend(): void {
    const dueInMs = this.#polledAt + this.#pollEveryMs - performance.now();
    clearTimeout(this.#nextPoll);
    if (dueInMs > 0) {
      this.#nextPoll = setTimeout(() => this.#pollSpend(), dueInMs).unref();
      return;
    }
    this.#polledAt = performance.now();
    this.#ask({ subtype: 'get_usage', skip_behaviors: true });
  }

  #narrate({ type, message }: ClaudeEventOf<'assistant' | 'user'>): void {
    const { transcript } = this.request;
    for (const block of message.content) {
      if (block.type === 'tool_result') {
        this.#toolsRunning = Math.max(0, this.#toolsRunning - 1);
        transcript.add('output', block.content ?? '');
      } else if (block.type === 'tool_use') {
        this.#toolsRunning++;
        transcript.add('tool', describeToolCall(block));
        this.#activity = describeToolCall(block);
      } else if (block.text) {
        transcript.add(type === 'assistant' ? 'message' : 'notice', block.text);
        if (type === 'assistant') this.#activity = block.text;
      }
    }
  }

  #answer({ request_id, request }: ClaudeEventOf<'control_request'>): void {
    const work = this.#responseTo(request).then((response) => {
      this.#send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
      this.#hooksAtWork.delete(work);
      this.#heard();
    });
    this.#hooksAtWork.add(work);
  }

  async #responseTo(request: ClaudeEventOf<'control_request'>['request']): Promise<object> {
    const { hooks } = this.request;
    const id = request.callback_id;
    if (request.subtype === 'can_use_tool') return this.#permissions.ask(request);
    if (id === 'file') return this.#permissions.beforeFileTool(request);
    // Otherwise claude would take up, and run, hooks that the session has just written.
    if (id === 'settings') return { decision: 'block', reason: 'A session keeps the settings that it started with.' };
    if (id === 'tools') return (await hooks?.afterTools()) ? { continue: false } : {};
    const reason = id === 'stop' ? await hooks?.beforeStop() : undefined;
    return reason ? { decision: 'block', reason } : {};
  }
}

export function runClaude(request: AgentRequest): Promise<AgentOutcome> {
  return new ClaudeSession(request).run();
}
