// A scratch machine for cplat and claude to run on. Its environment is built from nothing, so no real login, endpoint
// or setting of the host can reach them.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Path → content. */
export type Files = Record<string, string | Buffer>;
export type Env = Record<string, string | undefined>;
export type Argv = [program: string, ...args: string[]];
export type Machine = ReturnType<typeof scratchMachine>;

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const API_KEY = 'scripted-model-needs-no-real-key';

/** Homebrew and Nix keep these outside /usr/bin, where macOS has an older git and NixOS has none. */
const TOOL_DIRS = ['git', 'bash', 'awk'].flatMap(
  (tool) => process.env.PATH?.split(':').find((dir) => existsSync(join(dir, tool))) ?? [],
);

/** The argv of the cplat under test: CPLAT_BIN, or the Node build. */
export function cplatCommand(path = process.env.CPLAT_BIN ?? 'dist/cli.js'): Argv {
  const file = resolve(PROJECT, path);
  return file.endsWith('.js') ? [process.execPath, file] : [file];
}

export function writeFiles(dir: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** With no `modelUrl`, claude is pointed at a closed loopback port. */
export function scratchMachine(modelUrl = 'http://127.0.0.1:9', extraEnv: Env = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'cplat-')));
  const [home, bin] = [join(root, 'home'), join(root, 'bin')];
  writeFiles(home, { '.gitconfig': '[user]\n\tname = Operator\n\temail = operator@example.invalid\n' });
  mkdirSync(bin);
  symlinkSync(join(PROJECT, 'node_modules/.bin/claude'), join(bin, 'claude'));
  const env: Env & { PATH: string } = {
    HOME: home,
    PATH: [...new Set([bin, dirname(process.execPath), ...TOOL_DIRS, '/usr/bin', '/bin'])].join(':'),
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: API_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    ...extraEnv,
  };
  const remove = () => rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  return { root, home, bin, env, remove, [Symbol.dispose]: remove };
}
