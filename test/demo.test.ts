import { execa } from 'execa';
import { expect, test } from 'vitest';

test("the README's demo catches a false claim and a weak test, and lands", async () => {
  const { stdout } = await execa(process.execPath, ['examples/demo/run.ts'], {
    extendEnv: false,
    env: { CPLAT_BIN: process.env.CPLAT_BIN },
  });
  expect(stdout).toMatch(
    /model is scripted[\s\S]*task:quoting.*csv-quoting.test.js[\s\S]*no test notices[\s\S]*Landed 001-csv-export on main/,
  );
  expect(stdout).toMatch(/ (\d+) of \1 mutants killed/);
});
