import { parseYaml } from '../../host/config/yaml-file.ts';
import { unlessRefused } from '../../host/errors.ts';
import { type Plan, planSchema, type Task } from './schema.ts';

const REMEMBERED_CHARACTERS = 8_000_000;
const TASKS_KEY = /(?<=^|\n)tasks: *(?: #.*)?\n(?: *(?:#.*)?\n)*(?=( *)-[ \n])/;

const remembered = new Map<string, Plan | undefined>();
let rememberedCharacters = 0;

/**
 * The plan is read after every unit, and parsing 200 tasks takes longer than the rest of a unit's bookkeeping. So each
 * task of a block list is parsed on its own, once. Undefined when the pieces do not stand alone (an alias, a flow list,
 * any mistake): the caller then parses the whole, which also words the error.
 */
export function parseInPieces(typed: string, checkCount: (tasks: number) => void): Plan | undefined {
  const yaml = typed.replace(/\r\n?/g, '\n');
  const key = TASKS_KEY.exec(yaml);
  if (!key) return undefined;
  const start = key.index + key[0].length;
  const length = yaml.slice(start).search(/(?<=\n)[A-Za-z_]|$/);
  const outside = `${yaml.slice(0, key.index)}tasks: []\n${yaml.slice(start + length)}`;
  // A task could define the same anchor again, and so change what an alias after the list means.
  if (outside.includes('&') && outside.includes('*')) return undefined;
  const frame = recall(outside);
  if (!frame) return undefined;
  const pieces = yaml.slice(start, start + length).split(new RegExp(`(?<=\\n)(?=${key[1]}-[ \\n])`));
  checkCount(pieces.length);
  const tasks: Task[] = [];
  for (const piece of pieces) {
    const [task, another] = (/\n[^ \n#]/.test(piece) ? undefined : recall(`tasks:\n${piece}`))?.tasks ?? [];
    if (!task || another) return undefined;
    tasks.push(task);
  }
  return { ...frame, tasks };
}

function recall(yaml: string): Plan | undefined {
  if (remembered.has(yaml)) return remembered.get(yaml);
  if (rememberedCharacters > REMEMBERED_CHARACTERS) {
    remembered.clear();
    rememberedCharacters = 0;
  }
  const plan = unlessRefused(() => parseYaml(yaml, planSchema, { path: '' }).value);
  // A copy, since a slice of a string keeps the whole file it came from in memory.
  remembered.set(structuredClone(yaml), plan);
  rememberedCharacters += yaml.length;
  return plan;
}
