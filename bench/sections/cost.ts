// What a feature costs, priced as the cache prices it. One scripted agent works for every tool: it reads, in one turn,
// whatever it needs and its request lacks, and it writes the same code and tests.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Argv, Env } from '../../test/support/machine.ts';
import { bash, type ModelRequest, type Reply, textIn } from '../../test/support/model.ts';
import { commit, write } from '../../test/support/shop.ts';
import { figure, heading, table, targets } from '../report.ts';
import { type Arena, openArena } from '../stage/arena.ts';
import { FEATURE, FEATURE_DIR, feature } from '../stage/feature.ts';
import { Bill } from '../stage/price.ts';
import { CPLAT, LEAN_ENV, LEAN_FLAGS } from '../stage/tools.ts';

type Feature = ReturnType<typeof feature>;
/** The files that it must know first, and the command. */
type Step = [needs: string[], command: string];

const SPEC = `${FEATURE_DIR}/spec.md`;
const HABIT = 'with tests. Run the tests, and commit';

function peerSteps(
  { background }: Feature,
  { n, title, files, writeCode, writeTest }: Feature['tasks'][number],
  tick = false,
): Step[] {
  const ticking = tick ? `sed -i 's/\\[ \\] t${n} /[x] t${n} /' TODO.md; ` : '';
  return [
    [[SPEC, ...background, ...files], `${writeCode}${writeTest}npm test 2>&1 | tail -n 12`],
    [[], ticking + commit(title)],
  ];
}

function shipSteps({ tasks, background, plan }: Feature, prompt: string): Step[] {
  const unit = /--unit (.+)/.exec(prompt)?.[1];
  const task = tasks.find(({ n }) => unit === `task:t${n}`);
  const sources = tasks.flatMap(({ files }) => files);
  const step = (needs: string[], work: string, subject: string): Step[] => [
    [[SPEC, ...needs], `${work}cplat done "${subject}"`],
  ];
  if (task) return step([...background, ...task.files, task.test], task.writeCode, task.title);
  if (unit === 'plan')
    return step([...background, ...sources], write(`${FEATURE_DIR}/plan.md`, plan), 'Plan the surcharges');
  if (unit === 'red-tests')
    return step([...background, ...sources], tasks.map(({ writeTest }) => writeTest).join(''), 'Test the surcharges');
  const review =
    'Each criterion has its function, and tests on both sides of its limit. Nothing needed mending.\n\n**Result:** pass';
  return step(
    [...sources, ...tasks.map(({ test }) => test)],
    write(`${FEATURE_DIR}/verification.md`, review),
    'Review the surcharges',
  );
}

interface Contestant {
  label: string;
  start: Argv;
  env?: Env;
  steps(work: Feature, prompt: string): Step[];
}

function peers(suffix: string, flags: string[], env?: Env): Contestant[] {
  const claude = `claude --dangerously-skip-permissions ${flags.join(' ')} -p`;
  const loop = `while task=$(grep -m1 '^- \\[ \\]' TODO.md); do ${claude} "Do this task of ${SPEC}, ${HABIT}, ticking it in TODO.md: $task" && npm test || exit 1; done`;
  return [
    {
      ...{
        label: `one plain session${suffix}`,
        env,
        start: ['bash', '-c', `${claude} "Build ${SPEC}, ${HABIT} after each part."`],
      },
      steps: (work) => work.tasks.flatMap((task) => peerSteps(work, task)),
    },
    {
      ...{ label: `shell loop${suffix}`, env, start: ['bash', '-c', loop] },
      steps: (work, prompt) =>
        work.tasks.filter(({ n }) => prompt.includes(`[ ] t${n} `)).flatMap((task) => peerSteps(work, task, true)),
    },
  ];
}

const CONTESTANTS: Contestant[] = [
  { label: 'cplat, whole ship', start: [...CPLAT.binary, 'ship', FEATURE, '--yes'], steps: shipSteps },
  ...peers('', []),
  ...peers(', tuned', LEAN_FLAGS, LEAN_ENV),
];

/** Whether each line of the file, as it is now, has been before the agent: shown, read, or written by itself. */
function knows(seen: string, path: string) {
  return (
    existsSync(path) &&
    readFileSync(path, 'utf8')
      .split('\n')
      .every((line) => seen.includes(line) || seen.includes(JSON.stringify(line).slice(1, -1)))
  );
}

async function play(arena: Arena, { label, start, env, steps }: Contestant, work: Feature) {
  arena.reset({
    ...work.files,
    'cplat.yaml': 'gates: { test: npm test }\n',
    'TODO.md': work.tasks.map(({ n, title }) => `- [ ] t${n} ${title}\n`).join(''),
  });
  const bill = new Bill();
  const sessions = new Map<string, Step[]>();
  let requests = 0;

  function next({ body, sessionId }: ModelRequest): string | undefined {
    const left = sessions.getOrInsertComputed(sessionId, () => steps(work, textIn(body.messages)));
    const [needs = [], command] = left[0] ?? [];
    const seen = `${textIn(body.system)}\n${textIn(body.messages)}\n${JSON.stringify(body.messages)}`;
    const cwd = /orking directory: (.+)/.exec(seen)?.[1] ?? arena.repo;
    if (!seen.includes('handling.test.js')) return 'git ls-files lib test docs';
    const unread = [...new Set(needs)].filter((path) => !knows(seen, join(cwd, path)));
    if (unread.length > 0 && requests < 500) return `cat ${unread.join(' ')}`;
    left.shift();
    return command;
  }

  arena.script = (request): Reply => {
    requests++;
    bill.request(request.body);
    const command = next(request);
    const text = 'That is done and committed, and the tests pass.';
    bill.reply(command ?? text);
    return command ? bash(command) : { text };
  };
  const { code, out } = await arena.start(start, env);
  const passed = Number(/ pass (\d+)/.exec(arena.sh('npm test'))?.[1]);
  if (code !== 0 || passed < 2 * work.tasks.length)
    throw new Error(`${label} did not do the work (exit ${code}):\n${out}`);
  return { label, bill, requests, sessions: sessions.size };
}

export async function cost({ tasks, peers: withPeers = true }: { tasks?: number; peers?: boolean }) {
  for (const count of tasks ? [tasks] : [3, 20]) {
    heading(`The cost of a feature of ${count} tasks`);
    const arena = await openArena({ files: 0 });
    const results = [];
    for (const contestant of CONTESTANTS.slice(0, withPeers ? undefined : 1))
      results.push(await play(arena, contestant, feature(count)));
    arena.close();
    const [ours = NaN, plain = NaN, loop = NaN] = results.map(({ bill }) => bill.total);
    console.log('In the price of one uncached input token.\n');
    table(
      ['', 'Sessions', 'Requests', 'Cache reads', 'Cache writes', 'Output', 'Total', 'cplat, to it'],
      results.map(({ label, sessions, requests, bill: { parts, total } }) => [
        ...[label, sessions, requests, parts.read, parts.write, parts.output, total],
        `${figure(ours / total, 2)}×`,
      ]),
    );
    targets([
      ['To one plain session', ours / plain, 0.8, '×'],
      ['To the shell loop', count >= 20 ? ours / loop : NaN, 0.5, '×'],
    ]);
  }
}
