import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PROJECT, scratchMachine } from '../../test/support/machine.ts';
import { figure, heading, table, targets } from '../report.ts';

const BUN = join(PROJECT, 'node_modules/.bin/bun');

/** On bun, as the binary is. */
export function sandbox({ rounds = 50 }: { rounds?: number }) {
  heading('What the sandbox adds to a command');
  using machine = scratchMachine();
  const args = [join(PROJECT, 'bench/stage/confined-command.ts'), `${rounds}`];
  const printed = execFileSync(BUN, args, { cwd: machine.root, env: machine.env, encoding: 'utf8' });
  const rows = Object.entries<[number, number]>(JSON.parse(printed));
  table(
    ['', 'Unconfined, ms', 'Confined, ms'],
    rows.map(([name, times]) => [name, ...times.map((ms) => figure(ms, 1))]),
  );
  targets(rows.map(([name, [without, within]]) => [`Added to ${name.toLowerCase()}`, within - without, 10, ' ms']));
}
