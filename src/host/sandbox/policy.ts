// What confined code may touch. This is the only place that decides it: linux.ts and seatbelt.ts put it into effect.

import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { unlessItFails } from '../errors.ts';
import { listFolder, readText, stateHome } from '../files/files.ts';
import { isWithin } from '../files/paths.ts';
import type { GitDirs } from '../git/dirs.ts';
import type { Env } from '../process/job.ts';
import { looksSecret } from '../text/secrets.ts';
import { type GitSettings, pathsInGitSettings } from './git-settings.ts';
import { cachesToLend, type LentCache } from './lent-caches.ts';
import {
  isPackageManagerVariable,
  MOVES_A_CACHE,
  packageSettings,
  type SettingsFile,
  variablesInSettings,
} from './package-managers.ts';
import type { Grants } from './rules.ts';
import { type Access, inOrder, lookUp, type Rule } from './rules.ts';
import { toolchainPaths } from './toolchains.ts';

export type Role =
  /** A gate, a check or a mutant. */
  | 'command'
  /** Also gets the package managers' settings and tokens. */
  | 'setup'
  /** One of cplat's own git commands, with the hooks that it runs. It may move the checkout's branch, as the next two may. */
  | 'git'
  /** The commands of one claude session. */
  | 'session'
  /** `agent.command`, which needs its own login, and so keeps the home folder and the environment. */
  | 'agent';

/** The parts that differ from one use to the next. */
export interface Use extends Omit<Grants, 'env'> {
  role: Role;
  checkout: { path: string; gitDir?: string };
  /** A new folder, to stand in for /tmp. */
  temporary: string;
  git: Rule[];
}

/** Whether a private folder can be put in another's place. On macOS a variable has to point to it. */
export const CAN_MOUNT = process.platform === 'linux';
const AGENT_SOCKETS = [
  'SSH_AUTH_SOCK',
  'SSH_AGENT_PID',
  'GPG_AGENT_INFO',
  'DBUS_SESSION_BUS_ADDRESS',
  'XDG_RUNTIME_DIR',
];
const OTHER_WAYS_OUT = ['GIT_CONFIG_GLOBAL', 'GIT_ASKPASS', 'SSH_ASKPASS', 'TMUX', 'XDG_CONFIG_HOME'];

/** Those that exist, without links. */
export function realPaths(paths: (string | undefined)[]): string[] {
  return paths.flatMap((path) => (path && isAbsolute(path) && unlessItFails(() => realpathSync(path))) || []);
}

const each = (access: Access, paths: string[]): Rule[] => paths.map((path) => ({ path, access }));

function checkoutsOf({ root, commonDir }: GitDirs): string[] {
  const linked = listFolder(join(commonDir, 'worktrees')).map((name) =>
    readText(join(commonDir, 'worktrees', name, 'gitdir'))?.trim(),
  );
  const dotGits = [commonDir, ...linked].filter((path) => path && basename(path) === '.git');
  return realPaths([root, ...dotGits.map((path = '') => dirname(path))]).filter((path) => !isWithin(path, stateHome()));
}

/** Database servers listen on these: straight in /tmp, or where a variable says. */
function serviceSockets(env: NodeJS.ProcessEnv): string[] {
  const inTmp = readdirSync('/tmp', { withFileTypes: true }).filter(
    (entry) => entry.isSocket() && /sock$|PGSQL/.test(entry.name) && !/agent|ssh|vscode/i.test(entry.name),
  );
  const named = Object.entries(env).flatMap(([name, value = '']) => {
    if (!/^(?:PG|POSTGRES|MYSQL|MARIADB|REDIS|MONGO|MEMCACHE|DB_|DATABASE|DOCKER_HOST)/.test(name)) return [];
    return realPaths([value.replace(/^[\w+]+:\/\/(?=\/)|\?.*/g, '')]).filter(
      (path) => name === 'PGHOST' || statSync(path).isSocket(),
    );
  });
  return [...inTmp.map(({ name }) => join('/tmp', name)), ...named].filter((path) => path !== env.SSH_AUTH_SOCK);
}

export class Policy {
  readonly home = realPaths([homedir()])[0] ?? homedir();
  readonly packageSettings: SettingsFile[] = packageSettings(this.home);
  /** Where confined code finds its private home. */
  readonly homeInside: string;
  /** With where confined code can read each. */
  readonly lent: (LentCache & { view: string })[];
  /** Java and ssh go by the account's home folder, whatever HOME says. */
  readonly #homes = realPaths([this.home, unlessItFails(() => userInfo().homedir)]).filter((path) => path !== '/');
  readonly #temporaries = realPaths(['/tmp', '/var/tmp', tmpdir()]);
  readonly #checkouts: string[];
  readonly #tokenNames: Set<string>;
  /** All but the private folders, for every role but `agent`. */
  readonly #usual: Rule[];

  constructor(
    readonly repository: GitDirs,
    readonly privateHome: string,
    readonly grants: Grants,
    git: GitSettings,
  ) {
    const { env } = process;
    this.homeInside = CAN_MOUNT && this.#homes.includes(this.home) ? this.home : privateHome;
    this.lent = cachesToLend(repository.root, this.home, env).map((cache) => ({
      ...cache,
      view: CAN_MOUNT ? join(this.homeInside, '.cplat-lent', cache.name) : cache.source,
    }));
    this.#checkouts = checkoutsOf(repository);
    this.#tokenNames = variablesInSettings(this.packageSettings, repository.root);
    const ofLogins = [
      env.XDG_CONFIG_HOME,
      env.CLAUDE_CONFIG_DIR,
      env.GNUPGHOME,
      env.SSH_AUTH_SOCK,
      env.XDG_RUNTIME_DIR,
    ];
    const closed = [...this.#homes, ...this.#temporaries];
    const isClosed = (path: string): boolean => closed.some((folder) => isWithin(path, folder));
    const hidden = [
      ...realPaths([...ofLogins, '/run/user', '/run/secrets']).filter((path) => !isClosed(path)),
      ...realPaths([stateHome(), repository.commonDir]),
      // A home folder can be a repository too.
      ...this.#checkouts.filter((path) => !closed.includes(path)),
    ];
    this.#usual = inOrder(each('none', [...closed, ...hidden]));
    const wanted = [...toolchainPaths(this.home, env), ...pathsInGitSettings(git, this.home), ...serviceSockets(env)];
    for (const path of [...new Set(wanted)].sort((a, b) => a.length - b.length))
      this.#usual = this.#showing(this.#usual, path);
  }

  /** What is shown of the real home folder. */
  shownInHome(): string[] {
    return this.#usual
      .filter(({ path, access }) => access === 'read' && isWithin(path, this.home))
      .map(({ path }) => path);
  }

  rules(use: Use): Rule[] {
    const { role, checkout, git } = use;
    const grant = (key: 'read' | 'write'): string[] => [...(this.grants[key] ?? []), ...(use[key] ?? [])];
    const namedByVariables = (this.grants.env ?? []).map((name) => process.env[name]);
    const writable = realPaths(grant('write'));
    const gitDir = checkout.gitDir;
    const pointers =
      gitDir &&
      listFolder(gitDir).filter((name) => /^(?:cplat-.*(?<!\.tmp)|commondir|gitdir|config\.worktree)$/.test(name));
    const usual = role === 'agent' ? this.#forAgent() : this.#forOthers(use);
    return inOrder([
      ...usual.filter(
        ({ path, access }) =>
          access !== 'read' || role === 'agent' || !writable.some((folder) => isWithin(path, folder)),
      ),
      ...each('read', realPaths([...grant('read'), ...namedByVariables])),
      ...each('write', [checkout.path]),
      ...git,
      ...(gitDir ? [...each('read', [join(checkout.path, '.git')]), ...each('write', [gitDir])] : []),
      ...each(
        'read',
        (pointers || []).map((name) => join(gitDir ?? '', name)),
      ),
      ...each('write', writable),
    ]);
  }

  /** On top of the inherited environment, to which `inherited` may add. Undefined removes a variable. */
  environment(use: Use, rules: Rule[], inherited: Env = process.env): Env {
    if (use.role === 'agent') return {};
    const granted = new Set(this.grants.env);
    const env: Env = {};
    for (const [name, value = ''] of Object.entries(inherited)) {
      const forPackages = this.#tokenNames.has(name) || isPackageManagerVariable(name);
      if (granted.has(name) || (use.role === 'setup' && forPackages && looksSecret(name, value))) continue;
      const unwritable = MOVES_A_CACHE.test(name) && isAbsolute(value) && lookUp(rules, value).access !== 'write';
      // Yarn and git refuse to run when their settings name a variable that is not there.
      if (looksSecret(name, value))
        env[name] = this.#tokenNames.has(name) || name.startsWith('GIT_CONFIG_') ? '' : undefined;
      else if (unwritable || AGENT_SOCKETS.includes(name) || OTHER_WAYS_OUT.includes(name)) env[name] = undefined;
    }
    // pnpm cannot link files from one mount to another, and would therefore put its store in the checkout.
    const usesPnpm = existsSync(join(use.checkout.path, 'pnpm-lock.yaml'));
    for (const name of ['pnpm_config_store_dir', ...(usesPnpm ? ['npm_config_store_dir'] : [])])
      if (!granted.has(name)) env[name] = join(this.homeInside, '.pnpm-store');
    const TMPDIR = CAN_MOUNT ? '/tmp' : use.temporary;
    // As root, tar would fail to give files to owners whom the sandbox does not know.
    return {
      ...env,
      HOME: this.homeInside,
      TMPDIR,
      ...(process.getuid?.() === 0 && { TAR_OPTIONS: '--no-same-owner' }),
    };
  }

  #forOthers({ role, temporary }: Use): Rule[] {
    const inPlaceOf = (paths: string[], from: string): Rule[] =>
      CAN_MOUNT ? paths.map((path) => ({ path, from, access: 'write' })) : [];
    const settings = role === 'setup' ? this.packageSettings.map(({ name }) => join(this.home, name)) : [];
    return [
      ...this.#usual,
      ...inPlaceOf(this.#temporaries, temporary),
      ...inPlaceOf(this.#homes, this.privateHome),
      ...each('write', CAN_MOUNT && this.homeInside === this.home ? [temporary] : [temporary, this.privateHome]),
      ...each('read', settings),
      ...this.lent.map(({ source, view }): Rule => ({ path: view, from: source, access: 'read' })),
    ];
  }

  #forAgent(): Rule[] {
    const gitSettings = realPaths(['.gitconfig', '.config/git'].map((name) => join(this.home, name)));
    return [
      ...each('write', [...this.#homes, ...this.#temporaries]),
      ...each('none', realPaths([stateHome()])),
      ...each('read', [
        ...this.#checkouts.filter((path) => path !== this.home),
        this.repository.commonDir,
        ...gitSettings,
      ]),
    ];
  }

  /** A path is shown only if it is out of sight, and never when that would uncover something that a rule hides. */
  #showing(rules: Rule[], path: string): Rule[] {
    const [target] = existsSync(path) ? realPaths([path]) : [];
    if (!target || rules.some((rule) => rule.access === 'none' && isWithin(rule.path, target))) return rules;
    const named = path.replace(homedir(), () => this.home);
    const wanted: Rule[] = [{ path: target, access: 'read' }];
    if (CAN_MOUNT && named !== target) wanted.push({ path: named, from: target, access: 'read' });
    return inOrder([...rules, ...wanted.filter((rule) => lookUp(rules, rule.path).access === 'none')]);
  }
}
