import { plural } from '../../host/text/text.ts';
import type { Outcome, Proof, ProvedMutant, ProvedTest } from '../proof.ts';
import type { Entry, Section, Tone } from './entries.ts';

const STEPS: Record<Outcome, { tone: Tone; word: string }> = {
  passed: { tone: 'good', word: 'green' },
  failed: { tone: 'bad', word: 'red' },
  skipped: { tone: 'warn', word: 'skipped' },
  absent: { tone: 'quiet', word: 'absent' },
};

export const MUTANT_TONES: Record<ProvedMutant['status'], Tone> = {
  survived: 'warn',
  dismissed: 'quiet',
  killed: 'good',
};

export const isRedToGreen = ({ before, after }: ProvedTest): boolean => before !== 'passed' && after === 'passed';
export const isKilled = ({ status }: ProvedMutant): boolean => status === 'killed';

const testEntry = ({ name, file, before, after }: ProvedTest): Entry => ({
  steps: [STEPS[before], STEPS[after]],
  text: name,
  aside: file === name ? undefined : file,
});

export function criteria({ criteria, tests }: Proof): Section {
  const byName = Map.groupBy(tests, ({ name }) => name);
  return {
    heading: 'Criteria',
    entries: criteria
      .toSorted((a, b) => Number(a.proved) - Number(b.proved))
      .map(({ id, text, proved, tests: names }) => ({
        tone: proved ? 'good' : 'warn',
        label: id,
        text,
        aside: proved ? undefined : 'no test proves it',
        entries: [...new Set(names)].flatMap((name) => byName.get(name)?.map(testEntry) ?? { text: name }),
      })),
  };
}

export function otherTests({ criteria, tests, keptTests }: Proof): Section {
  const shown = new Set(criteria.flatMap(({ tests }) => tests));
  const rank = (test: ProvedTest) => (test.after !== 'passed' ? 0 : isRedToGreen(test) ? 1 : 2);
  return {
    heading: shown.size > 0 ? 'Other tests' : 'Tests',
    summary: keptTests > 0 ? `${plural(keptTests, 'older test still passes', 'older tests still pass')}` : undefined,
    entries: tests
      .filter(({ name }) => !shown.has(name))
      .toSorted((a, b) => rank(a) - rank(b))
      .map(testEntry),
  };
}

export const revised = ({ revised }: Proof): Section => ({
  heading: 'Revised tests',
  entries: revised.map(({ file, tests, reason, diff }) => ({
    tone: 'quiet',
    code: file,
    aside: reason,
    block: diff,
    entries: tests.map((text) => ({ text })),
  })),
});

/** The killed ones are only counted: there is nothing to do about them. */
export function mutants({ mutants }: Proof): Section {
  const byStatus = Object.groupBy(mutants, ({ status }) => status);
  const { killed = [], survived = [], dismissed = [] } = byStatus;
  const counts = Object.entries({ killed, survived, dismissed })
    .filter(([, { length }]) => length > 0)
    .map(([status, { length }]) => `${length} ${status}`);
  return {
    heading: 'Mutants',
    summary: counts.join(', ') + (survived.length > 0 ? '; no test noticed these' : ''),
    entries: [...survived, ...dismissed].map(({ id, file, line, change, status, reason }) => ({
      tone: MUTANT_TONES[status],
      label: id,
      code: change,
      aside: `${file}:${line}`,
      mutant: id,
      entries: status === 'dismissed' ? [{ text: `dismissed: ${reason ?? 'no reason given'}` }] : undefined,
    })),
  };
}
