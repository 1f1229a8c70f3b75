import { stringify } from 'yaml';
import type { Detected } from './detect/detect.ts';
import type { Project } from './project.ts';

/** The ignored .env files that lie in this checkout, and that a fresh one would lack. */
export function ignoredEnvFiles(project: Project): string[] {
  // --directory names an ignored folder such as node_modules without entering it.
  const ignored = project.list('--others', '--ignored', '--exclude-standard', '--directory');
  // Production credentials are the operator's to hand to an agent.
  return ignored.filter((path) => /(^|\/)\.env(\.[^/]+)?$/.test(path) && !/\.prod(uction)?\b/.test(path));
}

/** The text of a first cplat.yaml. */
export function starterConfig({ setup, gates, gaps }: Detected, copy: string[]): string {
  const yaml = (value: object): string => stringify(value, { lineWidth: 0 });
  const commented = (text: string): string => text.replace(/^(?=.)/gm, '# ');
  // With no test, the other gates stay comments too: named alone, they would be the only ones to run.
  const gatesBlock = gates.test
    ? `# A change lands only when these pass. Only the gates named here run.\n${yaml({ gates })}`
    : `# No test command was found. Uncomment these lines and fill it in.\n${commented(yaml({ gates: { ...gates, test: './run-tests.sh' } }))}`;
  return [
    "# cplat's settings. Every key is optional: see docs/configuration.md in cplat.\n",
    setup && `# Prepares each fresh checkout, and runs again when a manifest changes.\n${yaml({ setup })}`,
    copy.length > 0 && `# Ignored files that a fresh checkout needs. Sessions can read them.\n${yaml({ copy })}`,
    gatesBlock + commented(gaps.map((gap) => `${gap}\n`).join('')),
    commented('land: pr\nbudget: { usd: 40, minutes: 240 }\nagent: { model: sonnet }\n'),
  ]
    .filter(Boolean)
    .join('\n');
}
