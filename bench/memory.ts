// The supervisor's peak memory while a gate or a session prints far more than it could hold.
//
//   npm run build:binary && node bench/memory.ts [--bin dist/cplat] [--gate-mb 1000] [--session-mb 200]
//
// The real claude cuts a tool's output short, so the floods come from a wrapper that prints events ahead of it.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Argv, cplatCommand } from '../test/support/machine.ts';
import { until } from '../test/support/processes.ts';
import { openRig } from '../test/support/rig.ts';
import { RUN, shop } from '../test/support/shop.ts';

/** Linux keeps the peak itself. Elsewhere it is the largest sample. */
function residentMb(pid: number | undefined) {
  try {
    const kb = existsSync('/proc/self/status')
      ? (/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0)
      : execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`], { encoding: 'utf8' });
    return Math.round(Number(kb) / 1024);
  } catch {
    // It has ended.
    return 0;
  }
}

const [OPEN, CLOSE] = ['{"type":"assistant","message":{"content":[{"type":"text","text":"', '"}]}}'];
const words = (mb: number) => `yes 'the quick brown fox jumps over the lazy dog' | head -c ${mb}000000`;

/** Shell commands that print: as a gate, ahead of claude's own stream, or as the agent. */
type Flood = Partial<Record<'gate' | 'stream' | 'command', string>>;

function floods(gateMb: number, sessionMb: number): Record<string, Flood> {
  return {
    quiet: {},
    // Once, on the base.
    gate: { gate: `test -e ~/flooded || { touch ~/flooded; ${words(gateMb)}; }` },
    sessionInLines: { stream: `yes '${OPEN}${'word '.repeat(200)}${CLOSE}' | head -c ${sessionMb}000000; echo` },
    sessionInOneLine: { stream: `printf '${OPEN}'; ${words(sessionMb)} | tr '\\n' ' '; echo '${CLOSE}'` },
    commandAgent: { command: words(sessionMb) },
  };
}

async function peakDuring(cplat: Argv, { gate = 'true', stream, command }: Flood) {
  const config = `review: false\n${command ? 'agent:\n  command: sh agent.sh\n' : ''}`;
  const { files, honest, work } = shop({ tasks: 1, checks: false, gates: 'test: sh gate.sh', config });
  const scripts = { 'gate.sh': gate, 'agent.sh': `${command}\n${work['task:t1']}` };
  await using rig = await openRig({ files: { ...files, ...scripts }, agent: honest, cplat });
  if (stream) {
    renameSync(join(rig.bin, 'claude'), join(rig.bin, 'real-claude'));
    rig.write({ claude: `#!/bin/sh\nif [ "$1" = -p ]; then ${stream}; fi\nexec real-claude "$@"\n` }, rig.bin);
  }
  const running = rig.cplat('ship', RUN, '--yes');
  let peak = 0;
  await until(
    () => {
      peak = Math.max(peak, residentMb(running.child.pid));
      return running.child.exitCode !== null;
    },
    { patienceMs: 600_000, everyMs: 10 },
  );
  const { code, out } = await running;
  if (code !== 0) throw new Error(`the run did not land:\n${out}`);
  return peak;
}

interface Sizes {
  cplat?: Argv;
  gateMb?: number;
  sessionMb?: number;
  only?: string[];
}

/** Resolves to the peak resident megabytes of one whole run for each flood, and for a `quiet` run. */
export async function measureMemory({ cplat = cplatCommand(), gateMb = 1000, sessionMb = 200, only }: Sizes = {}) {
  const peaks: Record<string, number> = {};
  for (const [name, flood] of Object.entries(floods(gateMb, sessionMb))) {
    if (!only || only.includes(name)) peaks[name] = await peakDuring(cplat, flood);
  }
  return peaks;
}

if (import.meta.main) {
  const text = (fallback: string) => ({ type: 'string' as const, default: fallback });
  const { values } = parseArgs({
    options: { bin: text('dist/cplat'), 'gate-mb': text('1000'), 'session-mb': text('200') },
  });
  const sizes = { gateMb: Number(values['gate-mb']), sessionMb: Number(values['session-mb']) };
  console.log(JSON.stringify(await measureMemory({ cplat: cplatCommand(values.bin), ...sizes }), null, 2));
}
