import { posix } from 'node:path';
import { fromFirstOperand, optionValues, simpleCommands } from '../../text/shell-commands.ts';
import { shellQuote } from '../../text/text.ts';
import type { Folder } from './folder.ts';
import { scriptsCalled, withValues } from './recipes.ts';

/** A command that a shell text runs, itself or through a script, a make target or the like. */
export interface Step {
  /** From its program on: `uv run python -m mypy src` is `mypy src`. */
  line: string;
  /** The same, as it would be typed. */
  typed: string;
  dir: string;
}

/** Programs that only start another. */
const WRAPPER =
  /^((uv|poetry|pipenv|pdm|rye|pixi) run|(bundle|pnpm|npm|composer) exec|(python[\d.]*|\$\S+)( -[WX] \S+| -[a-z])* -[A-Z]*m|coverage run|uvx|[nb]u?[pn]x|xvfb-run|sudo|env|time|exec|cross-env|php|(ba)?sh)(?= )/;
const WRAPPER_OPTIONS = '--group --only-group --extra --with --python -p --package --source --rcfile -d'.split(' ');
const CHANGES_FOLDER = ['-C', '--directory', '--dir', '--cwd', '--prefix', '--working-dir'];
const MOST_STEPS = 5000;

function unwrapped([first = '', ...args]: string[]): string[] {
  const program = first.replace(/^(\$\{\w+\}(?=\w)|.*(\.bin|(venv|vendor|usr|\$\S*)\/(.*\/)?bin)\/)/, '');
  const words = [program, ...args];
  const wrapper = WRAPPER.exec(words.join(' '))?.[0];
  const rest = wrapper ? fromFirstOperand(words.slice(wrapper.split(' ').length), WRAPPER_OPTIONS) : [];
  return rest.length > 0 ? unwrapped(rest) : words;
}

const lineOf = (words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./*-]+$/.test(word) ? word : shellQuote(word))).join(' ');

/** Every command that `script` reaches when it is run in `dir`. */
export function stepsOf(script: string, dir: string, open: (dir: string) => Folder): Step[] {
  const steps: Step[] = [];
  const scripts = new Map([[`${dir}\0${script}`, { script, dir }]]);
  for (const next of scripts.values()) {
    const assigned = next.script.matchAll(/^\s*(?:export )?(\w+)=(?:"([^"$`]+)"|([\w./-]+))\s*$/gm);
    const values = new Map([...assigned].map(([, name = '', quoted, bare]) => [name, quoted ?? bare ?? '']));
    for (const command of simpleCommands(withValues(next.script, values), next.dir)) {
      const words = unwrapped(command.words);
      const moves = /^(g?make|npm|pnpm|yarn|bun|uv|composer)$/.test(command.words[0] ?? '');
      const [moved = '.'] = moves ? optionValues(command.words, ...CHANGES_FOLDER) : [];
      const dir = posix.join(command.dir, moved).replace(/(?<=.)\/$/, '');
      steps.push({ line: lineOf(words), typed: lineOf(command.words), dir });
      if (steps.length > MOST_STEPS || /^(\.\.|\/)|\$/.test(dir)) continue;
      for (const script of scriptsCalled(words, open(dir))) scripts.set(`${dir}\0${script}`, { script, dir });
    }
  }
  return steps;
}
