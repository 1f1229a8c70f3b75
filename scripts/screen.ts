// Draws docs/screen.svg and docs/proof.svg from real terminals, captured with tmux while the demo's spec ships. Only the model is
// scripted. Run `npm run build` first.
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectFiles } from '../examples/demo/files.ts';
import { script } from '../examples/demo/script.ts';
import { openRig, type Step } from '../test/support/rig.ts';

const [COLUMNS, CELL, LINE, PAD, TITLE] = [80, 8.4, 19, 16, 30];
const COLOURS: Record<number, string> = { 31: '#ff7b72', 32: '#56d364', 33: '#e3b341', 36: '#56d4dd' };
const [TEXT, DIM] = ['#e6edf3', '#8b949e'];

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** The words of a capture, each at its own cell, so that the picture does not depend on a font's widths. */
function drawText(capture: string, top: number) {
  let style: { bold?: boolean; dim?: boolean; colour?: string } = {};
  return capture.split('\n').map((line, row) => {
    let [column, words] = [0, ''];
    for (const [index, piece] of line.split(new RegExp(`${'\x1b'}\\[([\\d;]*)m`)).entries()) {
      if (index % 2 === 1) {
        for (const code of piece.split(';').map(Number)) {
          if (code === 0) style = {};
          else if (code <= 2) style[code === 1 ? 'bold' : 'dim'] = true;
          else if (code >= 30 && code <= 39) style.colour = COLOURS[code];
        }
        continue;
      }
      const look = `fill="${style.colour ?? (style.dim ? DIM : TEXT)}"${style.bold ? ' font-weight="bold"' : ''}`;
      for (const { 0: word, index: at } of piece.matchAll(/\S+/g))
        words += `<tspan x="${(PAD + (column + at) * CELL).toFixed(1)}" ${look}>${escaped(word)}</tspan>`;
      column += piece.length;
    }
    return words && `<text y="${top + row * LINE}">${words}</text>`;
  });
}

type Window = [title: string, capture: string];

function draw(windows: Window[]) {
  const width = COLUMNS * CELL + 2 * PAD;
  let top = 0;
  const shapes = windows.flatMap(([title, capture]) => {
    const height = TITLE + capture.split('\n').length * LINE + PAD;
    const parts = [
      `<rect y="${top}" width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
      `<text x="${width / 2}" y="${top + 19}" text-anchor="middle" font-size="12" fill="${DIM}">${title}</text>`,
      ...drawText(capture, top + TITLE + 14),
    ];
    top += height + PAD;
    return parts;
  });
  const font = 'font-family="ui-monospace, Menlo, DejaVu Sans Mono, monospace" font-size="14"';
  const size = `width="${width}" height="${top - PAD}" viewBox="0 0 ${width} ${top - PAD}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} ${font}>\n<title>${escaped(windows[0]?.[0] ?? '')}</title>\n${shapes.filter(Boolean).join('\n')}\n</svg>\n`;
}

let watched = '';
async function agent({ unit, turn }: Step) {
  if (unit === 'task:quoting' && turn === 1) {
    type('watch', 'cplat status --watch');
    watched = await captureWhen('watch', /now +Write.*Ctrl-C/s);
  }
  // Token counts of a plausible size, so that the dollars have digits.
  return script[unit]?.[turn] && { ...script[unit][turn], usage: { input_tokens: 12_000, output_tokens: 1500 } };
}

await using rig = await openRig({ files: projectFiles, agent, folder: 'pantry' });
const tmux = (...args: string[]) =>
  execFileSync('tmux', ['-u', '-S', join(rig.root, 'tmux'), ...args], {
    cwd: rig.repo,
    env: rig.env,
    encoding: 'utf8',
  });
const type = (terminal: string, line: string) => tmux('send-keys', '-t', terminal, line, 'Enter');

async function captureWhen(terminal: string, pattern: RegExp) {
  for (let tries = 0; tries < 600; tries++) {
    if (pattern.test(tmux('capture-pane', '-p', '-t', terminal)))
      return tmux('capture-pane', '-pe', '-t', terminal).trimEnd();
    await sleep(200);
  }
  throw new Error(`the ${terminal} terminal never showed ${pattern}`);
}

try {
  symlinkSync(rig.argv[1] ?? rig.argv[0], join(rig.bin, 'cplat'));
  for (const terminal of ['ship', 'watch', 'prove']) {
    tmux('new-session', '-d', '-s', terminal, '-x', `${COLUMNS}`, '-y', '50', 'PS1="$ " sh');
    await captureWhen(terminal, /\$/);
  }
  type('ship', 'cplat ship 001 --yes');
  const shipped = await captureWhen('ship', /Next: /);
  const windows: Window[] = [
    ['A whole run. The model is scripted, so no dollar was spent.', shipped.replace(/\n[^\n]*\$$/, '')],
    ['cplat status --watch, in another terminal meanwhile', watched],
  ];
  writeFileSync(new URL('../docs/screen.svg', import.meta.url), draw(windows));

  // The same change, without the test that the review added.
  rig.sh(`git switch -qc csv-export main~2; git branch -qf main ${rig.firstCommit}; git reset -q --soft main
    git rm -rqf docs/specs/*/plan.md; git commit -qm 'Export as CSV'`);
  type('prove', 'cplat prove');
  const proved = await captureWhen('prove', /Mutants.*\n\$/s);
  writeFileSync(
    new URL('../docs/proof.svg', import.meta.url),
    draw([['cplat prove, on a branch with a weak test', proved.replace(/\n[^\n]*\$$/, '')]]),
  );
} finally {
  tmux('kill-server');
}
