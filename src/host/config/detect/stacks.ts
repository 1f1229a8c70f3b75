import { type Folder, inCi, type Toolchain } from './folder.ts';
import type { LANGUAGES } from './languages.ts';
import { cmake, meson } from './stacks/c.ts';
import { cargo, go } from './stacks/cargo-go.ts';
import { deno } from './stacks/deno.ts';
import { dotnet } from './stacks/dotnet.ts';
import { dart, elixir } from './stacks/elixir-dart.ts';
import { gradle, maven } from './stacks/jvm.ts';
import { node } from './stacks/node.ts';
import { php } from './stacks/php.ts';
import { python } from './stacks/python.ts';
import { ruby } from './stacks/ruby.ts';

/** All that cplat knows of one way to build and test. Lists of globs are separated by spaces. */
export interface Stack {
  name: string;
  /** Of several stacks for one language in one folder, one is used: the one that CI runs, or else the first. */
  language: keyof typeof LANGUAGES;
  /** Files that mark the folder of an app. */
  marks: string;
  /** Further files after whose change `setup` runs again. */
  manifests?: string;
  /** Its projects may have no mark, so the root is read when no folder has one. */
  unmarked?: true;
  /** A command of this stack, and one that runs its tests. */
  programs?: RegExp;
  runsTests?: RegExp;
  /** Absent for a stack that cplat knows of, and has no commands for. */
  read?: (folder: Folder) => Toolchain | undefined;
}

/** For a tool whose one command builds and tests the whole project. */
function always(test: string): Pick<Stack, 'programs' | 'runsTests' | 'read'> {
  const program = test.split(' ')[0];
  return {
    programs: new RegExp(`^${program}\\b`),
    runsTests: new RegExp(`^${program}\\b.*test`),
    read: () => ({ gates: { test }, covers: () => true }),
  };
}

/** For a tool whose test command only the project's CI can tell. The options that CI fills in are left out. */
function asCi(runsTests: RegExp): Pick<Stack, 'programs' | 'runsTests' | 'read'> {
  const read = (folder: Folder): Toolchain => ({
    gates: { test: inCi(folder, runsTests)?.replace(/ '[^']*\$[^']*'/g, '') },
    covers: () => true,
  });
  return { programs: runsTests, runsTests, read };
}

export const STACKS: Stack[] = [
  {
    name: 'Node.js',
    language: 'js',
    marks: 'package.json pnpm-workspace.yaml',
    manifests:
      '{package-lock,npm-shrinkwrap}.json pnpm-lock.yaml yarn.lock bun.lock{,b} .npmrc .yarnrc{,.yml} patches/*.patch',
    programs: /^(npm|pnpm|yarn|bun|node|turbo|nx|jest|vitest|mocha)\b/,
    runsTests: /^(jest|vitest|mocha|ava|node --test|(npm|pnpm|yarn|bun)( run)? test)( |$)/,
    read: node,
  },
  {
    name: 'Deno',
    language: 'js',
    marks: 'deno.json{,c}',
    manifests: 'deno.lock',
    programs: /^deno\b/,
    runsTests: /^deno test/,
    read: deno,
  },
  {
    name: 'Cargo',
    language: 'rust',
    marks: 'Cargo.toml',
    manifests: 'Cargo.lock',
    programs: /^cargo\b/,
    runsTests: /^cargo( \+\S+)? (test|nextest)/,
    read: cargo,
  },
  {
    name: 'Go',
    language: 'go',
    marks: 'go.{mod,work}',
    manifests: 'go.sum',
    programs: /^(go|gotestsum|ginkgo|richgo)\b/,
    runsTests: /^(go test|gotestsum|ginkgo)/,
    read: go,
  },
  {
    name: 'Python',
    language: 'python',
    marks: 'pyproject.toml setup.{py,cfg} {tox,pytest}.ini {tox,hatch}.toml Pipfile manage.py requirements.txt',
    manifests: '{uv,poetry,pdm,Pipfile}.lock .python-version *requirements*.txt requirements/*.txt',
    unmarked: true,
    programs: /^(python[\d.]*|py\.?test|unittest|[tn]ox|hatch)\b/,
    runsTests: /^(py\.?test|unittest)\b/,
    read: python,
  },
  {
    name: 'Maven',
    language: 'jvm',
    marks: 'pom.xml',
    programs: /^(\S*\/)?mvnw?\b/,
    runsTests: /^(\S*\/)?mvnw? .*\b(test|verify)\b/,
    read: maven,
  },
  {
    name: 'Gradle',
    language: 'jvm',
    marks: '{build,settings}.gradle{,.kts}',
    programs: /^(\S*\/)?gradlew?\b/,
    runsTests: /^(\S*\/)?gradlew? .*\b(test|check)\b/,
    read: gradle,
  },
  {
    name: 'Ruby',
    language: 'ruby',
    marks: 'Gemfile *.gemspec Rakefile .rspec',
    manifests: 'Gemfile.lock',
    unmarked: true,
    programs: /^(bin\/)?(ruby|bundle|rake|rspec|rails)\b/,
    runsTests: /^(bin\/)?(rspec|(rake|rails) (test|spec))\b/,
    read: ruby,
  },
  {
    name: 'PHP',
    language: 'php',
    marks: 'composer.json phpunit.{xml,xml.dist,dist.xml}',
    manifests: 'composer.lock',
    programs: /^(composer|phpunit|pest|artisan)\b/,
    runsTests: /^(phpunit|pest|artisan test)\b/,
    read: php,
  },
  {
    name: '.NET',
    language: 'dotnet',
    marks: '*.sln{,x}',
    manifests: '*.{cs,fs,vb}proj Directory.{Build,Packages}.props packages.lock.json global.json',
    unmarked: true,
    programs: /^dotnet\b/,
    runsTests: /^dotnet test/,
    read: dotnet,
  },
  {
    name: 'Elixir',
    language: 'elixir',
    marks: 'mix.exs',
    manifests: 'mix.lock',
    programs: /^mix\b/,
    runsTests: /^mix test\b/,
    read: elixir,
  },
  {
    name: 'CMake',
    language: 'c',
    marks: 'CMakeLists.txt',
    programs: /^c(make|test)\b/,
    runsTests: /^ctest/,
    read: cmake,
  },
  { name: 'Meson', language: 'c', marks: 'meson.build', programs: /^meson\b/, runsTests: /^meson test/, read: meson },
  {
    name: 'Dart',
    language: 'dart',
    marks: 'pubspec.yaml',
    programs: /^(dart|flutter)\b/,
    runsTests: /^(dart|flutter) test/,
    read: dart,
  },
  { name: 'sbt', language: 'jvm', marks: 'build.sbt', ...always('sbt test') },
  { name: 'Leiningen', language: 'jvm', marks: 'project.clj', ...always('lein test') },
  { name: 'Swift', language: 'swift', marks: 'Package.swift', ...always('swift test') },
  { name: 'Zig', language: 'zig', marks: 'build.zig', ...always('zig build test') },
  { name: 'Gleam', language: 'gleam', marks: 'gleam.toml', ...always('gleam test') },
  { name: 'Cabal', language: 'haskell', marks: '*.cabal cabal.project', ...always('cabal test all') },
  { name: 'Stack', language: 'haskell', marks: 'stack.yaml', ...always('stack test') },
  { name: 'Clojure', language: 'jvm', marks: 'deps.edn', ...asCi(/^(clojure|clj) .*:test\b/) },
  { name: 'Ant', language: 'jvm', marks: 'build.xml', ...asCi(/^ant .*\btest\b/) },

  { name: 'Erlang', language: 'erlang', marks: 'rebar.config', ...asCi(/^\S*rebar3 .*\b(eunit|ct)\b/) },
  { name: 'OCaml', language: 'ocaml', marks: 'dune-project', ...asCi(/^(opam exec -- )?dune .*test\b/) },
  { name: 'Perl', language: 'perl', marks: '{Makefile,Build}.PL cpanfile', ...asCi(/^prove\b/) },
  { name: 'Crystal', language: 'crystal', marks: 'shard.yml', ...asCi(/^crystal spec/) },
  { name: 'Nim', language: 'nim', marks: '*.nimble', ...asCi(/^nimble .*test\b/) },
  { name: 'Lua', language: 'lua', marks: '*.rockspec', ...asCi(/^busted\b/) },
  { name: 'Julia', language: 'julia', marks: 'Project.toml' },
  { name: 'R', language: 'r', marks: 'DESCRIPTION' },
  { name: 'Autotools', language: 'c', marks: 'configure.ac' },
  { name: 'Bazel', language: 'c', marks: 'MODULE.bazel WORKSPACE{,.bazel}', runsTests: /^bazel(isk)? test/ },
  { name: 'Xcode', language: 'swift', marks: 'Podfile project.pbxproj', runsTests: /^xcodebuild .*\btest/ },
];
