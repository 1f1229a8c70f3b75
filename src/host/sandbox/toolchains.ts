import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { unlessItFails } from '../errors.ts';
import { selfCommand } from '../process/self.ts';

/** Where version managers and installers put programs in the home folder, and what they read to choose a version. */
const IN_HOME = [
  '.nvm .fnm .volta .nodenv .bun/install/global .pyenv .rbenv .rvm .goenv .jenv .sdkman .rustup .asdf .proto .ghcup .opam',
  '.tool-versions .config/mise .local/state/mise .local/lib .local/pipx .nix-profile .mix/archives .gradle/jdks sdk',
  '.local/share/mise .local/share/fnm .local/share/gem .local/share/pipx .local/share/uv/python .local/share/uv/tools',
  '.cache/ms-playwright .cache/puppeteer .cache/Cypress Library/Caches/ms-playwright Library/Caches/Cypress',
].flatMap((line) => line.split(' '));

/** Each names a toolchain's folder or a certificate, or a list of them. */
const NAMES_TOOLS =
  /^(?:(?:JAVA|JDK|MAVEN|M2|GRADLE|RUSTUP|VOLTA|GEM|ANDROID)_HOME|(?:GO|(?:PYENV|RBENV|DOTNET|ANDROID_SDK|FLUTTER)_)ROOT|(?:NVM|FNM|SDKMAN|ASDF|ASDF_DATA|MISE_DATA)_DIR|CONDA_PREFIX|(?:LD_LIBRARY|PKG_CONFIG|GEM|NODE|PLAYWRIGHT_BROWSERS|GIT_EXEC)_PATH|SSL_CERT_(?:FILE|DIR)|\w+_CA_(?:CERTS|BUNDLE)|GIT_SSL_CAINFO)$/;

const SYSTEM_FOLDER = /^(?:\/usr)?\/s?bin\/?$/;
const MOST_LINKS = 16;

/** A folder of programs, with the libraries beside it where the two are one installation. */
function installationOf(folder: string): string {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (packages) return packages;
  const prefix = dirname(folder);
  const has = (name: string): boolean => existsSync(join(prefix, name));
  // ~/.local also holds keyrings, and a project with a `bin` and a `lib` is somebody's work.
  const mixed = basename(prefix) === '.local' || has('.git');
  return !mixed && ['lib', 'libexec', 'pkg/tool', 'packages/flutter'].some(has) ? prefix : folder;
}

/** What a program needs in order to start: each link on the way to it, and its installation. */
function neededBy(program: string, links = 0): string[] {
  const folder = dirname(program);
  const target = links < MOST_LINKS && unlessItFails(() => resolve(folder, readlinkSync(program)));
  const installation = installationOf(folder);
  const own = installation === folder && !/\/s?bin$/.test(folder) ? program : installation;
  return target ? [own, ...neededBy(target, links + 1)] : [own];
}

function linksIn(folder: string): string[] {
  try {
    const entries = SYSTEM_FOLDER.test(folder) ? [] : readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/** The programs that the operator can run, cplat among them, wherever they are installed. Some may not exist. */
export function toolchainPaths(home: string, env: NodeJS.ProcessEnv): string[] {
  const listed = (value = ''): string[] => value.split(delimiter).filter(isAbsolute);
  // Windows' own folders, which WSL puts on PATH, are slow to read and hold no links.
  const folders = listed(env.PATH).filter((folder) => !/^\/mnt\/[a-z]\//.test(folder));
  const [runtime, script] = selfCommand();
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...Object.entries(env).flatMap(([name, value]) => (NAMES_TOOLS.test(name) ? listed(value) : [])),
    ...folders.flatMap((folder) => [folder, installationOf(folder)]),
    ...[runtime, ...folders.flatMap(linksIn)].flatMap((program) => neededBy(program)),
    ...(script
      ? [dirname(script), ...['package.json', 'node_modules'].map((name) => join(script, '../..', name))]
      : []),
  ].map((path) => resolve(path));
}
