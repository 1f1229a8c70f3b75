// A supervisor's own time: the wall clock, less claude's and the gates', stamped by wrappers around both.

import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFiles } from '../../test/support/machine.ts';
import type { Arena } from './arena.ts';
import { inKit } from './kit.ts';

type Span = [from: number, to: number];

interface Stamp {
  kind: 'session' | 'query' | 'gate';
  spans: [Span, ...Span[]];
}

/** Puts the wrappers first on the arena's PATH until its next reset, and returns a reader of their stamps. */
export function tap({ bin }: Arena): () => Stamp[] {
  // cplat's settings let a confined gate write here.
  const log = join(bin, 'spans.jsonl');
  rmSync(join(bin, 'claude'));
  writeFiles(bin, {
    claude: `#!/bin/sh\nexec '${process.execPath}' '${inKit('tap.mjs')}' '${log}' '${inKit('bin/claude')}' "$@"\n`,
    npm: `#!/bin/bash
from=$EPOCHREALTIME; '${dirname(process.execPath)}/npm' "$@"; code=$?
echo "{\\"kind\\":\\"gate\\",\\"spans\\":[[\${from}e3,\${EPOCHREALTIME}e3]]}" >> '${log}'; exit $code\n`,
  });
  return () =>
    readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
}

/** The milliseconds between `from` and `to` that no span covers. Spans may overlap. */
function uncovered(spans: Span[], from: number, to: number) {
  let [total, reached] = [0, from];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    total += Math.max(0, Math.min(start, to) - reached);
    reached = Math.max(reached, end);
  }
  return total + Math.max(0, to - reached);
}

/** A unit lasts from the start of its session to the start of the next. `onceMs` is the rest: the run's start and end. */
export function ownTime(stamps: Stamp[], { began, ended }: { began: number; ended: number }) {
  const spans = stamps.flatMap((stamp) => stamp.spans);
  const starts = stamps.filter(({ kind }) => kind === 'session').map((stamp) => stamp.spans[0][0]);
  const perUnitMs = uncovered(spans, Math.min(...starts), Math.max(...starts)) / (starts.length - 1);
  return { perUnitMs, onceMs: Math.max(0, uncovered(spans, began, ended) - perUnitMs * starts.length) };
}
