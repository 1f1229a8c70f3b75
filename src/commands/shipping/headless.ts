import type { Command } from 'commander';
import { EXIT, Refusal } from '../../host/errors.ts';
import type { RunCommand } from '../../ledger/run-events.ts';
import { readRequest } from '../../supervisor/start/request.ts';
import { warn } from '../output.ts';
import { openStore } from '../store.ts';
import type { RunFlags } from './flags.ts';
import { runSpec } from './ship.ts';

const SIGNALLED = 128;

/** `ship`, or the one-string form: `/component:ship 007 --yes`. */
function readInvocation(text: string, commander: Command): { command: RunCommand; specs: string[] } {
  const [, command, spec = '', options = ''] =
    /^\/?(?:component:)?(ship|build)(?:\s+(.*?))??(?:\s+(--.*))?$/s.exec(text.trim()) ?? [];
  const { unknown, operands } = commander.parseOptions(options.split(/\s+/).filter(Boolean));
  if (!command || unknown.length > 0) {
    throw new Refusal(
      `headless cannot read "${unknown[0] ?? text}".\nType: cplat headless ship <spec>..., or cplat headless build <spec>...`,
    );
  }
  const specs = /^[\d\s]+$/.test(spec) ? spec.split(/\s+/) : [spec.replace(/^(["'])(.*)\1$/s, '$2')];
  return { command: command as RunCommand, specs: [...specs, ...operands].filter(Boolean) };
}

export async function headless(invocation: string, more: string[], _: RunFlags, commander: Command): Promise<number> {
  const { command, specs: first } = readInvocation(invocation, commander);
  const specs = [...first, ...more];
  const flags: RunFlags = { ...commander.opts(), headless: true };
  if (specs.length === 0) throw new Refusal(`Name a spec: cplat headless ${command} <spec>...`);
  if (specs.length === 1) return runSpec(command, specs[0] as string, flags);

  // A typo in the last name should show now, and not in the morning.
  const store = openStore();
  const runs: { spec: string; id: string }[] = [];
  for (const spec of specs) runs.push({ spec, id: (await readRequest(store, spec, process.cwd())).spec.id });

  const codes = new Set<number>();
  let earlierRuns = 0;
  for (const { spec, id } of runs) {
    const before = store.ledger.end();
    const code = await runSpec(command, spec, { ...flags, earlierRuns }).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      warn(`cplat: ${spec}: ${error.message}`);
      return EXIT.refused;
    });
    if (code > SIGNALLED) return code;
    codes.add(code);
    const [recorded] = store.ledger.read({ run: id }, before);
    if (recorded) earlierRuns += store.load(id)?.sessionsThisCall ?? 0;
  }
  if (codes.size === 1) return [...codes][0] as number;
  return codes.has(EXIT.failed) || codes.has(EXIT.refused) ? EXIT.failed : EXIT.waiting;
}
