// Prints how long a command that does nothing takes, unconfined and confined. The sandbox section runs it.
import { execSync } from 'node:child_process';
import { WorktreeManager } from '../../src/host/git/worktree-manager.ts';
import { runCommand } from '../../src/host/process/run.ts';
import { requireSandbox } from '../../src/host/sandbox/trial.ts';
import { median } from '../report.ts';

execSync('git init -q repo; cd repo; touch a; git add a; git commit -qm Start');
const manager = new WorktreeManager('repo');
const plain = await manager.create('plain');
const sandbox = await requireSandbox(manager.repository);
manager.confine(sandbox, { id: 'bench' });
const confined = await manager.create('confined');

async function addedBy(without: () => Promise<{ passed: boolean }>, within: typeof without) {
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < Number(process.argv[2]); round++) {
    for (const [index, run] of [without, within].entries()) {
      const began = performance.now();
      if (!(await run()).passed) throw new Error('the command failed');
      times[index]?.push(performance.now() - began);
    }
  }
  return times.map(median);
}

const gate = await addedBy(
  () => plain.runStep('test', 'true'),
  () => confined.runStep('test', 'true'),
);
await using confinement = await sandbox.enter(confined, { role: 'session' });
const options = { cwd: confined.path, childless: true };
const session = await addedBy(
  () => runCommand('true', options),
  () => runCommand('true', { ...options, confinement }),
);
console.log(JSON.stringify({ 'A gate': gate, "A session's command": session }));
