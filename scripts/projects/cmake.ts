import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

const till = (gross: string) =>
  `int tax(int cents) {\n  return cents / 5;\n}\n${gross && `\nint gross(int cents) {\n  return ${gross};\n}`}`;
const test = (name: string, comment: string, expected: number) =>
  `#include <assert.h>\n\nint ${name}(int);\n\n// ${comment}\nint main() {\n  assert(${name}(100) == ${expected});\n}`;
const added = (name: string) =>
  `add_executable(${name}_test ${name}_test.cc)\ntarget_link_libraries(${name}_test till)\nadd_test(NAME ${name} COMMAND ${name}_test)\n`;

/** With no .gitignore, and a `make test` that is only a demo. */
export const cmake = (): Project => ({
  env: {},
  files: {
    Makefile: 'test:\n\techo A demo\n',
    'CMakeLists.txt':
      'cmake_minimum_required(VERSION 3.20)\nproject(till CXX)\nadd_library(till src/till.cc)\nenable_testing()\nadd_subdirectory(tests)\n',
    'src/till.cc': till(''),
    'tests/CMakeLists.txt': added('tax'),
    'tests/tax_test.cc': test('tax', 'A fifth', 20),
  },
  evidence: 'exit-code',
  wish: '`gross` adds the tax.',
  check: 'ctest --test-dir build --no-tests=error -R gross',
  redTests:
    write('src/till.cc', till('0')) +
    write('tests/CMakeLists.txt', added('tax') + added('gross')) +
    write('tests/gross_test.cc', test('gross', 'AC-900.1', 120)),
  task: write('src/till.cc', till('cents + tax(cents)')),
  changes: ['src/till.cc', 'tests/CMakeLists.txt', 'tests/gross_test.cc'],
});
