import { randomBytes } from 'node:crypto';
import { realpathSync, statSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { ifPresent, listFolder, makePrivateDir, temporaryFolder } from '../files/files.ts';
import type { Repository } from '../git/repository.ts';
import { removeFolders } from '../git/trash.ts';
import type { Confinement, Env } from '../process/job.ts';
import { isAlive, ownId } from '../process/table.ts';
import { configFile, type GitSettings, readGitSettings } from './git-settings.ts';
import { bubblewrapCommand, shareProcesses } from './linux.ts';
import { CAN_MOUNT, Policy, type Role, type Use } from './policy.ts';
import { headRef, type Owner, PrivateGit } from './private-git.ts';
import { lendCaches, makePrivateHome, writeHomeSettings } from './private-home.ts';
import type { Boundary, Grants, Rule } from './rules.ts';
import { seatbeltCommand, sharedGitRules } from './seatbelt.ts';
import { STAND_IN, serveSigning, signingProgram, signWith } from './signing.ts';

export interface Needs extends Omit<Grants, 'env'> {
  /** `command` by default. */
  role?: Role;
  /** Nothing outside can be reached by address. On Linux, loopback still works inside. */
  privateNetwork?: boolean;
  /** Variables that a program between cplat and the command will add, to be judged like the inherited ones. */
  laterEnv?: Env;
}

/** One checkout, confined. Disposing it brings its commits to the repository. */
export interface Enclosure extends Confinement, AsyncDisposable {
  /** Where the private /tmp really is. It is at that path inside as well. */
  temporary: string;
  /** A folder that goes with this, and that confined code cannot write. */
  scratch: string;
  rules: Rule[];
  /** Brings over the commits made so far, and takes in those made outside. */
  sync(): Promise<void>;
}

/** So that people who watch the branch see a commit soon after a session makes it. */
const SYNC_EVERY_MS = 200;
const STAND_IN_NAME = '.cplat-sign';

const scratchFor = (name: string): string => join(temporaryFolder(), `cplat-${name.split('.')[1]}`);

/** Confines commands in the checkouts of one repository. Get one from `requireSandbox`, which tries it first. */
export class Sandbox {
  owner: Owner = { id: 'sandbox' };
  readonly #open = new Set<{ path: string; git: PrivateGit }>();
  #settled: { configChanged: number | undefined; value: Promise<{ policy: Policy; git: GitSettings }> } | undefined;

  constructor(
    readonly repository: Repository,
    readonly grants: Grants,
    /** bubblewrap or sandbox-exec. */
    readonly program: string,
  ) {}

  async enter(checkout: Use['checkout'], needs: Needs = {}): Promise<Enclosure> {
    const { role = 'command', privateNetwork = false } = needs;
    const { policy, git: settings } = await this.#settle();
    await this.#sync(checkout.path);
    await using stack = new AsyncDisposableStack();
    const name = `${ownId()}.${randomBytes(6).toString('hex')}`;
    const [folder, scratch] = [join(this.repository.stateDir, 'sandboxes', name), scratchFor(name)];
    const temporary = join(scratch, 'tmp');
    makePrivateDir(folder);
    makePrivateDir(temporary);
    let unsaved = false;
    stack.defer(() => removeFolders(unsaved ? [scratch] : [scratch, folder]));

    const signer = role === 'agent' ? undefined : signingProgram(settings);
    const signing = signer ? signWith(join(policy.homeInside, STAND_IN_NAME)) : [];
    const files = {
      '.gitconfig': configFile([...settings.global, ...signing]),
      ...(signer && { [STAND_IN_NAME]: STAND_IN }),
    };
    writeHomeSettings(policy, files, { logins: role === 'setup' });

    const { commonDir } = this.repository;
    const { gitDir } = checkout;
    const commits = role !== 'command' && role !== 'setup';
    const config = configFile([...settings.local, ...signing]);
    const git =
      gitDir && CAN_MOUNT
        ? await PrivateGit.create(folder, { commonDir, gitDir, config, commits }, this.owner)
        : undefined;
    if (git) {
      const entry = { path: checkout.path, git };
      // What fails now is tried again, and reported at the end.
      const timer = commits ? setInterval(() => git.sync().catch(() => {}), SYNC_EVERY_MS).unref() : undefined;
      this.#open.add(entry);
      unsaved = true;
      stack.defer(async () => {
        clearInterval(timer);
        this.#open.delete(entry);
        await git.close();
        unsaved = false;
        await this.#sync(checkout.path);
      });
    }
    const gitRules =
      git?.rules() ?? (gitDir ? sharedGitRules(commonDir, commits ? await headRef(gitDir) : undefined) : []);
    const use: Use = {
      ...needs,
      role,
      checkout: { path: realpathSync(checkout.path), gitDir },
      temporary,
      git: gitRules,
    };
    const boundary: Boundary = { rules: policy.rules(use), privateNetwork };
    const env = policy.environment(use, boundary.rules, { ...process.env, ...needs.laterEnv });

    if (signer) {
      const TMPDIR = env.TMPDIR ?? '';
      env.CPLAT_SIGNING = join(TMPDIR, STAND_IN_NAME);
      // The key stays where the operator has it, and what is to be signed lies in the private temporary folder.
      const outside = (word: string): string =>
        isAbsolute(word) && basename(word).startsWith('.git_signing')
          ? join(temporary, basename(word))
          : word.replace(policy.homeInside, () => policy.home);
      stack.use(serveSigning(join(temporary, STAND_IN_NAME), signer, outside));
    }
    const shared =
      CAN_MOUNT && role === 'session' ? stack.use(await shareProcesses(this.program, boundary, env)) : undefined;
    const kept = stack.move();
    return {
      prefix: CAN_MOUNT ? bubblewrapCommand(this.program, boundary, shared) : seatbeltCommand(boundary),
      env,
      temporary,
      scratch,
      rules: boundary.rules,
      sync: () => this.#sync(checkout.path),
      [Symbol.asyncDispose]: () => kept.disposeAsync(),
    };
  }

  /** Read once, and again when the repository's git settings change. */
  #settle(): Promise<{ policy: Policy; git: GitSettings }> {
    const { root, commonDir } = this.repository;
    const configChanged = ifPresent(() => statSync(join(commonDir, 'config')).mtimeMs);
    if (this.#settled && this.#settled.configChanged === configChanged) return this.#settled.value;
    const value = readGitSettings(root).then((git) => {
      const policy = new Policy(this.repository, makePrivateHome(commonDir), this.grants, git);
      lendCaches(policy);
      return { git, policy };
    });
    this.#settled = { configChanged, value };
    return value;
  }

  async #sync(path: string): Promise<void> {
    for (const entry of this.#open) if (entry.path === path) await entry.git.sync();
  }
}

/** Brings over what was committed or staged in the sandboxes of a cplat that died. One that cannot be is left for later. */
export async function recoverSandboxes({ stateDir }: Repository, owner?: Owner): Promise<void> {
  const parent = join(stateDir, 'sandboxes');
  for (const name of listFolder(parent)) {
    if (isAlive(name.split('.')[0] ?? '')) continue;
    const closing = PrivateGit.leftIn(join(parent, name), owner)?.close() ?? Promise.resolve();
    await closing.then(() => removeFolders([scratchFor(name), join(parent, name)])).catch(() => {});
  }
}
