import { posix } from 'node:path';
import picomatch from 'picomatch';

const JS = '{js,jsx,ts,tsx,mjs,cjs,mts,cts}';
const OPTIONS = { dot: true, nocase: true };

const CASES = [
  `**/*{.,_,-}test.${JS}`,
  `**/*.{spec,test-d,e2e,e2e-spec,cy}.${JS}`,
  `**/test.${JS}`,
  `test-*.${JS}`,
  '**/{test_*,*_test,tests,test}.py',
  '**/*_test.go',
  '**/{tests,test,*_tests,*_test}.rs',
  '**/*_{spec,test}.rb',
  '**/*.bats',
];
const FOLDERS = ['**/{test,tests,__test__,__tests__}/**', '{,packages/*/,apps/*/}{spec,e2e,cypress}/**'];
const HELPERS = 'test{,-,_}{util,utils,helper,helpers,support}';
const SUPPORT = [
  '**/{__mocks__,__snapshots__,__fixtures__,testdata}/**',
  '{,packages/*/,apps/*/}{fixtures/**,src/**/fixtures/**/*.{json,yaml,yml,txt,csv,xml}}',
  `**/${HELPERS}/**`,
  `**/${HELPERS}.{go,rs,py}`,
  `**/{${HELPERS},*.${HELPERS},*.fixture,*.fixtures}.${JS}`,
  '**/*.{snap,snapshot,golden}',
  '**/conftest.py',
  `**/{setup{,-,_}{test,tests,jest,vitest},{jest,vitest,test}{,.,-,_}setup}.${JS}`,
];
/** Specs and plans are guarded as such, and cplat ticks them. */
const SPECS = ['docs/specs/**', '{specs,openspec,.kiro}/**/*.md'];

const isSpec = picomatch(SPECS, { dot: true });
const isNamedAsCases = picomatch(CASES, OPTIONS);
const isInTestFolder = picomatch(FOLDERS, OPTIONS);
const isSupport = picomatch(SUPPORT, OPTIONS);
const isDocument = picomatch(['spec/**/*.{md,yaml,yml,json}', '**/README*'], OPTIONS);

const RUN_BY_FOLDER = /\.([cm]?[jt]s|[jt]sx|rs|sh|java|kt|php|exs|cs|c|cc|cpp)$/;
const DATA_FOLDER = /(^|\/)(_*fixtures?_*|testdata|_*snapshots_*)\//i;
const HELPER_FOLDER =
  /(^|\/)(tests?|__tests__|spec|e2e|cypress)\/(.*\/)?(helpers?|support|common|utils?|mocks?|_[^/]*)\//i;
const HELPER_NAME =
  /^_|(^|[._-])(helpers?|utils?|setup|teardown|support|common|fixtures?|mocks?|config|harness)\.|^run(ner|[_-].*)?\.|\.d\.ts$/i;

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
  const isCode = RUN_BY_FOLDER.test(path) || /\.(py|go|rb|feature)$/.test(path);
  return isCode && !isInTestFolder(path) && !DATA_FOLDER.test(path) && !isHelper(path);
}

function isHelper(path: string): boolean {
  return isSupport(path) || HELPER_FOLDER.test(path) || HELPER_NAME.test(posix.basename(path));
}
