import { Refusal } from '../../../host/errors.ts';
import { commonAncestor, git, isAncestor } from '../../../host/git/run.ts';
import { indent, oneLine, plural, shellQuote } from '../../../host/text/text.ts';
import { Escalation } from '../../run.ts';
import type { StartingPoint } from '../../start/starting-point.ts';
import { readChecks } from './checks.ts';
import { Declined, Gh } from './gh.ts';
import { findRepository, isReadOnly, Pulls } from './github.ts';
import { patiently } from './patience.ts';
import { chooseRemotes, listRemotes, RemoteBranches, type RemoteTools } from './remote.ts';

export interface Connection {
  pulls: Pulls;
  remote: RemoteBranches;
}

/** Someone is still at the terminal, and would rather hear of an outage than wait it out. */
const RETRIES = 4;

/** The pre-flight of a run that lands by pull request. `start` is given for a run that has not begun. */
export async function connect(tools: RemoteTools, start: StartingPoint | undefined): Promise<Connection> {
  try {
    return await patiently(tools.signal, () => survey(tools, start), RETRIES);
  } catch (error) {
    if (!(error instanceof Escalation)) throw error;
    const advice =
      error instanceof Declined && error.status === 404
        ? 'On GitHub Enterprise, set GH_HOST. To name another repository: gh repo set-default'
        : undefined;
    const lines = [`No session was started: ${error.message}.`, error.detail, advice];
    throw new Refusal(tools.journal.secrets.redact(lines.filter(Boolean).join('\n')));
  }
}

async function survey(tools: RemoteTools, start: StartingPoint | undefined): Promise<Connection> {
  const { branch, journal, signal } = tools;
  const { cwd } = branch.objects;
  const { started, pr } = journal.history;
  const remotes = await listRemotes(cwd);
  if (remotes.length === 0) {
    const advice = 'Add one: git remote add origin <url>\nOr land locally: leave out --pr and `land: pr`.';
    throw new Escalation('environment', 'a pull request needs a remote, and this repository has none', advice);
  }
  const gh = new Gh(cwd, signal);
  const repository = await findRepository(gh);
  const { full_name: name } = repository;
  if (repository.archived) throw new Escalation('environment', `${name} is archived, and takes no pull request`);
  const chosen = chooseRemotes(remotes, name);
  if (!chosen) {
    const advice = 'Say which one is: git remote rename <name> origin';
    throw new Escalation('environment', `no remote looks like ${name}`, advice);
  }
  const remote = new RemoteBranches(tools, chosen.base, chosen.feature);
  const fork = chosen.feature === chosen.base ? undefined : chosen.feature.repository;
  if (!fork && isReadOnly(repository)) {
    const advice = 'Work from a fork, which becomes origin: gh repo fork --remote';
    throw new Escalation('environment', `your login may not push to ${name}`, advice);
  }
  const connection = { remote, pulls: new Pulls(gh, repository, fork, branch.name) };

  const tips = await remote.fetch();
  if (pr.pushed.size > 0) return connection;
  if (!tips.base) throw missingBase(remote);
  if (journal.history.command === 'ship') await readChecks(gh, name, tips.base).catch(cannotReadChecks);
  const head = start ? (start.adopted ?? start.origin) : ((await branch.tip())?.id ?? `refs/heads/${started.base}`);
  await refuseOtherCommits(remote, head, { base: tips.base, feature: tips.feature });
  return connection;
}

function cannotReadChecks(error: unknown): never {
  if (!(error instanceof Declined)) throw error;
  const advice = [
    error.said,
    'It must read Checks, Commit statuses and Actions. A login has all three: unset GH_TOKEN GITHUB_TOKEN; gh auth login',
    'Or open the pull request without merging it: cplat build',
  ];
  throw new Escalation('environment', "gh's token cannot read the results of CI", advice.join('\n'));
}

export function missingBase({ tools, baseRemote }: RemoteBranches): Escalation {
  const { base } = tools.journal.history.started;
  const advice = `Push it: git push ${shellQuote(baseRemote.name)} ${shellQuote(base)}`;
  return new Escalation('environment', `the remote ${baseRemote.name} has no branch ${base}`, advice);
}

/** Before the first push: the pull request must hold this run's work, and nothing that happens to lie around. */
export async function refuseOtherCommits(
  { tools, baseRemote, featureRemote }: RemoteBranches,
  head: string,
  tips: { base: string; feature: string | undefined },
): Promise<void> {
  const { branch, journal } = tools;
  const { cwd } = branch.objects;
  const { base } = journal.history.started;

  const fork = await commonAncestor(cwd, `refs/heads/${base}`, head);
  const log = fork && (await git(cwd, ['rev-list', '--no-commit-header', '--format=%h %s', fork, `^${tips.base}`]));
  if (log) {
    const commits = log.split('\n');
    throw new Escalation(
      'decision',
      `${base} has ${plural(commits.length, 'commit')} that ${baseRemote.name} lacks, which the pull request would publish`,
      [
        ...commits.slice(0, 10).map((line) => indent(oneLine(line, 100))),
        `Publish that first: git push ${shellQuote(baseRemote.name)} ${shellQuote(base)}`,
      ].join('\n'),
    );
  }

  const { feature } = tips;
  if (feature && journal.history.squashed.has(feature)) return;
  if (!feature || (await isAncestor(cwd, feature, head)) || (await isAncestor(cwd, feature, tips.base))) return;
  const shared = await commonAncestor(cwd, feature, head);
  // It grew from this branch's own commits, so it is the same work with more on top.
  if (shared && !(await isAncestor(cwd, shared, tips.base))) return;
  const [remote, name] = [shellQuote(featureRemote.name), shellQuote(branch.name)];
  const adopt = journal.history.ready ? '' : `\nTo build on them: git fetch ${remote} ${name}:${name}`;
  throw new Escalation(
    'decision',
    `${featureRemote.name} already has a branch ${branch.name} with other commits, and cplat never forces a push`,
    `If they are finished with: git push ${remote} --delete ${name}${adopt}`,
  );
}
