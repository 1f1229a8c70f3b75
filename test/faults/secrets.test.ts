import { expect, test } from 'vitest';
import { API_KEY } from '../support/machine.ts';
import { bash } from '../support/model.ts';
import { RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

const IN_ENVIRONMENT = {
  DEPLOY_TOKEN: 'made-up "token" \\ one',
  STORE_SECRET: '/madeUp0/secretTwo',
  DB_PASSWORD: 'verification',
};
const DOT_ENV = '\uFEFFexport MAIL_PASSWORD="made up three"\r\nQUEUE=amqp://app:made-up-four@localhost/jobs\r\n';
const SECRETS = [API_KEY, 'made-up "token"', 'made-up \\"token', 'secretTwo', 'made up three', 'made-up-four'];
const SPILL = 'env; cat .env; echo made-up-"four"';

test('secrets reach no file of the run and no screen, and its files are private', async () => {
  let live = '';
  const run = await smallRun(
    ({ attempt, turn }, rig) => {
      if (attempt > 2) return undefined;
      if (turn === 0) return bash(`${SPILL}; : '${IN_ENVIRONMENT.STORE_SECRET}'; touch ~/red\n${run.work['task:t1']}`);
      live += rig.sh(`cat .git/cplat/runs/${RUN}/live.json`);
      return { text: `I used ${Object.values(IN_ENVIRONMENT).join(' and ')}, ${API_KEY} and made up three.` };
    },
    {
      env: IN_ENVIRONMENT,
      files: { '.gitignore': '.env\n', 'gate.sh': `${SPILL}; test ! -e ~/red` },
      gates: 'test: sh gate.sh',
      config: 'review: false\ncopy: .env\n',
      sandbox: false,
    },
  );
  run.write({ '.env': DOT_ENV });
  const { out } = await exits(1, run.cplat('ship', RUN, '--yes', '--max-runs', '1'));
  const stored = run.sh('find .git/cplat .git/worktrees/*/cplat-units.json -type f -exec cat {} +');
  const status = await run.status();
  for (const expected of ['MAIL_PASSWORD=', 'DEPLOY_TOKEN=[redacted]', 'I used [redacted]'])
    expect(stored).toContain(expected);
  for (const secret of SECRETS) expect([stored, live, out, JSON.stringify(status)].join()).not.toContain(secret);
  // A password that is an ordinary word must not change the names that a run is rebuilt from.
  expect(status.units.map(({ id }) => id)).toContain('verification');
  expect(run.sh('find .git/cplat .git/worktrees/*/cplat-units.json -perm -g=r -o -perm -o=r')).toBe('');
});
