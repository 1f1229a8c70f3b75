import { parsePatch, type StructuredPatchHunk } from 'diff';
import { plural } from '../../host/text/text.ts';
import type { ProvedMutant } from '../proof.ts';
import type { ChangedFile } from './change.ts';
import { excerpt, MARKS } from './entries.ts';
import { html, type Markup } from './markup.ts';
import { isKilled, MUTANT_TONES } from './proof-sections.ts';

/** Past these, only the lines around mutants are shown, so that a lockfile cannot swamp the page. */
const MOST_LINES_OF_FILE = 800;
const MOST_LINES = 15_000;
const AROUND_MUTANT = 3;
/** A longer file starts folded, unless it has mutants. */
const MOST_LINES_UNFOLDED = 150;

/** A mutant's place in the page, by its id. */
export type Anchor = (mutant: string) => string;
type Placed = ProvedMutant & { anchor: string };

interface Row {
  sign: string;
  text: string;
  /** In the new version; a removed line has none. */
  line?: number;
}

function* rowsOf(hunks: StructuredPatchHunk[]): Generator<Row> {
  for (const [index, { newStart, lines }] of hunks.entries()) {
    if (index > 0) yield { sign: '@', text: '⋯' };
    let line = newStart;
    for (const row of lines) {
      const sign = row.slice(0, 1);
      if (sign !== '\\') yield { sign, text: row.slice(1), line: sign === '-' ? undefined : line++ };
    }
  }
}

const ROW_CLASSES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'gap' };

const mutantNote = ({ id, status, change, reason, anchor }: Placed) =>
  html`<div class="mutant ${MUTANT_TONES[status]}" id="${anchor}"><b>${MARKS[MUTANT_TONES[status]]} ${id} ${status}</b> <code>${change}</code>${
    reason && html` <span>${reason}</span>`
  }</div>`;

function rowMarkup({ sign, text, line }: Row, mutants: Placed[]): Markup {
  const worst = ['survived', 'dismissed', 'killed'].find((status) =>
    mutants.some((mutant) => mutant.status === status),
  );
  const notes = mutants.length > 0 && html`<div class="mutants">${mutants.map(mutantNote)}</div>`;
  return html`<div class="row ${ROW_CLASSES[sign]} ${worst}"><i>${line}</i><i>${sign === '@' ? '' : sign}</i><code>${excerpt(text, 1)}</code>${notes}</div>`;
}

function fileMarkup(file: ChangedFile, rows: Row[], mutants: Placed[], room: number): Markup {
  const onLine = Map.groupBy(mutants, ({ line }) => line);
  const nearMutant = ({ line }: Row) =>
    mutants.some((mutant) => Math.abs(mutant.line - (line ?? -Infinity)) <= AROUND_MUTANT);
  const shown = rows.filter((row, index) => index < room || nearMutant(row));
  const hidden = rows.length - shown.length;
  const killed = mutants.filter(isKilled).length;
  const open = mutants.length > 0 || (shown.length > 0 && rows.length <= MOST_LINES_UNFOLDED);
  return html`<details class="file"${open && html` open`}><summary><code>${file.from && `${file.from} → `}${file.path}</code>${
    mutants.length > 0 &&
    html`<span class="pill ${killed < mutants.length ? 'warn' : 'good'}">${killed} of ${plural(mutants.length, 'mutant')} killed</span>`
  }<small>${file.binary ? 'binary' : html`<span class="good">+${file.insertions}</span> <span class="bad">-${file.deletions}</span>`}</small></summary>
${shown.map((row) => rowMarkup(row, onLine.get(row.line ?? 0) ?? []))}${
  hidden > 0 && rowMarkup({ sign: '@', text: `${plural(hidden, 'line')} not shown` }, [])
}</details>`;
}

/** Each changed file's diff with its mutants on their lines. Files with mutants come first. */
export function diffMarkup(files: ChangedFile[], patch: string, mutants: ProvedMutant[], anchor: Anchor): Markup[] {
  const patches = Map.groupBy(parsePatch(patch), ({ oldFileName, newFileName, isDelete }) =>
    (isDelete ? oldFileName : newFileName)?.replace(/^[ab]\//, ''),
  );
  const inFile = Map.groupBy(
    mutants.map((mutant) => ({ ...mutant, anchor: anchor(mutant.id) })),
    ({ file }) => file,
  );
  let room = MOST_LINES;
  return files
    .toSorted((a, b) => Number(inFile.has(b.path)) - Number(inFile.has(a.path)))
    .map((file) => {
      const rows = rowsOf(patches.get(file.path)?.flatMap(({ hunks }) => hunks) ?? []).toArray();
      const share = Math.min(room, rows.length, MOST_LINES_OF_FILE);
      room -= share;
      return fileMarkup(file, rows, inFile.get(file.path) ?? [], share);
    });
}
