import { posix } from 'node:path';
import picomatch from 'picomatch';
import { itemsOf, LANGUAGES, type Language } from '../../host/config/detect/languages.ts';

const languages: Language[] = Object.values(LANGUAGES);
const listed = (key: Exclude<keyof Language, 'byName'>, from = languages): string[] =>
  itemsOf(...from.map((language) => language[key]));
const endingIn = (extensions: string[]): RegExp => new RegExp(`\\.(${extensions.join('|')})$`);

const HELPERS = 'test{,-,_}{util,utils,helper,helpers,support}';
const SUPPORT = [
  '**/{__mocks__,__snapshots__,__fixtures__,testdata}/**',
  '{,packages/*/,apps/*/}{fixtures/**,src/**/fixtures/**/*.{json,yaml,yml,txt,csv,xml}}',
  `**/${HELPERS}/**`,
  `**/{,*.}${HELPERS}.{${listed('extensions')}}`,
  '**/*.{snap,snapshot,golden}',
  ...listed('support'),
];
/** Specs and plans are guarded as such, and cplat ticks them. */
const SPECS = ['docs/specs/**', '{specs,openspec,.kiro}/**/*.md'];

const isSpec = picomatch(SPECS, { dot: true });
const isNamedAsCases = layout(listed('cases'));
const isInTestFolder = layout(['**/{test,tests}', ...listed('folders')].map((folder) => `${folder}/**`));
const isSupport = layout(SUPPORT);
const isDocument = layout(['spec/**/*.{md,yaml,yml,json}', '**/readme*']);

const CODE = endingIn(listed('extensions'));
const RUN_BY_FOLDER = endingIn(
  listed(
    'extensions',
    languages.filter(({ byName }) => !byName),
  ),
);
const DATA_FOLDER = /(^|\/)(_*fixtures?_*|testdata|_*snapshots_*)\//i;
const HELPER_FOLDER =
  /(^|\/)(tests?|__tests__|spec|e2e|cypress)\/(.*\/)?(helpers?|support|common|utils?|mocks?|_[^/]*)\//i;
const HELPER_NAME =
  /^_|(^|[._-])(helpers?|utils?|setup|teardown|support|common|fixtures?|mocks?|config|harness)\.|^run(ner|[_-].*)?\.|\.d\.ts$/i;

/** Letter case counts only in a glob that has a capital. */
function layout(globs: string[]): (path: string) => boolean {
  const matchers = globs.map((glob) => picomatch(glob, { dot: true, nocase: !/[A-Z]/.test(glob) }));
  return (path) => matchers.some((matches) => matches(path));
}

export function pathMatcher(globs: string[]): (path: string) => boolean {
  // A folder's name stands for all in it, and a bare pattern for any depth, as in .gitignore.
  const widen = (glob: string): string[] => {
    const trimmed = glob.replace(/^\.\/|\/$/g, '');
    return [trimmed.includes('*') && !trimmed.includes('/') ? `**/${trimmed}` : trimmed, `${trimmed}/**`];
  };
  const ignore = globs.filter((glob) => glob.startsWith('!')).flatMap((glob) => widen(glob.slice(1)));
  const matches = picomatch(globs.filter((glob) => !glob.startsWith('!')).flatMap(widen), { dot: true, ignore });
  return (path) => matches(path);
}

/** Whether a path is a test or supports one. `globs` replace the built-in layouts. */
export function testMatcher(globs: string[] | undefined): (path: string) => boolean {
  const matches = globs
    ? pathMatcher(globs)
    : (path: string): boolean => isNamedAsCases(path) || isSupport(path) || (isInTestFolder(path) && !isDocument(path));
  return (path) => matches(path) && !isSpec(path);
}

/** Whether a path is a file of test cases, as against a helper, a fixture or source. */
export function holdsTestCases(path: string): boolean {
  if (isSpec(path) || DATA_FOLDER.test(path)) return false;
  if (isNamedAsCases(path)) return true;
  // pytest and go find cases by name alone; mocha, node:test and cargo also by folder.
  return RUN_BY_FOLDER.test(path) && isInTestFolder(path) && !isHelper(path);
}

/** The same question, of a path that is known to be a test. Where only the project says so, its name tells less. */
export function isCaseFile(path: string): boolean {
  if (holdsTestCases(path)) return true;
  return CODE.test(path) && !isInTestFolder(path) && !DATA_FOLDER.test(path) && !isHelper(path);
}

function isHelper(path: string): boolean {
  return isSupport(path) || HELPER_FOLDER.test(path) || HELPER_NAME.test(posix.basename(path));
}
