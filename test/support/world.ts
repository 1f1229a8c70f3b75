import { expect, onTestFinished } from 'vitest';
import { openRig } from './rig.ts';

/** A rig that closes when the test ends. */
export async function world(options) {
  const rig = await openRig(options);
  onTestFinished(rig.close);
  return rig;
}

/** Awaits a command, checks its exit code, and shows its output if that is wrong. */
export async function exits(code, running) {
  const result = await running;
  expect(result.code, result.out).toBe(code);
  return result;
}
