// Compiles dist/cplat, which needs no Node. Extra arguments go to bun: --target=bun-darwin-arm64, --outfile=….
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const constants = {
  CPLAT_VERSION: version,
  // bun would write in the folders of the machine that builds, and a library would look there for code to load.
  __dirname: '/$bunfs/root',
  __filename: '/$bunfs/root/cplat',
};

execFileSync(
  'node_modules/.bin/bun',
  [
    ...['build', 'src/cli.ts', '--compile', '--bytecode', '--minify', '--format=esm', '--splitting'],
    // Without these the binary would load .env and run bunfig.toml preloads from whatever folder it starts in.
    ...['--no-compile-autoload-dotenv', '--no-compile-autoload-bunfig'],
    ...Object.entries(constants).map(([name, value]) => `--define=${name}=${JSON.stringify(value)}`),
    ...['--loader=.md:text', '--outfile=dist/cplat'],
    // A supervisor mostly waits. Compiling only code that is really hot saves it about 15 MB.
    '--compile-jit-policy=3000',
    ...process.argv.slice(2),
  ],
  { stdio: 'inherit' },
);
