import { expect, onTestFinished, TestRunner } from 'vitest';
import { openRig } from './rig.ts';
import { HAS_SANDBOX, NO_SANDBOX } from './sandbox.ts';

const skipForSandbox = () => TestRunner.getCurrentTest().context.skip(NO_SANDBOX);

/** A rig that closes when the test ends. */
export async function world(options) {
  const rig = await openRig(options);
  onTestFinished(rig.close);
  return rig;
}

/** Awaits a command, checks its exit code, and shows its output if that is wrong. */
export async function exits(code, running) {
  const result = await running;
  // Unconfined, what the operator does during a session is flagged.
  if (!HAS_SANDBOX && result.code !== code && /ran unconfined, /.test(result.out)) skipForSandbox();
  expect(result.code, result.out).toBe(code);
  return result;
}
