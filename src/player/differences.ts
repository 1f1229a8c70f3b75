import { isObject, valueAt } from './definition/references.ts';

const MOST_DIFFERENCES = 10;

/** A side that has nothing at `path` is left out. */
export interface DifferentValue {
  /** As in `items.0.title`; empty for the whole value. */
  path: string;
  recorded?: unknown;
  replayed?: unknown;
}

function* walk(recorded: unknown, replayed: unknown, path: string[]): Generator<DifferentValue> {
  const pair = [recorded, replayed];
  if (pair.every(isObject) || pair.every(Array.isArray)) {
    for (const key of new Set(pair.flatMap(Object.keys)))
      yield* walk(valueAt(recorded, [key]), valueAt(replayed, [key]), [...path, key]);
  } else if (recorded !== replayed) yield { path: path.join('.'), recorded, replayed };
}

/** The first few places where two JSON values differ. */
export function differences(recorded: unknown, replayed: unknown): DifferentValue[] {
  return walk(recorded, replayed, []).take(MOST_DIFFERENCES).toArray();
}
