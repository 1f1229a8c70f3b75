import { isPublished } from '../../host/git/submodules.ts';
import { shellQuote, shortSha } from '../../host/text/text.ts';
import type { Finding } from '../../proof/findings.ts';
import type { Evidence } from '../evidence.ts';

const SUBMODULE_MODE = '160000';

/** cplat pushes nothing to a submodule's remote, so nobody else could check out a commit that a task made there. */
export async function unpublishedSubmodules(evidence: Evidence, start: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { path, after } of await evidence.diff(start, evidence.head.tree)) {
    if (after?.mode !== SUBMODULE_MODE || (await isPublished(evidence.objects.cwd, path, after.id))) continue;
    const name = shellQuote(path);
    findings.push({
      kind: 'submodule',
      message: `the submodule ${path} is now at ${shortSha(after.id)}, which only this machine has. Once this has landed, type: git submodule update ${name} && git -C ${name} push origin HEAD:<branch>`,
    });
  }
  return findings;
}
