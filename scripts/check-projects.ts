// Ships a small change in projects of several kinds, with their real toolchains and no cplat.yaml. Only the model is
// scripted. A case fails if the run needs a person or a second session, or lands a file that is not part of the change.
import { deepEqual, equal, ok } from 'node:assert/strict';
import { proofSchema } from '../src/proof/proof.ts';
import { bash, textIn } from '../test/support/model.ts';
import { type Agent, openRig } from '../test/support/rig.ts';
import { commit, write } from '../test/support/shop.ts';
import { type Project, runCases, succeeds } from './checks.ts';
import { cargo } from './projects/cargo.ts';
import { cmake } from './projects/cmake.ts';
import { cplat } from './projects/cplat.ts';
import { elixir } from './projects/elixir.ts';
import { maven } from './projects/java.ts';
import { pnpm, typescript } from './projects/node.ts';
import { phpunit } from './projects/php.ts';
import { python, pythonInstalled, pythonRequirements } from './projects/python.ts';
import { minitest, rspec } from './projects/ruby.ts';

const DIR = 'docs/specs/900-change';

function workOn({ check, redTests, task, format = '' }: Project): Record<string, string> {
  const finish = (subject: string) => `${format}\n${commit(subject)}`;
  const plan = (done: boolean) =>
    write(
      `${DIR}/plan.md`,
      `---\ntasks:\n  - id: change\n    title: Make the change\n    covers: [AC-900.1]\n    check: ${check}\n    done: ${done}\n---`,
    );
  return {
    plan: plan(false) + finish('Plan the change'),
    'red-tests': redTests + finish('Test the change'),
    'task:change': task + plan(true) + finish('Make the change'),
    verification: write(`${DIR}/verification.md`, '**Result:** pass') + finish('Review the change'),
  };
}

async function ship(project: Project) {
  const work = workOn(project);
  const agent: Agent = ({ unit, attempt, turn }) => (attempt === 1 && turn === 0 ? bash(work[unit] ?? '') : undefined);
  await using rig = await openRig({ files: project.files, env: project.env, agent });
  try {
    if (project.programs) rig.env.PATH = `${project.programs}:${rig.env.PATH}`;
    project.prepare?.(rig);
    const base = rig.sh('git add -A; git commit -q --allow-empty -m Prepare; git rev-parse HEAD');
    rig.write({ [`${DIR}/spec.md`]: `# A small change\n* AC-900.1: ${project.wish}\n` });

    const { out } = await succeeds(rig.cplat('ship', '900', '--yes'));
    deepEqual(rig.units(), Object.keys(work), out);
    deepEqual(rig.sh(`git diff --name-only ${base} main -- ':!${DIR}'`).split('\n'), project.changes);
    equal(rig.sh('git status --porcelain'), '');
    const { setup, gates } = rig.ledger('run.ready').map(({ rules }) => rules)[0] as {
      setup?: string;
      gates: Record<string, string>;
    };
    const { evidence, criteria, mutants } = proofSchema.parse(JSON.parse(rig.sh('cat .git/cplat/runs/*/proof.json')));
    equal(evidence, project.evidence ?? 'tests');
    ok(
      criteria.every(({ proved }) => proved),
      out,
    );
    const killed = mutants.filter(({ status }) => status === 'killed');
    const proof = `by ${evidence}, with ${killed.length} of ${mutants.length} mutants killed`;
    return Object.entries({ setup, ...gates, proof })
      .flatMap(([name, command]) => (command ? `\n    ${name}: ${command}` : []))
      .join('');
  } catch (error) {
    const lastHeard = rig.sessions.at(-1)?.requests.at(-1)?.body.messages.slice(-2);
    if (lastHeard) console.error(`The last session:\n${textIn(lastHeard).slice(-3000)}`);
    throw error;
  }
}

const usual = {
  typescript: () => ship(typescript()),
  pnpm: () => ship(pnpm()),
  python: () => ship(python()),
  'python-requirements': () => ship(pythonRequirements()),
  'python-installed': () => ship(pythonInstalled()),
  cargo: () => ship(cargo()),
  maven: () => ship(maven()),
  rspec: () => ship(rspec()),
  minitest: () => ship(minitest()),
  phpunit: () => ship(phpunit()),
  elixir: () => ship(elixir()),
  cmake: () => ship(cmake()),

  cplat: () => ship(cplat('test/host/config test/demo.test.ts')),
};
await runCases({ ...usual, 'cplat-full': () => ship(cplat()) }, Object.keys(usual));
