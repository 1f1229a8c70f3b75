import { isAbsolute, join } from 'node:path';
import { configHome } from '../files/files.ts';
import { git } from '../git/run.ts';
import { holdsKey } from '../text/secrets.ts';

export type Setting = [key: string, value: string];

/** The operator's git settings with their includes resolved, and without their logins. */
export interface GitSettings {
  global: Setting[];
  local: Setting[];
}

/** Includes are resolved already. The rest hold a login, push somewhere, or need a program that runs outside. */
const LEFT_OUT =
  /^(?:include|includeif|credential|sendemail|imap|maintenance)\.|\.(?:extraheader|cookiefile|pushurl|pushinsteadof|fsmonitor)$/;
const NAMES_A_PATH =
  /^(?:core\.(?:hookspath|excludesfile|attributesfile)|commit\.template|init\.templatedir|http\.sslcainfo|blame\.ignorerevsfile)$/;
const LOGIN_IN_URL = /(?<=https?:\/\/)[^\s/@]+@/g;

/** A remote that takes a push without a login, as a folder or a local server does, must not get one either. */
const CONFINED: Setting[] = [
  ['url.cplat-does-not-push-from-the-sandbox://.pushinsteadof', ''],
  ['core.logallrefupdates', 'true'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

export async function readGitSettings(root: string): Promise<GitSettings> {
  const listing = await git(root, ['config', '--list', '--show-scope', '-z']);
  const settings: GitSettings = { global: [], local: [] };
  for (const [, scope, key = '', value = 'true'] of listing.matchAll(/([^\0]+)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)) {
    const setting: Setting = [key.replace(LOGIN_IN_URL, ''), value.replace(LOGIN_IN_URL, '')];
    const secret = /(?:token|pass|password|secret|apikey)$/.test(key) || holdsKey(setting[1]);
    if ((scope === 'global' || scope === 'local') && !secret && !LEFT_OUT.test(key)) settings[scope].push(setting);
  }
  settings.local.push(...CONFINED);
  return settings;
}

export function settingOf({ global, local }: GitSettings, key: string): string | undefined {
  return [...global, ...local].findLast(([name]) => name === key)?.[1];
}

/** The files and folders that the settings name, such as hooks that are shared between repositories. */
export function pathsInGitSettings({ global, local }: GitSettings, home: string): string[] {
  const named = [...global, ...local].filter(([key]) => NAMES_A_PATH.test(key)).map(([, path]) => path);
  const folder = join(configHome(home), 'git');
  const usual = ['ignore', 'attributes'].map((name) => join(folder, name));
  return [...named.map((path) => path.replace(/^~(?=\/)/, home)), ...usual].filter(isAbsolute);
}

export function configFile(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const entries = settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
    return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n\t${name} = ${quoted(value)}\n`;
  });
  return entries.join('');
}
