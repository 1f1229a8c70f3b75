import { checksWith, type Folder, inTurn, type Toolchain } from '../folder.ts';

export function elixir(folder: Folder): Toolchain {
  const manifest = folder.read('mix.exs');
  const umbrella = manifest.includes('apps_path:');
  const needs = folder.tracks('mix.lock') || /^[^#\n]*\{:\w+, *("|git)/m.test(manifest);
  const lint = inTurn(
    checksWith(folder, /^mix format .*--check-formatted/) && 'mix format --check-formatted',
    checksWith(folder, /^mix credo/) && 'mix credo',
  );
  return {
    setup: needs
      ? 'mix local.hex --if-missing --force && mix local.rebar --if-missing --force && mix deps.get'
      : undefined,
    gates: { build: 'MIX_ENV=test mix compile', lint, test: 'mix test' },
    covers: () => umbrella,
  };
}

export function dart(folder: Folder): Toolchain {
  const tool = /^\s+sdk: *flutter/m.test(folder.read('pubspec.yaml')) ? 'flutter' : 'dart';
  const lint = inTurn(checksWith(folder, /^(dart|flutter) analyze/) && `${tool} analyze`);
  const hasTests = folder.find(/^test\/.*_test\.dart$/).length > 0;
  return { setup: `${tool} pub get`, gates: hasTests ? { lint, test: `${tool} test` } : {} };
}
