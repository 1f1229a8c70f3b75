import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readText } from '../files/files.ts';
import { mentionsSecret } from '../text/secrets.ts';

/** In the home folder. They name mirrors and private registries, and often hold a login for them. */
const SETTINGS = [
  '.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .config/pnpm/config.yaml .config/pnpm/auth.ini .netrc',
  '.pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml .config/pypoetry/auth.toml .condarc',
  '.cargo/config .cargo/config.toml .cargo/credentials .cargo/credentials.toml .config/go/env .bundle/config .gemrc',
  '.m2/settings.xml .m2/settings-security.xml .m2/toolchains.xml .gradle/gradle.properties .gradle/init.gradle',
  '.composer/auth.json .config/composer/auth.json .nuget/NuGet/NuGet.Config .hex/hex.config',
].flatMap((line) => line.split(' '));

/** A project's own, which take a registry's token from a variable. */
const PROJECT_SETTINGS = ['.npmrc', '.yarnrc.yml', 'bunfig.toml', 'requirements.txt', 'Pipfile', 'nuget.config'];

/** The secrets that package managers read by themselves. */
const THEIR_VARIABLES =
  /^(?:(?:P?NPM|YARN|COREPACK|BUN_CONFIG|PIP|UV|POETRY|CARGO_REGISTRIES|BUNDLE|ORG_GRADLE_PROJECT|NUGET|HEX)_|(?:NODE_AUTH_TOKEN|COMPOSER_AUTH|GOPROXY|(?:HTTPS?|ALL)_PROXY)$)/i;

/** Each moves a cache. Without it the cache is in the home folder. */
export const MOVES_A_CACHE =
  /^(?:XDG_(?:CACHE|STATE|DATA)_HOME|GO(?:PATH|BIN|CACHE|MODCACHE|TMPDIR)|CARGO_(?:HOME|TARGET_DIR)|GRADLE_USER_HOME|(?:COMPOSER|COREPACK|PNPM|MIX|HEX)_HOME|NUGET_PACKAGES|DENO_DIR|\w+_(?:CACHE|CACHE_DIR|CACHE_FOLDER|STORE_DIR))$/i;

export interface SettingsFile {
  /** From the home folder. */
  name: string;
  text: string;
  /** What may be shown of it to any command but `setup`. */
  withoutLogins: string;
}

function withoutLogins(name: string, text: string): string {
  // Each line of an .npmrc stands alone, so the registry can stay where its token goes.
  if (name === '.npmrc')
    return text.replace(/^.*\n?/gm, (line) => (/^\s*[@\w:.-]+\s*=/.test(line) && !mentionsSecret(line) ? line : ''));
  return /netrc|auth|credentials|security/.test(name) || mentionsSecret(text) ? '' : text;
}

export function packageSettings(home: string): SettingsFile[] {
  return SETTINGS.flatMap((name) => {
    const text = ifPresent(() => statSync(join(home, name)))?.isFile() ? readText(join(home, name)) : undefined;
    return text === undefined ? [] : [{ name, text, withoutLogins: withoutLogins(name, text) }];
  });
}

/** The variables that package managers' settings refer to, in the home folder or the project. */
export function variablesInSettings(settings: SettingsFile[], root: string): Set<string> {
  const texts = [...settings.map(({ text }) => text), ...PROJECT_SETTINGS.map((name) => readText(join(root, name)))];
  return new Set([...texts.join('\n').matchAll(/(?:\$\{?(?:env\.)?|%)(\w+)/g)].map(([, name = '']) => name));
}

export function isPackageManagerVariable(name: string): boolean {
  return THEIR_VARIABLES.test(name);
}
