import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { openBridge } from '../sandbox/bridge.ts';
import { type Call, GITHUB, inWorkspace, urlBelow } from './context.ts';

const BASE = 'refs/cplat/base';

interface Input {
  repo: string;
  ref?: string;
  base?: string;
  path?: string;
  url?: string;
}

export async function run({ input, token }: Call<Input>): Promise<{ commit: string; path: string; base?: string }> {
  const { repo, ref = 'HEAD', base, path = 'repo', url = GITHUB } = input;
  const cwd = inWorkspace(path);
  mkdirSync(cwd, { recursive: true });
  // Settings left there by an earlier block would run with this block's token.
  if (readdirSync(cwd).length > 0) throw new Error(`"${path}" is not empty; give another path`);

  const env = {
    ...process.env,
    ...(await openBridge()),
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_NOSYSTEM: '1',
    // Settings given this way appear neither in argv nor in .git/config.
    GIT_CONFIG_COUNT: token ? '1' : '0',
    GIT_CONFIG_KEY_0: `http.${new URL(url).origin}/.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`,
  };
  const git = (...args: string[]): Promise<string> =>
    promisify(execFile)('git', args, { cwd, env }).then(
      ({ stdout }) => stdout.trim(),
      (error: Error & { stderr?: string }) =>
        Promise.reject(new Error(`git ${args[0]}: ${error.stderr || error.message}`)),
    );
  await git('init', '--quiet', '--template=');
  // To compare two commits takes their history.
  const [depth, refs] = base ? [[], [ref, `${base}:${BASE}`]] : [['--depth=1'], [ref]];
  await git('fetch', '--quiet', ...depth, '--no-tags', '--no-auto-gc', '--', urlBelow(url, repo).href, ...refs);
  await git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
  return { commit: await git('rev-parse', 'HEAD'), path, base: base && (await git('rev-parse', `${BASE}^{commit}`)) };
}
