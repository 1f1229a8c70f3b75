import type { Ending } from '../ledger/run-events.ts';
import { sumTokens } from '../ledger/tokens.ts';
import type { AgentOutcome } from './agent.ts';
import { type ClaudeEvent, type ClaudeEventOf, describeToolCall } from './claude-events.ts';

/** The SDK's other errors, `invalid_request`, `max_output_tokens` and `unknown`, go by their HTTP status. */
const ENDING_BY_ERROR = new Map<string | undefined, Ending>([
  ['authentication_failed', 'login'],
  ['oauth_org_not_allowed', 'login'],
  ['cloud_credential_error', 'cloud-login'],
  ['account_on_hold', 'refused'],
  ['verification_required', 'refused'],
  ['billing_error', 'billing'],
  ['model_not_found', 'model'],
  ['rate_limit', 'outage'],
  ['overloaded', 'outage'],
  ['server_error', 'outage'],
]);
/** Why claude stopped, or would not start. Any other reason not to start needs the operator. */
const ENDING_BY_REASON = new Map<string | undefined, Ending>([
  ['prompt_too_long', 'overflow'],
  ['blocking_limit', 'overflow'],
  ['rapid_refill_breaker', 'overflow'],
  ['budget_exhausted', 'budget'],
  ['five_hour_line_reached', 'limit'],
  ['org_config_required_unavailable', 'outage'],
  ['remote_settings_required_unavailable', 'outage'],
]);
/** Another model gets past any other window. */
const ACCOUNT_WIDE_WINDOWS = [undefined, 'five_hour', 'seven_day', 'overage'];
const MOST_DENIALS = 5;
const CALL_CHARS = 1000;
/** The longest usage window is a week. A later time is a mistake, and must not put a run to sleep for years. */
const LONGEST_WAIT_MS = 8 * 86_400_000;

/** How a claude session went, read from its events' fields. Its prose is never read: a good session can quote "429". */
export class SessionReading {
  usd = 0;
  #cutShort: Ending | undefined;
  #why: string | undefined;
  #result: ClaudeEventOf<'result'> | undefined;
  #error: string | undefined;
  #message: string | undefined;
  #replied = false;
  /** Whether claude can fetch a new credential by itself, as it can for anything but a fixed key. */
  #renewable = true;
  #model: string | undefined;
  #limit: { resetsAt: number; model: string | undefined; needsCredit: boolean } | undefined;
  #retryAt: number | undefined;
  /** By the id of the call: what it was, and for those that were denied, the tool. */
  readonly #calls = new Map<string | undefined, string>();
  readonly #denied = new Map<string | undefined, string>();

  /** Returns an ending when the session should be cut short now. */
  see(event: ClaudeEvent, now: number): Ending | undefined {
    switch (event.type) {
      case 'assistant':
        this.#error = event.error ?? (this.#cutShort && this.#error);
        this.#replied ||= event.error === undefined;
        this.#message = event.message.content.findLast(({ text }) => text)?.text ?? this.#message;
        for (const block of event.message.content)
          if (block.type === 'tool_use') this.#calls.set(block.id, describeToolCall(block).slice(0, CALL_CHARS));
        break;
      case 'rate_limit_event': {
        const { status, resetsAt = 0, rateLimitType, errorCode } = event.rate_limit_info;
        const model = /opus|sonnet/.exec(rateLimitType ?? '')?.[0] ?? this.#model;
        const limit = {
          resetsAt: Math.min(resetsAt * 1000, now + LONGEST_WAIT_MS),
          model: ACCOUNT_WIDE_WINDOWS.includes(rateLimitType) ? undefined : model,
          needsCredit: errorCode === 'credits_required',
        };
        this.#limit = status === 'rejected' ? limit : undefined;
        break;
      }
      case 'control_response':
        this.usd = Math.max(this.usd, event.response.response?.session?.total_cost_usd ?? 0);
        break;
      case 'result':
        this.#result ??= event;
        this.usd = Math.max(this.usd, event.total_cost_usd ?? 0);
        for (const { tool_name, tool_use_id } of event.permission_denials) this.#denied.set(tool_use_id, tool_name);
        break;
      case 'system':
        if (event.subtype === 'init') {
          this.#renewable = event.apiKeySource !== 'ANTHROPIC_API_KEY';
          this.#model = event.model;
        }
        if (event.subtype === 'permission_denied' && event.tool_name)
          this.#denied.set(event.tool_use_id, event.tool_name);
        if (event.subtype === 'api_retry') return this.#seeRetry(event, now);
        break;
      default:
        break;
    }
    return undefined;
  }

  /** The first reason wins, and none overrides a result that has already arrived. */
  cutShort(ending: Ending, why?: string): void {
    if (this.#result || this.#cutShort) return;
    this.#cutShort = ending;
    this.#why = why;
  }

  /** `complaint` is what claude printed on stderr. */
  outcome(complaint: string): AgentOutcome {
    const seen = this.#cutShort ?? this.#endingOfResult();
    // An account that pays for extra usage is past its limit all along, and a 500 is then still only a 500.
    const limit = seen === 'limit' || (seen === 'outage' && this.#error === 'rate_limit') ? this.#limit : undefined;
    const { errors = [], result } = this.#result ?? {};
    const failure = !this.#cutShort && (seen === 'failed' || seen === 'refused') && (errors[0] || result || complaint);
    return {
      ending: limit ? (limit.needsCredit ? 'billing' : 'limit') : seen,
      usd: this.usd,
      tokens: this.#result && sumTokens(Object.values(this.#result.modelUsage)),
      message: this.#why || failure || this.#message,
      ...this.#denials(),
      limitedModel: limit?.model,
      retryAt: limit?.resetsAt ?? (seen === 'outage' ? this.#retryAt : undefined),
    };
  }

  #denials(): Pick<AgentOutcome, 'deniedTools' | 'denials' | 'endedOnDenial'> {
    if (this.#denied.size === 0) return {};
    return {
      deniedTools: [...new Set(this.#denied.values())],
      denials: [...this.#denied].slice(-MOST_DENIALS).map(([id, tool]) => this.#calls.get(id) ?? tool),
      endedOnDenial: this.#denied.has([...this.#calls.keys()].at(-1)),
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
    if (attempt === 1 && (ending === 'cloud-login' || (ending === 'login' && this.#renewable))) return undefined;
    this.#message = `The API answered ${error_status ?? 'nothing'} (${error}).`;
    return ending;
  }

  #endingOfResult(): Ending {
    if (!this.#result) return 'failed';
    const { is_error, terminal_reason, startup_failure_reason, api_error_status: status = 0 } = this.#result;
    if (!is_error) return 'finished';
    const known = ENDING_BY_REASON.get(startup_failure_reason ?? terminal_reason) ?? ENDING_BY_ERROR.get(this.#error);
    if (known) return known;
    if ([408, 409, 429].includes(status) || status >= 500) return 'outage';
    // Later on, the fault may lie in the conversation. If it does not, the fresh session is refused, and costs nothing.
    return startup_failure_reason || (status >= 400 && !this.#replied) ? 'refused' : 'failed';
  }
}
