import { total } from '../../host/lists.ts';
import { dollars, duration, plural } from '../../host/text/text.ts';
import type { Proof } from '../proof.ts';
import { diffstatOf } from './change.ts';
import type { Entry, Section, Tone } from './entries.ts';
import { criteria, isKilled, isRedToGreen, mutants, otherTests, revised } from './proof-sections.ts';
import type { Report } from './report.ts';
import { changes, commits, flags, gates, leftOut, notes, planned, problem, review, timeline } from './run-sections.ts';

/** What a report says, in the order that it says it. The three forms differ only in how they draw it. */
export interface Outline {
  tone: Tone;
  verdict: string;
  title: string;
  standing?: string;
  figures: Figure[];
  sections: Section[];
}

export interface Figure {
  value: string;
  of: string;
  tone?: Tone;
}

const VERDICTS: Record<Proof['verdict'] | 'verified' | 'unfinished', [Tone, string]> = {
  proved: ['good', 'Proved'],
  flagged: ['warn', 'Flagged'],
  failed: ['bad', 'Failed'],
  verified: ['good', 'Verified'],
  unfinished: ['quiet', 'Unfinished'],
};

function figuresOf({ proof, change, run }: Report): Figure[] {
  const share = <T>(all: T[] = [], holds: (item: T) => boolean, of: string): Figure[] => {
    const count = all.filter(holds).length;
    return all.length > 0
      ? [{ value: `${count} of ${all.length}`, of, tone: count < all.length ? 'warn' : 'good' }]
      : [];
  };
  const green = proof?.tests.filter(isRedToGreen).length ?? 0;
  const stat = change ? diffstatOf(change) : proof?.diffstat;
  const figures = share(proof?.criteria, ({ proved }) => proved, 'criteria proved');
  if (green > 0) figures.push({ value: `${green}`, of: `${green === 1 ? 'test' : 'tests'} red → green`, tone: 'good' });
  figures.push(...share(proof?.mutants, isKilled, 'mutants killed'));
  if (stat) figures.push({ value: `+${stat.insertions} -${stat.deletions}`, of: `in ${plural(stat.files, 'file')}` });
  if (run)
    figures.push({ value: dollars(total(run.timeline, 'usd')), of: `in ${duration(total(run.timeline, 'ms'))}` });
  return figures;
}

/** What needs a look is listed first within a section, so that is what stays. */
function cut(entries: Entry[], most: number): Entry[] {
  const kept = entries.slice(0, entries.length > most + 1 ? most : undefined);
  const more: Entry[] = kept.length < entries.length ? [{ text: `and ${entries.length - most} more` }] : [];
  return [
    ...kept.map((entry) => ({ ...entry, entries: entry.entries && cut(entry.entries, Math.ceil(most / 4)) })),
    ...more,
  ];
}

/** `most` is how many entries a section may list. */
export function outlineOf(report: Report, most: number): Outline {
  const { title, standing, proof, run } = report;
  const raised = flags(report);
  const judged = proof?.verdict ?? (run?.verified ? 'verified' : 'unfinished');
  const [tone, verdict] = VERDICTS[judged !== 'failed' && raised.entries.length > 0 ? 'flagged' : judged];
  const sections = [
    problem(report),
    raised,
    gates(report),
    ...(proof ? [criteria(proof), otherTests(proof), revised(proof), mutants(proof)] : [planned(report)]),
    notes(report),
    review(report),
    leftOut(report),
    changes(report),
    commits(report),
    timeline(report),
  ];
  return {
    tone,
    verdict,
    title,
    standing,
    figures: figuresOf(report),
    sections: sections
      .filter(({ entries, summary, quote }) => entries.length > 0 || summary || quote)
      .map((section) => ({ ...section, entries: cut(section.entries, section === raised ? most * 4 : most) })),
  };
}
