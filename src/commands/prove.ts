import { learnSecrets, pathsToCopy } from '../gates/provision.ts';
import { type Config, loadTestedConfig } from '../host/config/config.ts';
import { EXIT, Refusal } from '../host/errors.ts';
import { decode } from '../host/files/files.ts';
import type { Commit, GitObjects } from '../host/git/objects.ts';
import { defaultBranch } from '../host/git/query.ts';
import { openRepository } from '../host/git/repository.ts';
import { commonAncestor, git, resolveCommit } from '../host/git/run.ts';
import { Interrupted, interruptibly } from '../host/process/signals.ts';
import { chooseSandbox } from '../host/sandbox/trial.ts';
import { Secrets } from '../host/text/secrets.ts';
import { oneLine, shellQuote } from '../host/text/text.ts';
import { readChange } from '../proof/report/change.ts';
import { StandaloneProver } from '../proof/standalone.ts';
import type { Criterion } from '../proof/subject.ts';
import { interpret } from '../units/source/argument.ts';
import { locateSpec } from '../units/source/locate.ts';
import { readSource } from '../units/source/source.ts';
import { warn } from './output.ts';
import { type ReportOptions, showReport } from './report-output.ts';
import { Screen } from './screen.ts';

interface ProveFlags extends ReportOptions {
  base?: string;
  spec?: string;
  revises?: string[];
  allowRed?: boolean;
  sandbox?: boolean;
}

const EXIT_FOR = { proved: EXIT.done, failed: EXIT.failed, flagged: EXIT.waiting } as const;

export async function prove(ref: string | undefined, flags: ProveFlags): Promise<number> {
  const { root } = openRepository(process.cwd());
  const criteria = flags.spec === undefined ? [] : criteriaIn(flags.spec, root);
  const secrets = new Secrets();
  const screen = new Screen(process.stderr, secrets, false);

  return interruptibly(async (signal) => {
    await using prover = new StandaloneProver(root);
    const { objects } = prover;
    const baseName = flags.base ?? (await usualBase(objects));
    const [tip, head] = [await commitNamed(objects, baseName, true), await commitNamed(objects, ref ?? 'HEAD')];
    const base = await forkPoint(objects, tip, head, baseName);
    const name = ref ?? ((await git(root, ['branch', '--show-current'])) || 'HEAD');
    if (base.tree === head.tree) {
      throw new Refusal(
        `Nothing to prove: ${oneLine(name)} has no committed change that ${oneLine(baseName)} lacks.\nCommit your work on a branch, or name where it began: cplat prove --base HEAD~1`,
      );
    }
    if (ref === undefined && (await git(root, ['status', '--porcelain', '--untracked-files=no'])))
      warn('Only what is committed is proved, and this checkout has uncommitted changes.');

    const config = await settingsOf(prover, tip, baseName);
    const { manager, owner } = prover.checkouts;
    const typed = flags.sandbox === false ? false : undefined;
    manager.confine(await chooseSandbox(manager.repository, config.agent.sandbox, typed), { id: owner });
    learnSecrets(secrets, root, pathsToCopy(root, config.copy));
    const revises = (flags.revises ?? []).map((glob) => ({ glob, reason: `--revises ${shellQuote(glob)}` }));
    const onProgress = (activity: string): void => screen.live('prove', activity);
    const proof = await prover
      .prove({ base, head, config, criteria, revises, secrets, signal, onProgress, allowRed: flags.allowRed ?? false })
      .finally(() => screen.settle());
    if (proof.flags.some(({ kind }) => /^(edited|removed|weakened|skipped)-test$/.test(kind)))
      proof.notes.push('If the older tests were meant to change, say so: cplat prove --revises <their files>');
    const change = await readChange(root, proof.base, proof.head);
    await showReport(root, { title: `${name} → ${baseName}`, proof, change }, proof, flags);
    return EXIT_FOR[proof.verdict];
  }).catch((error: unknown) => {
    if (error instanceof Interrupted) return error.exitCode;
    throw error;
  });
}

function criteriaIn(spec: string, root: string): Criterion[] {
  const where = { root, cwd: process.cwd() };
  if (interpret(spec, where).kind === 'goal')
    throw new Refusal(`--spec takes a spec's file, folder or number, and not a sentence.`);
  const { path, content } = locateSpec(spec, where);
  const { format, items } = readSource(path, decode(content));
  if (format === 'spec' && items.length > 0) return items.map(({ id, title }) => ({ id, text: title }));
  throw new Refusal(`${path} has no criteria. Give each an id, such as "- AC-1: …", or leave out --spec.`);
}

async function usualBase(objects: GitObjects): Promise<string> {
  const name = (await defaultBranch(objects)) ?? (await defaultBranch(objects, 'refs/remotes/origin'));
  if (name) return name;
  throw new Refusal('Found no default branch to compare with.\nName one: cplat prove --base <branch>');
}

/** A CI checkout has the base only as a remote's branch. */
async function commitNamed(objects: GitObjects, name: string, orRemote = false): Promise<Commit> {
  const id =
    (await resolveCommit(objects.cwd, name)) ?? (orRemote && (await resolveCommit(objects.cwd, `origin/${name}`)));
  const commit = id && (await objects.commit(id));
  if (commit) return commit;
  throw new Refusal(
    `There is no branch or commit called "${oneLine(name)}".\nFetch it, or list the branches: git branch --all`,
  );
}

async function forkPoint(objects: GitObjects, tip: Commit, head: Commit, baseName: string): Promise<Commit> {
  const id = await commonAncestor(objects.cwd, tip.id, head.id);
  const commit = id && (await objects.commit(id));
  if (commit) return commit;
  throw new Refusal(
    `The change shares no history with ${oneLine(baseName)}.\nIn a shallow clone, type: git fetch --unshallow (in GitHub Actions, set fetch-depth: 0)`,
  );
}

/** From the base, so that the branch cannot choose what it is judged by. */
async function settingsOf({ checkouts }: StandaloneProver, { id, tree }: Commit, baseName: string): Promise<Config> {
  const { path } = (await checkouts.enter({ place: 'probe', tree, commit: id })).worktree;
  try {
    return loadTestedConfig(path);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const message = error.message.replaceAll(path, () => baseName);
    throw new Refusal(
      `${message}\ncplat prove reads its settings from the base, so commit them on ${oneLine(baseName)}.`,
    );
  }
}
