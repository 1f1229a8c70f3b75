import type { GitObjects } from '../../../host/git/objects.ts';
import { git } from '../../../host/git/run.ts';

/** Where GitHub looks, in its order. */
const FOLDERS = ['.github/', '', 'docs/'];
const BODY_CHARS = 65_000;
/** With the comments that tell an author what to write under it. */
const SUMMARY_HEADING =
  /^#+ +[^\w\n]*(?:summary|description|overview|what|(?:proposed )?changes)\b.*\n(?:\s*<!--[\s\S]*?-->.*\n)*/im;

/** The pull request template, or the empty string. */
export async function templateAt(objects: GitObjects, commit: string): Promise<string> {
  const listing = await git(objects.cwd, ['ls-tree', '-z', '--name-only', commit, ...FOLDERS.map((at) => at || '.')]);
  const paths = listing.split('\0');
  const [path] = FOLDERS.flatMap((folder) =>
    paths.filter((each) => each.toLowerCase().replace(/\.(?:md|txt)$/, '') === `${folder}pull_request_template`),
  );
  return (path && (await objects.text(commit, path))) || '';
}

/** cplat's description goes where the template asks for a summary. Its boxes are a person's word, and stay unticked. */
export function inTemplate(template: string, description: string): string {
  const text = `${template.replaceAll('\r\n', '\n').trimEnd()}\n`
    // The number in "Fixes #123" is an example, and would close a real issue.
    .replace(/\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#)\d+/gi, '$1');
  if (text.length + description.length > BODY_CHARS) return description;
  const heading = SUMMARY_HEADING.exec(text);
  const at = heading ? heading.index + heading[0].length : text.length;
  return [text.slice(0, at).trim(), description, text.slice(at).trim()].filter(Boolean).join('\n\n');
}
