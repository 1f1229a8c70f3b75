// Stands between a supervisor and claude, and logs the spans in which the supervisor waits for claude. The time from a
// hook's call to its answer is left out: there claude waits for the supervisor.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [log = '', program = '', ...args] = process.argv.slice(2);
const now = () => performance.timeOrigin + performance.now();
const spans: [number, number][] = [];
let since: number | undefined = performance.timeOrigin;

function closeSpan() {
  if (since !== undefined) spans.push([since, now()]);
  since = undefined;
}

const claude = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
createInterface(claude.stdout).on('line', (line) => {
  if (line.includes('"subtype":"hook_callback"')) closeSpan();
});
createInterface(process.stdin).on('line', (line) => {
  if (line.includes('"type":"control_response"')) since ??= now();
});
process.stdin.pipe(claude.stdin).on('error', () => {});
claude.stdout.pipe(process.stdout);
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => claude.kill(signal));
claude.on('close', (code) => {
  closeSpan();
  const kind = args.includes('-p') || args.includes('--print') ? 'session' : 'query';
  appendFileSync(log, `${JSON.stringify({ kind, spans })}\n`);
  process.stdout.write('', () => process.exit(code ?? 1));
});
