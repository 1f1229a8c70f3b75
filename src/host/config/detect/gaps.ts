import picomatch from 'picomatch';
import { isWithin } from '../../files/paths.ts';
import { oneLine, plural } from '../../text/text.ts';
import { type App, isAside, isTested } from './apps.ts';
import type { Ci } from './ci.ts';
import type { Folder } from './folder.ts';
import { itemsOf, LANGUAGES, type Language } from './languages.ts';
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

/** Tooling, or so deep that it came with a copy of another project. */
const NOT_OURS = /(^|\/)(docs?|scripts?|tools?|\.[^/]+)\/|(\/[^/]*){4}/;

/** How many files of its language an app has, and how many of those look like tests. */
function sizeOf({ stack, dir }: App, open: Findings['open']): { files: number; tests: number } {
  const extensions = itemsOf(LANGUAGES[stack.language].extensions).join('|');
  const files = open(dir).find(new RegExp(`\\.(${extensions})$`, 'i'));
  return { files: files.length, tests: files.filter((file) => /test|spec|^t\//i.test(file)).length };
}

function gapOf(app: App, { gated, own, open }: Findings): Gap | undefined {
  const { mark, stack, dir, toolchain } = app;
  const tested = gated.filter(isTested);
  if (tested.includes(app) || own?.covered.includes(app)) return undefined;
  if (isTested(app)) return { text: `${mark} has tests that CI does not seem to run, and no gate does.`, main: false };
  if (own && tested.length === 0) return undefined;
  if (tested.some((other) => other.stack.language === stack.language && isWithin(other.dir, dir))) return undefined;
  const { files, tests } = sizeOf(app, open);
  // Beside a tested app, one that cplat can read and that has no tests lacks nothing.
  if ((toolchain && tested.length > 0 ? tests : files) === 0) return undefined;
  const isLargest = tested
    .map((other) => sizeOf(other, open))
    .every((other) => files > other.files && tests >= other.tests);
  return {
    text: `${mark}: cplat found no test command for this ${stack.name} project.`,
    main: tests > 0 && !own && dir === '.' && isLargest,
  };
}

/** Tests in a language of which no app was found. */
function strayTests({ apps, own, open }: Findings): Gap[] {
  if (own) return [];
  return Object.entries<Language>(LANGUAGES).flatMap(([language, { extensions, cases }]) => {
    if (!cases || apps.some(({ stack }) => stack.language === language)) return [];
    const isCase = picomatch(itemsOf(cases));
    const code = open('.').find(new RegExp(`\\.(${itemsOf(extensions).join('|')})$`));
    const tests = code.filter((file) => isCase(file) && !NOT_OURS.test(file));
    // A lone file may be data for another language's tests.
    if (tests.length < 2) return [];
    return { text: `No gate runs ${tests[0]}, or ${plural(tests.length - 1, 'other file')} like it.`, main: false };
  });
}

function ungatedSteps({ apps, gated, own, ci, open }: Findings): Gap[] {
  const tested = gated.filter(isTested);
  const reached = [
    ...(own?.steps ?? []),
    ...tested.flatMap(({ dir, toolchain }) => stepsOf(toolchain?.gates.test ?? '', dir, open)),
  ];
  const ofProject = ci?.steps.filter(({ dir }) => !isAside(dir) || /test|e2e/.test(dir)) ?? [];
  // The apps' own gaps are named already.
  const unknown = STACKS.filter(({ language }) => !apps.some(({ stack }) => stack.language === language));
  return [...unknown.flatMap(({ runsTests }) => runsTests ?? []), ...OTHER_SUITES].flatMap((runner) => {
    const step = ofProject.find(({ line }) => runner.test(line));
    if (!step || reached.some(({ line }) => runner.test(line))) return [];
    const place = step.dir === '.' ? '' : ` in ${step.dir}`;
    return { text: `CI runs \`${oneLine(step.line, 60)}\`${place}, and no gate does.`, main: false };
  });
}

/** What detection saw and could not make a gate of, so that it is never wrong in silence. */
export function gapsOf(findings: Findings): Gap[] {
  const ofApps = findings.apps.flatMap((app) => gapOf(app, findings) ?? []);
  return [...ofApps, ...strayTests(findings), ...ungatedSteps(findings)];
}
