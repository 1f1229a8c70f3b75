import { checksWith, type Folder, inTurn, type Toolchain } from '../folder.ts';

export function deno(folder: Folder): Toolchain {
  const settings = folder.read('deno.json') + folder.read('deno.jsonc');
  // The key `test` at the top holds a mapping with no command.
  const task = /"test"\s*:\s*(?:\{[^{}]*"command"\s*:\s*)?"(.*)"/.exec(settings)?.[1];
  const hasTests = folder.find(/(^|[/._])test\.[cm]?[jt]sx?$/).length > 0;
  const lint = inTurn(
    checksWith(folder, /^deno fmt .*--check/) && 'deno fmt --check',
    checksWith(folder, /^deno lint/) && 'deno lint',
  );
  const test = task && !task.includes('--watch') ? 'deno task test' : hasTests ? 'deno test -A' : undefined;
  return {
    setup: folder.has('package.json') ? 'deno install' : undefined,
    gates: { lint, test },
    covers: () => !!test,
  };
}
