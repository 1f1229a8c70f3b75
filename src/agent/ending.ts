import type { Ending } from '../ledger/run-events.ts';
import { sumTokens } from '../ledger/tokens.ts';
import type { AgentOutcome } from './agent.ts';
import type { ClaudeEvent, ClaudeEventOf } from './claude-events.ts';

const ENDING_BY_ERROR = new Map<string | undefined, Ending>([
  ['authentication_failed', 'login'],
  ['oauth_org_not_allowed', 'login'],
  ['billing_error', 'billing'],
  ['model_not_found', 'model'],
  ['rate_limit', 'outage'],
  ['overloaded', 'outage'],
  ['server_error', 'outage'],
]);
const ENDING_BY_REASON = new Map<string | undefined, Ending>([
  ['prompt_too_long', 'overflow'],
  ['budget_exhausted', 'budget'],
]);
/** The longest usage window is a week. A later time is a mistake, and must not put a run to sleep for years. */
const LONGEST_WAIT_MS = 8 * 86_400_000;

/** How a claude session went, read from its events' fields. Its prose is never read: a good session can quote "429". */
export class SessionReading {
  usd = 0;
  #cutShort: Ending | undefined;
  #result: ClaudeEventOf<'result'> | undefined;
  #error: string | undefined;
  #message: string | undefined;
  #replied = false;
  /** Whether claude can fetch a new credential by itself, as it can for anything but a fixed key. */
  #renewable = true;
  #limitResetsAt: number | undefined;
  #retryAt: number | undefined;
  readonly #deniedTools = new Set<string>();

  /** Returns an ending when the session should be cut short now. */
  see(event: ClaudeEvent, now: number): Ending | undefined {
    switch (event.type) {
      case 'assistant':
        this.#error = event.error ?? (this.#cutShort && this.#error);
        this.#replied ||= event.error === undefined;
        this.#message = event.message.content.findLast(({ text }) => text)?.text ?? this.#message;
        break;
      case 'rate_limit_event': {
        const { status, resetsAt = 0 } = event.rate_limit_info;
        this.#limitResetsAt = status === 'rejected' ? Math.min(resetsAt * 1000, now + LONGEST_WAIT_MS) : undefined;
        break;
      }
      case 'control_response':
        this.usd = Math.max(this.usd, event.response.response?.session.total_cost_usd ?? 0);
        break;
      case 'result':
        this.#result ??= event;
        this.usd = Math.max(this.usd, event.total_cost_usd ?? 0);
        for (const { tool_name } of event.permission_denials) this.#deniedTools.add(tool_name);
        break;
      case 'system':
        if (event.subtype === 'init') this.#renewable = event.apiKeySource !== 'ANTHROPIC_API_KEY';
        if (event.subtype === 'permission_denied' && event.tool_name) this.#deniedTools.add(event.tool_name);
        if (event.subtype === 'api_retry') return this.#seeRetry(event, now);
        break;
      default:
        break;
    }
    return undefined;
  }

  /** The first reason wins, and none overrides a result that has already arrived. */
  cutShort(ending: Ending): void {
    if (!this.#result) this.#cutShort ??= ending;
  }

  /** `complaint` is what claude printed on stderr. */
  outcome(complaint: string): AgentOutcome {
    const seen = this.#cutShort ?? this.#endingOfResult();
    // An account that pays for extra usage is past its limit all along, and a 500 is then still only a 500.
    const resetsAt = seen === 'outage' && this.#error === 'rate_limit' ? this.#limitResetsAt : undefined;
    const failure = seen === 'failed' ? this.#result?.errors[0] || complaint : undefined;
    return {
      ending: resetsAt === undefined ? seen : 'limit',
      usd: this.usd,
      tokens: this.#result && sumTokens(Object.values(this.#result.modelUsage)),
      message: failure || this.#message,
      deniedTools: this.#deniedTools.size > 0 ? [...this.#deniedTools] : undefined,
      retryAt: seen === 'outage' ? (resetsAt ?? this.#retryAt) : undefined,
    };
  }

  /** claude's own retries are worth their time only while they protect a conversation, or renew a token that expired. */
  #seeRetry(
    { error, error_status, attempt, retry_delay_ms = 0 }: ClaudeEventOf<'system'>,
    now: number,
  ): Ending | undefined {
    const ending = ENDING_BY_ERROR.get(error) ?? 'outage';
    this.#error = error;
    this.#retryAt = now + Math.min(retry_delay_ms, LONGEST_WAIT_MS);
    if (ending === 'outage' && this.#replied) return undefined;
    if (ending === 'login' && this.#renewable && attempt === 1) return undefined;
    this.#message = `The API answered ${error_status ?? 'nothing'} (${error}).`;
    return ending;
  }

  #endingOfResult(): Ending {
    if (!this.#result) return 'failed';
    const { is_error, terminal_reason, api_error_status = 0 } = this.#result;
    if (!is_error) return 'finished';
    const byStatus = api_error_status === 429 || api_error_status >= 500 ? 'outage' : 'failed';
    return ENDING_BY_REASON.get(terminal_reason) ?? ENDING_BY_ERROR.get(this.#error) ?? byStatus;
  }
}
