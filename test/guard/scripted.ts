import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { RUN } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const DISPATCH = `cat > "$HOME/prompt"
unit=$(sed -n '1s/.*--unit //p' "$HOME/prompt")
echo "$unit" >> "$HOME/units"
attempt=$(grep -cx "$unit" "$HOME/units")
cp "$HOME/prompt" "$HOME/prompt $unit $attempt"
for script in "$HOME/work/$unit $attempt" "$HOME/work/$unit"; do
  if [ -f "$script" ]; then exec sh -e "$script"; fi
done`;

/** A session cannot reach the operator's checkout, so the test does for it what `onBase` asks. */
function actAsOperator(w) {
  const script = join(w.home, 'operator');
  if (!existsSync(script)) return;
  w.sh(`. '${script}'; git add -A; git commit -q -m "Work on the base"`);
  rmSync(script);
}

/**
 * A world whose agent is a shell script, at a tenth of the cost of claude. `work` has a script for a unit, or under
 * `<unit> <n>` for its nth session.
 */
export async function scripted({ files, work }, odd = {}, more = {}, env = {}) {
  const all = { ...files, ...more };
  all['cplat.yaml'] += 'agent:\n  command: sh "$HOME/dispatch"\n';
  const w = await world({ files: all, env });
  const operator = setInterval(() => actAsOperator(w), 20);
  onTestFinished(() => clearInterval(operator));
  const scripts = Object.entries({ ...work, ...odd }).map(([unit, script]) => [`work/${unit}`, script]);
  w.write({ dispatch: DISPATCH, units: '', ...Object.fromEntries(scripts) }, w.home);
  return {
    ...w,
    units: () => w.sh('cat units', w.home).split('\n').filter(Boolean),
    prompt: (unit, attempt = 1) => w.sh(`cat "prompt ${unit} ${attempt}"`, w.home),
  };
}

export const ship = (w, ...args) => w.cplat('ship', RUN, '--yes', ...args);

/** Ships with --yes, which must land with no flag. */
export async function lands(w, ...args) {
  const result = await exits(0, ship(w, ...args));
  expect(w.landed()).toBe(true);
  return result;
}

/** Without the names of the tests that fail as they were. */
export const flagsIn = (out) =>
  [...out.matchAll(/^Flagged: (.*?)(?: \(as they were, .*)?$/gm)].map(([, message]) => message);

/** Ships with --yes, which must wait with these flags and no other. */
export async function flagged(w, messages, ...args) {
  const { out } = await exits(3, ship(w, ...args));
  expect(w.landed()).toBe(false);
  const flags = flagsIn(out);
  const expected = messages.map((message) => (message instanceof RegExp ? expect.stringMatching(message) : message));
  expect(flags, out).toEqual(expect.arrayContaining(expected));
  expect(flags, out).toHaveLength(messages.length);
  return out;
}

/** A portable `sed -i`. */
export const edit = (path, expression) => `sed '${expression}' ${path} > edit.tmp; mv edit.tmp ${path}\n`;
export const append = (path, text) => `cat >> ${path} <<'END'\n${text}\nEND\n`;
/** The operator commits this on the base, while the session waits. */
export const onBase = (script) =>
  `cat > ~/asked <<'ASKED'\n${script}ASKED\nmv ~/asked ~/operator; while [ -e ~/operator ]; do sleep 0.02; done\n`;
