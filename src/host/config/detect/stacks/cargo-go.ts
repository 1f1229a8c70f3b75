import { shellQuote } from '../../../text/text.ts';
import { checksWith, type Folder, inCi, inTurn, leavingNo, type Toolchain } from '../folder.ts';

export function cargo(folder: Folder): Toolchain {
  const manifest = folder.read('Cargo.toml');
  const workspace = /^\s*\[workspace[\].]/m.test(manifest);
  const locked = folder.tracks('Cargo.lock');
  const ignored = /^(\/|\*\*\/)?Cargo\.lock\s*$/m.test(folder.read('.gitignore'));
  const run = (verb: string, rest = ''): string => {
    const command = `cargo ${verb}${workspace ? ' --workspace' : ''}${locked ? ' --locked' : ''}${rest}`;
    return locked || ignored ? command : leavingNo('Cargo.lock', command);
  };
  const features = inCi(folder, /^cargo (test|nextest run) (?!.*(-p|--package) ).*--all-features/)
    ? ' --all-features'
    : '';
  const excluded =
    (workspace &&
      inCi(folder, /^cargo test .*--exclude/)
        ?.match(/ --exclude [\w-]+/g)
        ?.join('')) ||
    '';
  const lint = inTurn(checksWith(folder, /^cargo fmt .*--check/) && 'cargo fmt --all --check');
  return {
    gates: { build: run('build', excluded), lint, test: run('test', excluded + features) },
    covers: () => workspace,
  };
}

export function go(folder: Folder): Toolchain {
  const work = folder.tracks('go.work') ? folder.read('go.work') : '';
  const used = [...work.matchAll(/^\s*(?:use\s+)?(\.[^\s)]*)/gm)].map(([, dir]) => dir);
  const packages = used.map((dir) => shellQuote(`${dir}/...`)).join(' ') || './...';
  // Without -o, building a lone main package leaves its binary in the checkout.
  const gates = { build: `go build -o /dev/null ${packages}`, lint: `go vet ${packages}`, test: `go test ${packages}` };
  // A module below the root with no tests pins tools, and has no package to vet.
  const isApp = folder.dir === '.' || folder.find(/_test\.go$/).length > 0;
  return { gates: isApp ? gates : {}, covers: (dir) => used.includes(`./${dir}`) };
}
