import { PROJECT } from '../../test/support/machine.ts';
import { write } from '../../test/support/shop.ts';
import { type Project, registrySettings } from '../checks.ts';

const TEST = 'test/host/config/lua-manifest.test.ts';
const SOURCE = 'src/host/config/manifests.ts';

/** A clone of this checkout's last commit. `tests` narrows its test script to those files. */
export const cplat = (tests?: string): Project => ({
  env: registrySettings(),
  files: { 'README.md': '' },
  prepare: (rig) =>
    rig.sh(`git fetch -q --update-shallow '${PROJECT}' HEAD; git reset -q --hard FETCH_HEAD
      ${tests ? `npm pkg set scripts.test='vitest run ${tests}'` : ''}`),
  format: 'npm run format',
  wish: 'A change to a `.rockspec` file makes `setup` run again.',
  check: `npx vitest run ${TEST}`,
  redTests: write(
    TEST,
    `import { expect, test } from 'vitest';
import { isManifest } from '../../../src/host/config/manifests.ts';

test('AC-900.1 a rockspec is a manifest', () => {
  expect(isManifest('app-1.0-1.rockspec')).toBe(true);
});`,
  ),
  task: `awk '{ print } /Cargo/ && !added++ { print "    \\047*.rockspec\\047," }' ${SOURCE} > new.tmp; mv new.tmp ${SOURCE}\n`,
  changes: [SOURCE, TEST],
});
