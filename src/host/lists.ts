/** The first item with each key, in their order. */
export function uniqueBy<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  return [...Map.groupBy(items, key).values()].flatMap((same) => same.slice(0, 1));
}

export function total<K extends string>(items: readonly Record<K, number>[], key: K): number {
  return items.reduce((sum, item) => sum + item[key], 0);
}
