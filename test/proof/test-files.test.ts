import { expect, test } from 'vitest';
import { holdsTestCases, testMatcher } from '../../src/proof/suite/test-files.ts';

const LAYOUTS = {
  cases: `src/a.test.ts src/A.spec.tsx test/total.js test/run.test.js pkg/__tests__/a.jsx test.js test/utils/a.test.js
    tests/test_a.py app/a_test.py app/tests.py pkg/a_test.go tests/api.rs crates/x/src/tests.rs tests/été.test.js
    core/src/test/java/com/x/util/CartTest.java app/src/jvmTest/kotlin/CartSpec.kt Shop.Tests/CartTests.cs
    src/Shop.UnitTests/Helpers/CartTests.cs tests/Support/CartTest.php api/spec/cart_spec.rb test/test_cart.rb
    features/pay.feature test/cart_test.exs src/cart_test.cc Tests/ShopTests/Cart.swift`,
  support: `test/helpers.js test/support/rig.ts test/fixtures/a.test.js src/__snapshots__/a.snap src/__mocks__/fs.js
    conftest.py tests/__init__.py tests/factories.py pkg/testdata/in.txt tests/common/mod.rs vitest.setup.ts
    src/testHelpers.ts src/setupTests.ts src/test-setup.js src/a.fixture.ts src/a.test.js.snapshot fixtures/a.js
    src/cart/fixtures/a.json internal/testhelper/a.go pkg/testutil.go pkg/out.golden src/test_utils.rs
    test/test_helper.rb api/spec/spec_helper.rb test/test_helper.exs Shop.Tests/Shop.Tests.csproj
    src/test/resources/rates.csv features/step_definitions/pay.rb`,
  other: `src/latest.js src/contest.py src/spec/parser.ts src/lib.rs docs/specs/007/test/a.test.js docs/testing.md
    specs/004-x/tests/plan.md spec/openapi.yaml api.spec.yaml test/README.md vitest.config.ts
    src/fixtures/league.ts shop/fixtures/seed.json src/testing/index.ts src/setup.ts
    src/main/java/ABTest.java src/latest/Cart.java src/Latest.php Shop/Contests/Cart.cs src/contest.c`,
};
const rows = Object.entries(LAYOUTS).flatMap(([kind, paths]) => paths.split(/\s+/).map((path) => [path, kind]));

test.each(rows)('%s is %s', (path, kind) => {
  expect([testMatcher(undefined)(path), holdsTestCases(path)]).toEqual([kind !== 'other', kind === 'cases']);
});

test('configured globs replace the built-in ones', () => {
  const matches = testMatcher(['qa/', '*.check.js', '!qa/tmp', 'docs/**']);
  const tests = ['qa/a.js', 'qa/.data/b', 'src/a.check.js'];
  expect([...tests, 'qa/tmp/a.js', 'test/a.test.js', 'docs/specs/1/spec.md'].filter(matches)).toEqual(tests);
});
