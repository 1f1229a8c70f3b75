import type { History } from '../state/history.ts';

export interface IssueName {
  host?: string;
  /** `owner/name`. Left out, it is the repository that gh picks. */
  repository?: string;
  number: number;
}

const REPOSITORY = String.raw`(?<repository>\w[\w-]*/(?!\.+[/#])[\w.-]+)`;
const NAMES = [
  String.raw`${REPOSITORY}?#(?<number>\d{1,9})`,
  String.raw`(?:https?://|(?=github\.com/))(?:www\.)?(?<host>[\w.:-]+)/${REPOSITORY}/(?:issues|pull)/(?<number>\d{1,9})/?(?:[?#]\S*)?`,
].map((pattern) => new RegExp(`^${pattern}$`, 'i'));

/** `#12`, `owner/name#12` or an issue's address. Undefined for any other argument. */
export function issueNamed(argument: string): IssueName | undefined {
  const found = NAMES.map((name) => name.exec(argument.trim())?.groups).find(Boolean);
  return found && { host: found.host?.toLowerCase(), repository: found.repository, number: Number(found.number) };
}

/** The issue that a goal was made from. Such a goal begins with the issue's number, and ends with its address. */
export function issueBehind(goal: string): IssueName | undefined {
  const issue = issueNamed(goal.slice(goal.lastIndexOf('\n') + 1));
  return issue && goal.startsWith(`Issue ${issue.number}:`) ? issue : undefined;
}

/** The words with which a commit, or a pull request in `repository`, closes the run's issue. */
export function closingLine({ started }: History, repository?: string): string | undefined {
  const issue = issueBehind(started.spec.argument);
  return issue && `Closes ${issue.repository === repository ? '' : issue.repository}#${issue.number}`;
}
