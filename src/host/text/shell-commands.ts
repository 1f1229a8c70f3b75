import { posix } from 'node:path';
import { forEachChild, parse, type SyntaxNode } from 'unbash';

interface SimpleCommand {
  /** The program and its arguments, unquoted, without the assignments and keywords before them. */
  words: string[];
  /** Where it runs, from the repository's root. */
  dir: string;
}

/** A word as the program gets it. What a `$(…)` prints is not known, and stands as a variable. */
function textOf(node: SyntaxNode): string {
  if (node.type === 'CommandExpansion') return '$OUTPUT';
  if ((node.type === 'Word' || node.type === 'DoubleQuoted') && node.parts) return node.parts.map(textOf).join('');
  if ('value' in node && typeof node.value === 'string') return node.value;
  return 'text' in node ? node.text : '';
}

/** The commands in a shell text, as far as they can be told without running it. */
export function simpleCommands(script: string, startDir: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let dir = startDir;
  const visit = (node: SyntaxNode): void => {
    const outer = dir;
    forEachChild(node, visit);
    if (node.type === 'Subshell' || node.type === 'CommandExpansion') dir = outer;
    if (node.type !== 'Command' || !node.name) return;
    const words = [node.name, ...node.args].map(textOf);
    const [program, target = '$HOME'] = words;
    if (program !== 'cd' && program !== 'pushd') commands.push({ words, dir });
    else if (!target.includes('$')) dir = posix.join(dir, target);
  };
  visit(parse(script));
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
