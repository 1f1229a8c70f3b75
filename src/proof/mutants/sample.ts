/**
 * The first of each list, then the second of each, and so on: however many are taken from the front, the lists share
 * them evenly. Nest it to share among tasks and then among each task's files.
 */
export function inTurn<T>(lists: readonly (readonly T[])[]): T[] {
  return lists
    .flatMap((list) => list.map((item, round) => ({ item, round })))
    .sort((a, b) => a.round - b.round)
    .map(({ item }) => item);
}

/** Reorders a list so that any number taken from the front is spread over the whole of it. */
export function spread<T>(list: readonly T[]): T[] {
  const goldenRatio = (Math.sqrt(5) - 1) / 2;
  return list
    .map((item, index) => ({ item, place: (index * goldenRatio) % 1 }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}
