import { posix } from 'node:path';

interface SimpleCommand {
  /** The program and its arguments, unquoted, without the assignments and keywords before them. */
  words: string[];
  /** Where it runs, from the repository's root. */
  dir: string;
}

const SUBSTITUTION = /\$\((?:[^()]|\([^()]*\))*\)/.source;
const WORD = String.raw`(?:${SUBSTITUTION}|'[^']*'|"(?:${SUBSTITUTION}|[^"\\$]|\$(?!\()|\\.)*"|\\.|[^\s;&|()<>'"\\\x60])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|\d*[<>]+&?[ \t]*${WORD}|[;&|()\n\x60]|${WORD}`, 'gs');
const NOT_THE_PROGRAM = /^(\w+=|(if|then|else|elif|do|while|until|!|\{|\})$)/;

function unquoted(word: string): string {
  return word.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs, '$1$2$3');
}

/** The commands in a shell text, as far as they can be told without running it. */
export function simpleCommands(script: string, startDir: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const outerDirs: string[] = [];
  let [words, dir]: [string[], string] = [[], startDir];
  for (const token of `${script.replace(/\\\r?\n/g, ' ')}\n`.match(TOKEN) ?? []) {
    if (/^(#|\d*[<>])/.test(token)) continue;
    if (!/^[;&|()\n`]$/.test(token)) {
      for (const [inner] of token.matchAll(new RegExp(SUBSTITUTION, 'g'))) {
        commands.push(...simpleCommands(inner.slice(2, -1), dir));
      }
      const word = unquoted(token.replace(new RegExp(SUBSTITUTION, 'g'), '$$OUTPUT'));
      if (words.length > 0 || !NOT_THE_PROGRAM.test(word)) words.push(word);
      continue;
    }
    const [program, target = '$HOME'] = words;
    if (program === 'cd' || program === 'pushd') dir = target.includes('$') ? dir : posix.join(dir, target);
    else if (program) commands.push({ words, dir });
    words = [];
    if (token === '(') outerDirs.push(dir);
    if (token === ')') dir = outerDirs.pop() ?? dir;
  }
  return commands;
}

/** The values given to any of these options, as `--name value` or `--name=value`. */
export function optionValues(args: string[], ...names: string[]): string[] {
  return args.flatMap((arg, index) => {
    if (names.includes(arg)) return args[index + 1] ?? [];
    return names.some((name) => arg.startsWith(`${name}=`)) ? arg.slice(arg.indexOf('=') + 1) : [];
  });
}

/** The arguments from the first that is neither an option nor the value of one in `valued`. */
export function fromFirstOperand(args: string[], valued: string[] = []): string[] {
  const first = args.findIndex((arg, index) => !/^(-|\w+=)/.test(arg) && !valued.includes(args[index - 1] ?? ''));
  return first < 0 ? [] : args.slice(first);
}
