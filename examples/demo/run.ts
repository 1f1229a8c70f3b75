// Ships the example project's spec in a scratch repository. Only the model is scripted.
import { setTimeout as sleep } from 'node:timers/promises';
import { openRig, type Step } from '../../test/support/rig.ts';
import { HAS_SANDBOX, NO_SANDBOX } from '../../test/support/sandbox.ts';
import { projectFiles } from './files.ts';
import { script } from './script.ts';

async function agent({ unit, turn }: Step) {
  // Slow enough on a terminal for the live line to be read.
  if (process.stdout.isTTY) await sleep(350);
  return script[unit]?.[turn];
}

console.log(`This is the real cplat, the real claude CLI, real git and real tests, in a scratch repository.
The model is scripted and answers on loopback: no login is needed, and the dollars shown are not spent.
One task will claim to be done while its test still fails, and one test will be too weak to notice a fault.
${HAS_SANDBOX ? '' : `It runs unconfined, since ${NO_SANDBOX}\n`}
$ cplat ship 001 --yes
`);

await using rig = await openRig({
  files: projectFiles,
  agent,
  folder: 'pantry',
  env: { TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR },
});
const { code } = await rig.start([...rig.argv, 'ship', '001', '--yes'], { stdio: 'inherit' });
console.log('\n$ cplat review');
await rig.start([...rig.argv, 'review'], { stdio: 'inherit' });
process.exitCode = code ?? 1;
