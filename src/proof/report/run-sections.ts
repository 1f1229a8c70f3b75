import { total, uniqueBy } from '../../host/lists.ts';
import { dollars, duration, plural } from '../../host/text/text.ts';
import type { Section } from './entries.ts';
import type { Report, UnitSpend } from './report.ts';

export function problem({ run }: Report): Section {
  const [text, ...rest] = run?.problem?.split('\n') ?? [];
  return { heading: 'Stopped by', urgent: true, entries: text ? [{ tone: 'bad', text, block: rest.join('\n') }] : [] };
}

export const FLAGS = 'Flags';

export const flags = ({ proof, run }: Report): Section => ({
  heading: FLAGS,
  urgent: true,
  entries: uniqueBy([...(proof?.flags ?? []), ...(run?.flags ?? [])], ({ message }) => message).map(
    ({ message, diff }) => ({ tone: 'warn', text: message, block: diff }),
  ),
});

export const gates = ({ proof, run }: Report): Section => ({
  heading: 'Gates',
  entries: uniqueBy([...(proof?.gates ?? []), ...(run?.gates ?? [])], ({ name }) => name).map(
    ({ name, command, passed, output }) => ({
      tone: passed ? 'good' : 'bad',
      label: name,
      code: command,
      aside: passed ? undefined : 'failed',
      block: output,
    }),
  ),
});

export const planned = ({ run }: Report): Section => ({
  heading: 'Criteria',
  entries: (run?.criteria ?? []).map(({ id, text, tasks }) => ({
    tone: tasks.length > 0 && tasks.every(({ done }) => done) ? 'good' : 'quiet',
    label: id,
    text,
    entries: tasks.map(({ id, title, check, done }) => ({
      text: `${id} ${title}`,
      code: check,
      aside: done ? check && 'passed' : 'not done',
    })),
  })),
});

export function notes({ proof, run }: Report): Section {
  const said = [...(proof?.notes ?? []), ...(run?.notes ?? [])];
  const unnamed = proof?.evidence === 'exit-code' && !said.some((note) => /exit code/.test(note));
  const all = unnamed ? ['The runner named no tests, so only its exit code is evidence.', ...said] : said;
  return { heading: 'Notes', entries: all.map((text) => ({ tone: 'quiet', text })) };
}

export const review = ({ run }: Report): Section => ({ heading: 'Review', entries: [], quote: run?.review?.trim() });

export const leftOut = ({ proof, run }: Report): Section => ({
  heading: 'Left out',
  entries: uniqueBy(
    [...(run?.leftOut ?? []), ...(proof?.leftOut ?? run?.unchecked.map((what) => ({ what, why: 'no check' })) ?? [])],
    ({ what }) => what,
  ).map(({ what, why }) => ({
    tone: 'quiet',
    text: what,
    aside: why,
  })),
});

export const CHANGES = 'Changes';

export const changes = ({ change }: Report): Section => ({
  heading: CHANGES,
  minor: true,
  entries: (change?.files ?? []).map(({ path, from, insertions, deletions, binary }) => ({
    code: from ? `${from} → ${path}` : path,
    aside: binary ? 'binary' : `+${insertions} -${deletions}`,
  })),
});

/** A run's only: whoever asks for the proof of a branch knows its commits. */
export const commits = ({ change, run }: Report): Section => ({
  heading: 'Commits',
  minor: true,
  entries: ((run && change?.commits) ?? []).map(({ id, subject }) => ({ label: id, text: subject })),
});

const UNIT_TONES = { done: 'good', open: 'quiet', skipped: 'quiet' } as const;

const spendOf = ({ state, ms, usd, sessions }: UnitSpend) =>
  [
    state !== 'done' && (state === 'open' ? 'not done' : state),
    ms > 0 && duration(ms),
    sessions > 0 && dollars(usd),
    sessions > 1 && plural(sessions, 'session'),
  ]
    .filter(Boolean)
    .join(' · ');

export function timeline({ run }: Report): Section {
  const units = run?.timeline ?? [];
  const whole = total(units, 'ms') || 1;
  let elapsed = 0;
  return {
    heading: 'Timeline',
    summary:
      units.length > 0
        ? `${dollars(total(units, 'usd'))} in ${plural(total(units, 'sessions'), 'session')}`
        : undefined,
    minor: true,
    entries: units.map((spend) => {
      elapsed += spend.ms;
      return {
        tone: UNIT_TONES[spend.state],
        label: spend.unit,
        text: spend.title,
        aside: spendOf(spend),
        span: [(elapsed - spend.ms) / whole, elapsed / whole],
      };
    }),
  };
}
