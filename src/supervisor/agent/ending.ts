import type { Ending } from '../../ledger/run-events.js';
import type { AgentOutcome } from './agent.js';
import type { ClaudeEvent, ClaudeEventOf } from './claude-events.js';

const ENDING_BY_ERROR: Partial<Record<string, Ending>> = {
  authentication_failed: 'login',
  oauth_org_not_allowed: 'login',
  billing_error: 'billing',
  model_not_found: 'model',
  rate_limit: 'outage',
  overloaded: 'outage',
  server_error: 'outage',
};
const ENDING_BY_REASON: Partial<Record<string, Ending>> = { prompt_too_long: 'overflow', budget_exhausted: 'budget' };

/** How a claude session went, read from its events' fields. Its prose is never read: a good session can quote "429". */
export class SessionReading {
  usd = 0;
  #cutShort: Ending | undefined;
  #result: ClaudeEventOf<'result'> | undefined;
  #error: string | undefined;
  #message: string | undefined;
  #replied = false;
  #limitResetsAt: number | undefined;
  #retryAt: number | undefined;
  readonly #deniedTools = new Set<string>();

  /** Returns an ending when the session should be cut short now. */
  see(event: ClaudeEvent, now: number): Ending | undefined {
    switch (event.type) {
      case 'assistant':
        this.#error = event.error;
        this.#replied ||= event.error === undefined;
        this.#message = event.message.content.findLast(({ text }) => text)?.text ?? this.#message;
        break;
      case 'rate_limit_event': {
        const { status, resetsAt = 0 } = event.rate_limit_info;
        this.#limitResetsAt = status === 'rejected' ? resetsAt * 1000 : undefined;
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
    const limited = seen === 'outage' && this.#limitResetsAt !== undefined;
    const failure = seen === 'failed' ? this.#result?.errors[0] || complaint : undefined;
    return {
      ending: limited ? 'limit' : seen,
      usd: this.usd,
      message: failure || this.#message,
      deniedTools: this.#deniedTools.size > 0 ? [...this.#deniedTools] : undefined,
      retryAt: seen === 'outage' ? (this.#limitResetsAt ?? this.#retryAt) : undefined,
    };
  }

  /** claude's own retries are worth their time only while they protect a conversation, and never against a bad login. */
  #seeRetry({ error, error_status, retry_delay_ms = 0 }: ClaudeEventOf<'system'>, now: number): Ending | undefined {
    const ending = ENDING_BY_ERROR[error ?? ''] ?? 'outage';
    this.#retryAt = now + retry_delay_ms;
    if (ending === 'outage' && this.#replied) return undefined;
    this.#message = `The API answered ${error_status ?? 'nothing'} (${error}).`;
    return ending;
  }

  #endingOfResult(): Ending {
    if (!this.#result) return 'failed';
    const { is_error, terminal_reason = '', api_error_status = 0 } = this.#result;
    if (!is_error) return 'finished';
    const byStatus = api_error_status === 429 || api_error_status >= 500 ? 'outage' : 'failed';
    return ENDING_BY_REASON[terminal_reason] ?? ENDING_BY_ERROR[this.#error ?? ''] ?? byStatus;
  }
}
