import { type Folder, hidden, inCi, type Toolchain } from '../folder.ts';

const TESTS_OPTION =
  /^\s*(?:cmake_dependent_)?option\s*\(\s*((?:(?:\w+_)?(?:BUILD|ENABLE|WITH)_|[A-Z\d]+_)?(?:UNIT_?)?TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\b|\))/gim;

function buildFolder(folder: Folder): { dir: string; setup: string } {
  const dir = folder.tracks('build') ? '.build' : 'build';
  return { dir, setup: `mkdir -p ${dir} && ${hidden(dir)}` };
}

export function cmake(folder: Folder): Toolchain {
  const top = folder.read('CMakeLists.txt');
  const all = folder.find(/(CMakeLists\.txt|\.cmake)$/).map(folder.read);
  const hasTests = [top, ...all].some((text) => /^\s*(enable_testing|add_test|include\s*\(\s*CTest)\b/im.test(text));
  // Without tests and code of its own, it is one more way to build the stack beside it.
  const isOwn = folder.find(/\.(c|cc|cpp|cxx)$/).length > 0 || inCi(folder, /^ctest/);
  if (!hasTests || !isOwn || !/^\s*project\s*\(/im.test(top)) return { gates: {}, covers: () => true };
  const { dir, setup } = buildFolder(folder);
  const options = [...top.matchAll(TESTS_OPTION)].map(([, name]) => ` -D${name}=ON`).join('');
  const build = `cmake -S . -B ${dir}${options} && cmake --build ${dir} --parallel 4`;
  return {
    setup,
    gates: { build, test: `ctest --test-dir ${dir} --output-on-failure --no-tests=error` },
    covers: () => true,
  };
}

export function meson(folder: Folder): Toolchain {
  const hasTests = folder.find(/meson\.build$/).some((file) => /^\s*test\s*\(/m.test(folder.read(file)));
  const { dir } = buildFolder(folder);
  const gates = { build: `meson compile -C ${dir}`, test: `meson test -C ${dir} --print-errorlogs` };
  return hasTests ? { setup: `meson setup ${dir}`, gates, covers: () => true } : { gates: {}, covers: () => true };
}
