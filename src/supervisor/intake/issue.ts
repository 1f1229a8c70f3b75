import * as z from 'zod';
import { Refusal } from '../../host/errors.ts';
import { Declined, Gh, unlessDeclined } from '../landing/pull-request/gh.ts';
import { findRepository } from '../landing/pull-request/github.ts';
import { patiently } from '../landing/pull-request/patience.ts';
import { Escalation } from '../run.ts';
import type { IssueName } from './issue-name.ts';
import { visibleText } from './visible-text.ts';

export interface Issue {
  url: string;
  open: boolean;
  author: string;
  /** Why its text is a stranger's. Undefined if its author can write to this repository. */
  doubt: string | undefined;
  /** The title and the body, as a goal. Comments are no part of it. */
  text: string;
}

const issueSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  user: z.object({ login: z.string() }).nullish(),
  pull_request: z.unknown().optional(),
});

export async function fetchIssue(cwd: string, name: IssueName): Promise<Issue> {
  const gh = new Gh(cwd, new AbortController().signal);
  try {
    return await patiently(gh.signal, () => read(gh, name), 2);
  } catch (error) {
    if (!(error instanceof Escalation)) throw error;
    const missing = error instanceof Declined && [404, 410].includes(error.status);
    const lines = missing
      ? [`${error.message}: it is not there, or your login may not see it.`, 'List the issues: gh issue list']
      : [`${error.message}.`, error.detail];
    throw new Refusal(`Issue ${name.number} cannot be read. ${lines.filter(Boolean).join('\n')}`);
  }
}

async function read(gh: Gh, { host, repository, number }: IssueName): Promise<Issue> {
  const { full_name: here, html_url: home } = await findRepository(gh);
  if (host && home && URL.parse(home)?.host !== host)
    throw new Refusal(
      `This repository is ${home}, and that issue is on ${host}.\nSave its text to a file, and ship that.`,
    );
  const issue = await gh.get(`repos/${repository ?? here}/issues/${number}`, issueSchema);
  const { html_url: url } = issue;
  if (issue.pull_request) throw new Refusal(`${url} is a pull request, not an issue.\nList the issues: gh issue list`);
  const author = issue.user?.login ?? 'ghost';
  // By its own address: GitHub answers for an issue that has been moved to another repository.
  const isHere = URL.parse(url)?.pathname.toLowerCase().startsWith(`/${here.toLowerCase()}/`);
  const parts = [`Issue ${issue.number}: ${issue.title}`, issue.body ?? '', url];
  return {
    url,
    author,
    open: issue.state === 'open',
    doubt: isHere ? await doubtOf(gh, here, author) : `it is not in ${here}, and others can edit it where it is`,
    text: parts.map(visibleText).filter(Boolean).join('\n\n'),
  };
}

/** An issue's `author_association` will not do: a MEMBER or a COLLABORATOR may have no more than the right to read. */
async function doubtOf(gh: Gh, repository: string, author: string): Promise<string | undefined> {
  const path = `repos/${repository}/collaborators/${encodeURIComponent(author)}/permission`;
  const answer = await gh.get(path, z.object({ permission: z.string() })).catch(unlessDeclined);
  if (!answer) return `GitHub does not say whether ${author} can write to ${repository}`;
  return ['admin', 'write'].includes(answer.permission) ? undefined : `${author} cannot write to ${repository}`;
}
