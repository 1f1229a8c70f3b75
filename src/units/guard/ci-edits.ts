import { isWithin } from '../../host/files/paths.ts';
import { patchBetween } from '../../host/git/trees.ts';
import { oneLine } from '../../host/text/text.ts';
import type { Evidence } from '../evidence.ts';
import type { Flag } from '../verdict.ts';

/** The files and folders that tell a CI service what to run. */
export const CI_PATHS = [
  '.github/workflows',
  '.github/actions',
  '.circleci',
  '.buildkite',
  '.travis.yml',
  'Jenkinsfile',
  'azure-pipelines.yml',
];

const DIFF_CHARS = 4000;

/** Green CI proves little if the session that was to mend it changed what CI runs. */
export async function ciEditFlags(evidence: Evidence): Promise<Flag[]> {
  const sessions = evidence.sessionsOf('land');
  if (sessions.length === 0) return [];
  const ciFiles = async (from: string, to: string): Promise<string[]> =>
    (await evidence.diff(from, to))
      .flatMap(({ path, oldPath }) => [path, oldPath])
      .filter((path) => CI_PATHS.some((ci) => isWithin(path, ci)));
  const fork = await evidence.forkPoint();
  const touched = (await Promise.all(sessions.map(({ from, to }) => ciFiles(from, to)))).flat();
  const paths = [...new Set(await ciFiles(fork, evidence.head.id))].filter((path) => touched.includes(path));
  if (paths.length === 0) return [];
  const diff = (await patchBetween(evidence.objects.cwd, fork, evidence.head.id, paths)).slice(0, DIFF_CHARS);
  return [{ kind: 'ci-edit', message: `a land session changed what CI runs: ${oneLine(paths.join(', '))}`, diff }];
}
