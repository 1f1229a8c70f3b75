export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;
export type Tokens = Record<(typeof TOKEN_KINDS)[number], number>;

/** A count that is missing, as in entries from before they were kept, is nothing. */
export function sumTokens(counts: Iterable<Partial<Tokens> | undefined>): Tokens {
  const total = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  for (const count of counts) for (const kind of TOKEN_KINDS) total[kind] += Number(count?.[kind]) || 0;
  return total;
}

/** Undefined when none were counted. */
export function describeTokens({ input, output, cacheRead, cacheWrite }: Tokens): string | undefined {
  if (input + output + cacheRead + cacheWrite === 0) return undefined;
  const short = (count: number): string =>
    count < 1000 ? `${count}` : count < 1e6 ? `${Math.round(count / 1000)}k` : `${(count / 1e6).toFixed(1)}M`;
  return `${short(cacheRead)} cache reads, ${short(cacheWrite)} cache writes, ${short(input)} in, ${short(output)} out`;
}
