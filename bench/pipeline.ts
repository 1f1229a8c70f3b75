// runPipeline's own time, with an agent that writes one file and gates that do nothing, beside `git worktree add`.
//
//   npm run build && node bench/pipeline.ts [--runs 20] [--files 100000] [--large-runs 7]

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { scratchMachine } from '../test/support/machine.ts';
import { median } from './report.ts';

/** The built library. Its types are read from the source, so that tsc needs no build. */
const LIBRARY = '../dist/index.js';
const SMALL_FILES = 50;
const git = (cwd: string, args: string[], input?: string) => execFileSync('git', args, { cwd, input, stdio: 'pipe' });

/** One commit, a hundred files to a folder, with nothing checked out. */
function makeRepository(root: string, files: number) {
  mkdirSync(root);
  git(root, ['init', '-q', '-b', 'main']);
  const entries = Array.from({ length: files }, (_, n) => {
    const text = `export const value = ${n};\n`;
    const path = `packages/p${Math.floor(n / 1000)}/d${Math.floor(n / 100) % 10}/file${n}.js`;
    return `M 100644 inline ${path}\ndata ${text.length}\n${text}`;
  });
  const commit = 'commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 6\nStart\n';
  git(root, ['fast-import', '--quiet'], commit + entries.join(''));
}

async function timed<T>(work: () => T | Promise<T>) {
  const began = performance.now();
  return { result: await work(), ms: performance.now() - began };
}

async function measure(files: number, runs: number) {
  const { runPipeline }: typeof import('../src/index.ts') = await import(LIBRARY);
  const root = join(process.cwd(), `repo-${files}`);
  makeRepository(root, files);
  const [pipeline, plain]: [number[], number[]] = [[], []];
  let mapBytes = 0;
  const runAgent = async (cwd: string, prompt: string) => {
    mapBytes = Buffer.byteLength(prompt.slice(prompt.indexOf('\n') + 1, prompt.lastIndexOf('\n\n')));
    writeFileSync(join(cwd, 'new.js'), 'export {};\n');
    return 'done';
  };
  const spec = {
    taskName: 'bench',
    agentPrompt: 'go',
    repoRoot: root,
    buildCmd: ['true'],
    testCmd: ['true'],
    runAgent,
  };
  // Nothing is removed between runs: a file system that has just freed many inodes is slower to hand them out.
  for (let run = 0; run < runs; run++) {
    plain.push((await timed(() => git(root, ['worktree', 'add', '-q', '-b', `plain${run}`, `${root}-${run}`]))).ms);
    const { result, ms } = await timed(() => runPipeline(spec));
    if (!result.approved) throw new Error(`the pipeline failed: ${result.ledgerEntry.reason}`);
    pipeline.push(ms);
  }
  const [pipelineMs, worktreeAddMs] = [Math.round(median(pipeline)), Math.round(median(plain))];
  const ratio = Number((pipelineMs / worktreeAddMs).toFixed(2));
  return { files, runs, firstCallMs: Math.round(pipeline[0] ?? NaN), pipelineMs, worktreeAddMs, ratio, mapBytes };
}

/** Medians in milliseconds, as `{ small, large }`. `files: 0` leaves out the large repository. */
export function benchPipeline({ runs = 20, files = 100_000, largeRuns = 7 } = {}) {
  using machine = scratchMachine();
  // The library reads its process's environment, so it gets a process of its own on the scratch machine.
  const inChild = (...sizes: number[]): Awaited<ReturnType<typeof measure>> =>
    JSON.parse(
      execFileSync(process.execPath, [import.meta.filename, ...sizes.map(String)], {
        cwd: machine.root,
        env: machine.env,
        encoding: 'utf8',
      }),
    );
  return { small: inChild(SMALL_FILES, runs), ...(files > 0 && { large: inChild(files, largeRuns) }) };
}

if (import.meta.main) {
  const number = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    options: { runs: number, files: number, 'large-runs': number },
    allowPositionals: true,
  });
  const [runs, files, largeRuns] = [values.runs, values.files, values['large-runs']].map((text) =>
    text ? Number(text) : undefined,
  );
  if (positionals.length > 0)
    console.log(JSON.stringify(await measure(Number(positionals[0]), Number(positionals[1]))));
  else console.table(benchPipeline({ runs, files, largeRuns }));
}
