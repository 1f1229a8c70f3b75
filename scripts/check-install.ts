// Installs cplat in each way that docs/install.md gives, outside the checkout. Each copy must then ship a spec, with the
// real claude CLI and a scripted model, and play a pipeline. CPLAT_BIN names a binary to check in place of a new build.
import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join, matchesGlob, relative, resolve } from 'node:path';
import { execaSync } from 'execa';
import { type Machine, PROJECT, scratchMachine, writeFiles } from '../test/support/machine.ts';
import { bash } from '../test/support/model.ts';
import { type Agent, openRig } from '../test/support/rig.ts';
import { commit, PLAN, SPEC_DIR, tick, write } from '../test/support/shop.ts';
import { registrySettings, runCases, succeeds } from './checks.ts';
import { NOTICES } from './notices.ts';

const { version } = JSON.parse(readFileSync(join(PROJECT, 'package.json'), 'utf8'));
const FOR_USERS = [
  '{package.json,README.md,CHANGELOG.md,LICENSE}',
  `dist/{*.js,*.wasm,${NOTICES},types/**/*.d.ts}`,
  'schema/*.json',
  'docs/**/*.{md,svg}',
  'examples/{player.yaml,blocks/**,pipelines/**}',
];

// The project needs only a shell, so that it can be shipped where there is no Node.
const files = {
  'cplat.yaml': 'gates:\n  test: sh test/all.sh\nreview: false\n',
  'test/all.sh': 'for file in test/*.test.sh; do [ ! -f "$file" ] || sh "$file" || exit 1; done\n',
  [`${SPEC_DIR}/spec.md`]: '# Fees\n\n- AC-012.1: fee.sh adds 1 to a price.\n',
  'shout.yaml': readFileSync(join(PROJECT, 'examples/pipelines/shout.yaml')),
  // If either of these were loaded, no run could start.
  '.env': 'CPLAT_CONTEXT=worker\n',
  'bunfig.toml': 'preload = ["./preload.js"]\n',
  'preload.js': 'process.exit(99);\n',
};
const plan = `---
tasks:
  - id: fee
    title: Add a fee
    covers: [AC-012.1]
    check: sh test/fee.test.sh
    done: false
---`;
const work: Record<string, string> = {
  plan: write(PLAN, plan) + commit('Plan the fee'),
  'red-tests': write('test/fee.test.sh', '# AC-012.1\n[ "$(sh fee.sh 100)" = 101 ]') + commit('Test the fee'),
  'task:fee': write('fee.sh', 'echo $(($1 + 1))') + tick('fee') + commit('Add a fee'),
};

/** Fills `bin` with every program on the scratch PATH except the JavaScript runtimes. */
function linkAllButNode({ bin, env }: Machine) {
  for (const dir of env.PATH.split(':').filter(existsSync)) {
    const present = new Set([...readdirSync(bin), 'node', 'nodejs', 'npm', 'npx', 'bun']);
    for (const name of readdirSync(dir)) if (!present.has(name)) symlinkSync(join(dir, name), join(bin, name));
  }
  env.PATH = bin;
}

async function shipAndPlay(program: string, { withoutNode = false } = {}) {
  const agent: Agent = ({ unit, turn }) => (turn === 0 ? bash(work[unit] ?? '') : undefined);
  await using rig = await openRig({ files, agent, cplat: ['cplat'] });
  symlinkSync(program, join(rig.bin, 'cplat'));
  if (withoutNode) linkAllButNode(rig);
  equal(rig.sh('command -v node || true') === '', withoutNode);
  equal(rig.sh('cplat --version'), version);

  await succeeds(rig.cplat('ship', '012', '--yes'));
  deepEqual(rig.units(), Object.keys(work));
  equal(rig.sh('sh fee.sh 100'), '101');

  const sandbox = process.platform === 'linux' ? [] : ['--no-sandbox'];
  const played = await succeeds(rig.cplat('pipeline', 'run', 'shout.yaml', '--input=name=you', '--json', ...sandbox));
  deepEqual(JSON.parse(played.stdout).outputs, { greeting: 'Hello, you!' });
}

type Shell = (script: string, ...args: string[]) => string;

/** Gives `use` a scratch machine whose global packages go under its own root, and a shell on it. */
async function onNewMachine<T>(use: (root: string, sh: Shell) => Promise<T>) {
  using machine = scratchMachine(undefined, registrySettings());
  const { root, env } = machine;
  const options = { cwd: root, env: { ...env, npm_config_prefix: root }, extendEnv: false };
  return await use(root, (script, ...args) => execaSync('sh', ['-ec', script, 'sh', ...args], options).stdout);
}

function checkPackage(root: string, sh: Shell) {
  const installed = join(root, 'lib/node_modules/cplat');
  const paths = readdirSync(installed, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(installed, join(entry.parentPath, entry.name)));
  const stray = paths.filter((path) => !FOR_USERS.some((pattern) => matchesGlob(path, pattern)));
  deepEqual(stray, [], `Users do not need ${stray.join(', ')}.`);
  match(readFileSync(join(installed, 'dist', NOTICES), 'utf8'), /^markdown-it .*\n\nCopyright/m);

  const code = paths.filter((path) => matchesGlob(path, 'dist/*.js'));
  for (const path of code) {
    for (const [page] of readFileSync(join(installed, path), 'utf8').matchAll(/(?<=see )docs\/[\w-]+\.md/gi)) {
      ok(paths.includes(page), `${path} points to ${page}, which the package lacks.`);
    }
  }

  // Commands load lazily, so only loading every part shows that no dependency is missing.
  const parts = code.filter((path) => path !== 'dist/cli.js');
  writeFiles(join(root, 'lib'), {
    'parts.mjs': parts.map((path) => `import './node_modules/cplat/${path}';`).join('\n'),
    'user.mts': "import { FlatLedger, runPipeline } from 'cplat';\nconsole.log(FlatLedger.length, typeof runPipeline);",
  });
  const tsc = join(PROJECT, 'node_modules/.bin/tsc');
  match(sh('cd lib; node parts.mjs; "$1" --strict --module nodenext user.mts; node user.mjs', tsc), /function$/);
  return `${paths.length} files`;
}

await runCases({
  tarball: () =>
    onNewMachine(async (root, sh) => {
      sh('(cd "$1" && npm pack --pack-destination "$2"); npm install -g ./cplat-*.tgz', PROJECT, root);
      await shipAndPlay(join(root, 'bin/cplat'));
      return checkPackage(root, sh);
    }),

  git: () =>
    onNewMachine(async (root, sh) => {
      const source = join(root, 'source');
      const { stdout } = execaSync({ cwd: PROJECT })`git ls-files -z --cached --others --exclude-standard`;
      const paths = stdout.split('\0').filter((path) => path && existsSync(join(PROJECT, path)));
      for (const path of paths) cpSync(join(PROJECT, path), join(source, path));
      sh('cd source; git init -q -b main; git add -A; git commit -q -m Source');
      // The second install is an upgrade, for which npm moves the first aside.
      sh('npm install -g "git+file://$1"; npm install -g "git+file://$1"', source);
      await shipAndPlay(join(root, 'bin/cplat'));
      return checkPackage(root, sh);
    }),

  binary: () =>
    onNewMachine(async (root, sh) => {
      const program = join(root, 'cplat');
      if (process.env.CPLAT_BIN) cpSync(resolve(PROJECT, process.env.CPLAT_BIN), program);
      else sh('cd "$1"; node scripts/build-binary.ts --outfile="$2"', PROJECT, program);
      const bytes = readFileSync(program);
      for (const dir of ['src', 'node_modules'].map((name) => realpathSync(join(PROJECT, name)))) {
        ok(!bytes.includes(dir), `The binary holds the path ${dir}.`);
      }
      await shipAndPlay(program, { withoutNode: true });
      return undefined;
    }),
});
