import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isOnPath } from '../../agent/account.ts';
import { STACKS } from '../../host/config/detect/stacks.ts';
import { activationEnv } from '../../host/config/manifests.ts';
import { ifPresent } from '../../host/files/files.ts';
import { runCommand } from '../../host/process/run.ts';
import { fromFirstOperand, simpleCommands } from '../../host/text/shell-commands.ts';
import { shellQuote } from '../../host/text/text.ts';
import type { Finding } from './checks.ts';

/** Programs that a project keeps or fetches for itself, and what each needs of the machine. */
const RUNS_ON: [RegExp, string][] = [
  [/(mvn|gradle)w$/, 'java'],
  [/vendor\/bin\//, 'php'],
  [/bin\/rails$/, 'ruby'],
];
const FINDS_MODULE = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))';

/** What a command needs and the machine lacks. Nothing of the project's is run. */
async function missingFor([program = '', ...args]: string[], root: string, dir: string): Promise<string | undefined> {
  if (program === 'env') return missingFor(fromFirstOperand(args, ['-u']), root, dir);
  if (!/^[\w./+-]+$/.test(program)) return undefined;
  const env = activationEnv(root);
  const [, host] = RUNS_ON.find(([pattern]) => pattern.test(program)) ?? [];
  if (host && !(host === 'java' && process.env.JAVA_HOME) && !(await isOnPath(host, root, env))) return host;
  if (!(await isOnPath(program, join(root, dir), env))) return program;
  // Debian ships venv without the part that gives it pip.
  const module = program === 'python3' && args[0] === '-m' && { venv: 'ensurepip', pytest: 'pytest' }[args[1] ?? ''];
  if (!module) return undefined;
  const probe = await runCommand([program, '-c', FINDS_MODULE, module], { cwd: '/', env, timeoutMs: 30_000 });
  return probe.passed ? undefined : `the Python module ${args[1]}`;
}

/** Whether the programs that a configured command names are there. `setup` is what runs before it. */
export async function checkPrograms(command: string, root: string, setup: string | undefined): Promise<Finding> {
  const before = simpleCommands(setup ?? '', '.').map(({ words }) => words.join(' '));
  let finding: Finding = { status: 'ok', detail: command };
  for (const { words, dir } of simpleCommands(command, '.')) {
    const [program = ''] = words;
    const script = resolve(root, dir, program);
    const mode = program.includes('/') ? ifPresent(() => statSync(script).mode) : undefined;
    if (mode !== undefined && (mode & 0o111) === 0) {
      const fix = `Type: chmod +x ${shellQuote(script)}`;
      return { status: 'fail', detail: `${command}: ${program} is not executable.`, fix };
    }
    const missing = await missingFor(words, root, dir);
    const earlier = [...before];
    before.push(words.join(' '));
    if (missing === undefined) continue;
    const detail = `${command}: ${missing} was not found.`;
    if (!mayBring(earlier, missing))
      return { status: 'fail', detail, fix: `Install ${missing}, or correct the command in cplat.yaml.` };
    // Every fresh checkout gets its own, so that the operator's lacks one says nothing.
    if (!/(\.venv|vendor)\/bin\//.test(missing))
      finding = { status: 'warn', detail, fix: `That is no fault if setup brings it: ${setup ?? command}` };
  }
  return finding;
}

/** Earlier commands may make a file in the project, install what they name, or fill a virtual environment. */
function mayBring(earlier: string[], missing: string): boolean {
  if (/^[^/].*\//.test(missing)) return earlier.length > 0;
  const installs = new RegExp(`^(corepack|mise|asdf) | (install|add|i) (.* )?${RegExp.escape(missing)}([@= ]|$)`);
  const isStarted = (line: string): boolean => ` ${line} `.includes(` ${missing} `);
  if (earlier.some((line) => installs.test(line))) return true;
  return (
    !isToolchain(missing) &&
    !earlier.some(isStarted) &&
    earlier.some((line) => /venv|\b(uv|poetry|pipenv|pip3?) /.test(line))
  );
}

function isToolchain(program: string): boolean {
  return (
    RUNS_ON.some(([, host]) => host === program) ||
    STACKS.some(({ programs, language }) => language !== 'python' && programs?.test(program))
  );
}
