import { join } from 'node:path';
import { EXIT } from '../../host/errors.ts';
import { plural } from '../../host/text/text.ts';
import { casesOf } from '../../player/blocks/corpus.ts';
import { templateFaults } from '../../player/blocks/file-template.ts';
import { CORPUS } from '../../player/blocks/installed.ts';
import { blockPins } from '../../player/definition/plan.ts';
import { blockUses } from '../../player/definition/step.ts';
import { contractProblems, loadPolicy, stepProblems } from '../../player/policy.ts';
import { imagesOf, prepareImages } from '../../player/preflight.ts';
import { print, printJson } from '../output.ts';
import { type Options, readPlan } from './options.ts';

export async function check(file: string, options: Options): Promise<number> {
  // A plan exists only if the structure is whole, every block is bounded and none starts a full agent.
  const { plan } = readPlan(file, options);
  const { name, sha256, steps, definition } = plan;
  plan.refuseIfAny(
    blockUses(steps).flatMap(({ block, at }) => {
      const message = `${block.name} has no regression corpus. Add a case such as ${join(block.own?.dir ?? '', CORPUS, 'first.yaml')}, with "input" and "output".`;
      return casesOf(block).length > 0 ? [] : [{ at, message }];
    }),
  );
  plan.refuseIfAny(
    steps.flatMap((step, index) =>
      (step.block.id === 'file-template' ? templateFaults(step.with) : []).map((message) => ({
        at: ['steps', index, 'with', 'template'],
        message,
      })),
    ),
  );
  await prepareImages(imagesOf(steps), 'check');
  if (options.policy) {
    const policy = loadPolicy('worker', options.policy);
    plan.refuseIfAny(contractProblems(plan, policy));
    plan.refuseIfAny(
      steps.flatMap((step) => [step, ...step.tools]).flatMap((step) => stepProblems(step, plan, policy)),
    );
  }

  const blocks = blockPins(plan);
  if (options.json) printJson({ pipeline: name, sha256, blocks, scope: definition.scope });
  else {
    print(`${name} sha256:${sha256}`);
    print(`  ok  declares its inputs, outputs, scope, contract and ${plural(steps.length, 'step')}`);
    print(`  ok  every block has schemas, a scope and a corpus: ${Object.keys(blocks).join(', ')}`);
    print('  ok  no block starts a full agent');
  }
  return EXIT.done;
}
