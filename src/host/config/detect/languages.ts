/** Where a language keeps its tests. Lists are separated by spaces. */
export interface Language {
  extensions: string;
  /** Files of test cases. A glob with a capital in it minds letter case: `Latest.php` is no test. */
  cases?: string;
  /** Folders that hold nothing but tests and what they need, besides `test` and `tests`. */
  folders?: string;
  support?: string;
  /** Its runners find cases by a file's name alone, so any other file in a test folder is a helper. */
  byName?: true;
}

const JS = '{js,jsx,ts,tsx,mjs,cjs,mts,cts}';
const C = '{c,cc,cpp,cxx}';
const APP = '{,packages/*/,apps/*/}';
const JVM_TESTS = '**/src/{test,*Test,it}';

export const LANGUAGES = {
  js: {
    extensions: 'js jsx ts tsx mjs cjs mts cts',
    cases: `**/*{.,_,-}test.${JS} **/*.{spec,test-d,e2e,e2e-spec,cy}.${JS} **/test.${JS} test-*.${JS}`,
    folders: `**/{__test__,__tests__} ${APP}{spec,e2e,cypress}`,
    support: `**/{*.fixture,*.fixtures,setup{,-,_}{test,tests,jest,vitest},{jest,vitest,test}{,.,-,_}setup}.${JS}`,
  },
  python: { extensions: 'py', cases: '**/{test_*,*_test,tests,test}.py', support: '**/conftest.py', byName: true },
  go: { extensions: 'go', cases: '**/*_test.go', byName: true },
  rust: { extensions: 'rs', cases: '**/{tests,test,*_tests,*_test}.rs' },
  jvm: {
    extensions: 'java kt scala groovy clj',
    cases: `${JVM_TESTS}/**/*{Test,Tests,IT,Spec,Suite}.{java,kt,scala,groovy}`,
    folders: `${JVM_TESTS} **/src/testFixtures`,
  },
  ruby: {
    extensions: 'rb feature',
    cases: '**/*_{spec,test}.rb **/test/**/{test,spec}_!(helper).rb **/features/**/*.feature',
    support: '**/spec/**/*.rb **/features/{step_definitions,support}/**',
    byName: true,
  },
  php: { extensions: 'php', cases: '**/{tests,Tests,test}/**/*{Test,Cest}.php **/*.phpt' },
  dotnet: {
    extensions: 'cs fs vb',
    cases: '**/{*Tests,*.Test,*.Specs,test,tests}/**/*{Test,Tests,Specs,Facts}.{cs,fs,vb}',
    folders: '**/*.{Test,Tests,*Tests,Specs} **/{Unit,Integration,Functional}Tests',
  },
  elixir: { extensions: 'ex exs', cases: '**/*_test.exs', byName: true },
  c: { extensions: 'c cc cpp cxx', cases: `**/{test_*,*{_,-,.}{test,tests,unittest}}.${C}` },
  swift: { extensions: 'swift' },
  dart: { extensions: 'dart', cases: '**/*_test.dart', byName: true },
  shell: { extensions: 'sh bats', cases: '**/*.bats' },
  zig: { extensions: 'zig' },
  haskell: { extensions: 'hs' },
  erlang: { extensions: 'erl' },
  ocaml: { extensions: 'ml' },
  perl: { extensions: 'pm t', cases: 't/**/*.t' },
  julia: { extensions: 'jl' },
  r: { extensions: 'r' },
  crystal: { extensions: 'cr' },
  gleam: { extensions: 'gleam' },
  nim: { extensions: 'nim' },
  lua: { extensions: 'lua' },
} satisfies Record<string, Language>;

/** The items of these lists, in one. */
export function itemsOf(...lists: (string | undefined)[]): string[] {
  return lists.flatMap((list) => list?.split(' ') ?? []);
}
