import { dollars } from '../host/text/text.ts';
import type { Budget, Spent } from '../ledger/run-events.ts';
import type { Plan } from '../units/plan/plan.ts';
import type { Source } from '../units/source/source.ts';

/** So that a run is not abandoned, with all its tasks paid for, one review short of landing. */
const VERIFICATION_GRACE = 1.2;

export function defaultBudget(tasks: number, criteria: number, subscription = false): Budget {
  return {
    ...(!subscription && { usd: Math.max(15, 10 + 1.5 * tasks + 0.5 * criteria) }),
    minutes: Math.max(180, 60 + 15 * tasks + 5 * criteria),
    sessions: Math.max(60, 20 + 5 * tasks + criteria),
  };
}

/** Later layers win, for the limits that they set. */
export function overrideBudget<B extends Partial<Budget>>(budget: B, ...layers: Partial<Budget>[]): B {
  const limits = layers.flatMap((layer) => Object.entries(layer)).filter(([, limit]) => limit !== undefined);
  return { ...budget, ...Object.fromEntries(limits) };
}

export function budgetFor(
  config: { budget: Partial<Budget> },
  options: { budget: Partial<Budget>; subscription?: boolean },
  plan: Plan | undefined,
  source: Source,
): Budget {
  const open = source.items.filter(({ done }) => !done).length;
  return overrideBudget(
    defaultBudget(plan?.tasks.length ?? 0, open, options.subscription),
    config.budget,
    options.budget,
  );
}

/** What a session on `unit` may still use. */
export function remaining(budget: Budget, spent: Spent, unit: string): Budget {
  const scale = unit === 'verification' ? VERIFICATION_GRACE : 1;
  return {
    usd: budget.usd === undefined ? undefined : budget.usd * scale - spent.usd,
    minutes: budget.minutes * scale - spent.minutes,
    sessions: Math.floor(budget.sessions * scale) - spent.sessions,
  };
}

export function describeCap(usd: number | undefined): string {
  return usd === undefined ? 'no cap on dollars' : dollars(usd);
}

export function describeBudget({ usd, minutes, sessions }: Budget): string {
  return `${describeCap(usd)}, ${minutes} minutes, ${sessions} sessions`;
}

/** The first limit that leaves no room for another session, with a value that would. */
export function exhausted(budget: Budget, spent: Spent, unit: string): { reason: string; raise: string } | undefined {
  const left = remaining(budget, spent, unit);
  const limit = (['usd', 'minutes', 'sessions'] as const).find((name) => (left[name] ?? Infinity) <= 0);
  if (!limit) return undefined;
  const cap = budget[limit] ?? 0;
  const show = (amount: number): string => (limit === 'usd' ? dollars(amount) : `${Number(amount.toFixed(2))}`);
  return {
    reason: `budget spent: ${show(spent[limit])} of ${show(cap)}${limit === 'usd' ? '' : ` ${limit}`}`,
    raise: `${limit}=${Math.ceil(Math.max(spent[limit], cap) * 1.5)}`,
  };
}
