import { expect, test } from 'vitest';
import { parseClaudeEvent } from '../../src/agent/claude-events.ts';
import { SessionReading } from '../../src/agent/ending.ts';

function outcomeOf(...events) {
  const reading = new SessionReading();
  for (const event of events) {
    const cut = reading.see(parseClaudeEvent(JSON.stringify(event)), 0);
    if (cut) reading.cutShort(cut);
  }
  return reading.outcome('');
}
const said = (error) => ({ type: 'assistant', error, message: { content: [{ type: 'text', text: 'Why.' }] } });
const failed = (fields) => ({ type: 'result', is_error: true, result: 'Why.', ...fields });

// Every SDKAssistantMessageError of the Agent SDK 0.3.358.
test.each([
  ['authentication_failed', 401, 'login'],
  ['oauth_org_not_allowed', 403, 'login'],
  ['cloud_credential_error', null, 'cloud-login'],
  ['account_on_hold', 403, 'refused'],
  ['verification_required', 403, 'refused'],
  ['billing_error', 400, 'billing'],
  ['model_not_found', 404, 'model'],
  ['rate_limit', 429, 'outage'],
  ['overloaded', 529, 'outage'],
  ['server_error', 500, 'outage'],
  ['invalid_request', 400, 'refused'],
  ['unknown', 400, 'refused'],
  ['max_output_tokens', null, 'failed'],
])('%s with status %s ends a session as %s', (error, api_error_status, ending) => {
  expect(outcomeOf(said(error), failed({ api_error_status }))).toMatchObject({ ending, message: 'Why.' });
});

test.each([
  ['cloud_credential_error', 'cloud-login'],
  ['account_on_hold', 'refused'],
  ['verification_required', 'refused'],
])('claude is not left to go on retrying %s', (error, ending) => {
  const retry = (attempt) => ({ type: 'system', subtype: 'api_retry', error, attempt });
  expect(outcomeOf(said(), retry(1), retry(2))).toMatchObject({ ending, message: expect.stringContaining(error) });
});

test.each([
  [{ terminal_reason: 'blocking_limit' }, 'overflow'],
  [{ terminal_reason: 'rapid_refill_breaker' }, 'overflow'],
  [{ terminal_reason: 'five_hour_line_reached' }, 'limit'],
  [{ startup_failure_reason: 'org_config_required_unavailable' }, 'outage'],
  [{ startup_failure_reason: 'consumer_terms_accept_on_web' }, 'refused'],
])('a result with %o is %s', (fields, ending) => {
  expect(outcomeOf(failed(fields)).ending).toBe(ending);
});

test('a 400 in the middle of a conversation gets a fresh session', () => {
  expect(outcomeOf(said(), said('unknown'), failed({ api_error_status: 400 })).ending).toBe('failed');
});
