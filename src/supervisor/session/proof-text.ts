import { oneLine } from '../../host/text/text.ts';
import type { Proof } from '../../proof/proof.ts';
import { capped, listed } from './excerpts.ts';

const MOST_CHARS = 8000;

/** What the review must know of the proof, and answer. */
export function proofText(proof: Proof | undefined, reviewPath: string): string {
  if (!proof || proof.verdict === 'failed') return '';
  const { criteria, mutants, revised, flags } = proof;
  const section = (lead: string, lines: string[]): string[] =>
    lines.length > 0
      ? [
          `${lead}\n${capped(lines.map((line) => `- ${line}`).join('\n'), MOST_CHARS, 'run cplat done to see the rest')}`,
        ]
      : [];
  const shortened = (name: string): string => oneLine(name, 120);
  const killed = mutants.filter(({ status }) => status === 'killed');
  const noticed = ` The tests noticed ${killed.length} of ${mutants.length} small faults (mutants) put into the changed lines. That does not rule out code that returns just what its test asks for.`;
  return [
    `cplat has run the gates, which pass.${mutants.length > 0 ? noticed : ''}`,
    ...section(
      "These tests fail on the base's code and pass now:",
      criteria.map(({ id, tests }) => `${id}: ${listed(tests.map(shortened), 5) || 'none'}`),
    ),
    ...section(
      `No test notices these mutants. Kill each with a test, or dismiss it in ${reviewPath} with a line \`- <id>: <why no test should notice>\`:`,
      mutants
        .filter(({ status }) => status !== 'killed')
        .map(({ id, file, line, change }) => `${id} ${file}:${line} ${change}`),
    ),
    ...section(
      'The plan changed what these older tests expect. Your pass lets that stand, so put back any change that the spec does not ask for:',
      revised.map(({ file, tests, reason }) => `${file} (${oneLine(reason)}): ${listed(tests, 10)}`),
    ),
    ...section(
      'Unless you mend these, the run will wait for a person:',
      flags.filter(({ kind }) => kind !== 'surviving-mutant').map(({ message }) => oneLine(message, 400)),
    ),
  ].join('\n\n');
}
