import { oneLine } from '../../text/text.ts';
import { type App, isAside, isTested, isWithin } from './apps.ts';
import type { Ci } from './ci.ts';
import type { Folder } from './folder.ts';
import { itemsOf, LANGUAGES } from './languages.ts';
import type { OwnCommands } from './own-commands.ts';
import { STACKS } from './stacks.ts';
import { stepsOf } from './steps.ts';

export interface Gap {
  text: string;
  /** It concerns most of the code, so the gates that were found would prove nothing. */
  main: boolean;
}

interface Findings {
  apps: App[];
  gated: App[];
  own: OwnCommands | undefined;
  ci: Ci | undefined;
  open: (dir: string) => Folder;
}

/** Suites that a stack's own test command does not start. */
const OTHER_SUITES = [
  /^(playwright test|cypress run|bats|cucumber|behat|karma)\b/,
  /^(npm|pnpm|yarn|bun)( run)? (\S*(e2e|integration|browser)|.*(--filter|workspace|-w) .*\btest:)/,
  /^go test .*-tags/,
  /^(\w+-(spec|tests?)|(spec|test)-\w+)( |$)/,
];

function sourcesOf({ stack, dir }: App, open: Findings['open'], pattern = ''): number {
  const extensions = itemsOf(LANGUAGES[stack.language].extensions).join('|');
  return open(dir).find(new RegExp(`${pattern}\\.(${extensions})$`, 'i')).length;
}

function ungatedApps({ apps, gated, own, open }: Findings): Gap[] {
  const tested = gated.filter(isTested);
  const mostTested = Math.max(0, ...tested.map((app) => sourcesOf(app, open)));
  return apps.flatMap((app) => {
    const { mark, stack, dir, toolchain } = app;
    if (tested.includes(app) || own?.covered.includes(app)) return [];
    if (isTested(app))
      return { text: `${mark} has tests that CI does not seem to run, and no gate does.`, main: false };
    const hasTests = sourcesOf(app, open, '(test|spec|^t/).*') > 0;
    const servedByAnother = tested.some((other) => other.stack.language === stack.language && isWithin(other.dir, dir));
    if (
      servedByAnother ||
      (toolchain && tested.length > 0 ? !hasTests : sourcesOf(app, open) === 0) ||
      (own && tested.length === 0)
    )
      return [];
    return {
      text: `${mark}: cplat found no test command for this ${stack.name} project.`,
      main: hasTests && !own && dir === '.' && sourcesOf(app, open) > mostTested,
    };
  });
}

function ungatedSteps({ apps, gated, own, ci, open }: Findings): Gap[] {
  const tested = gated.filter(isTested);
  const reached = [
    ...(own?.steps ?? []),
    ...tested.flatMap(({ dir, toolchain }) => stepsOf(toolchain?.gates.test ?? '', dir, open)),
  ];
  // The apps' own gaps are named already.
  const unknown = STACKS.filter(({ language }) => !apps.some(({ stack }) => stack.language === language));
  return [...unknown.flatMap(({ runsTests }) => runsTests ?? []), ...OTHER_SUITES].flatMap((runner) => {
    const step = ci?.steps.find(({ line }) => runner.test(line));
    if (!step || reached.some(({ line }) => runner.test(line)) || (isAside(step.dir) && !/test|e2e/.test(step.dir)))
      return [];
    const place = step.dir === '.' ? '' : ` in ${step.dir}`;
    return { text: `CI runs \`${oneLine(step.line, 60)}\`${place}, and no gate does.`, main: false };
  });
}

/** What detection saw and could not make a gate of, so that it is never wrong in silence. */
export function gapsOf(findings: Findings): Gap[] {
  return [...ungatedApps(findings), ...ungatedSteps(findings)];
}
