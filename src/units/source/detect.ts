import { readBeads } from './formats/beads.ts';
import { looksLikeOpenSpec, readChecklist } from './formats/checklist.ts';
import { looksLikeKiro, readKiro } from './formats/kiro.ts';
import { readRalphPrd } from './formats/ralph-prd.ts';
import { readSpec, statesCriteria } from './formats/spec.ts';
import { hasTasksWithoutBoxes, readSpecKit } from './formats/spec-kit.ts';
import { readTaskHeadings, readTIdHeadings } from './formats/task-headings.ts';
import { readTaskmaster } from './formats/taskmaster.ts';
import { JsonFile } from './json.ts';
import { type List, unreadable } from './list.ts';
import { type Outline, readOutline } from './outline.ts';
import { boxesAreTheWork } from './prose.ts';

const OWN_SPEC = /^docs\/specs\/.+\/spec\.md$/i;
const TOOLS_LIST = /(?:^|\/)(?:tasks\.md$|plans\/)/i;
const LOOKS_LIKE_JSON = /^\s*(?:\{\s*["}]|\[\s*\{\s*")/;

/** Picks the format from the content. The path only settles what the content leaves open. */
export function readList(path: string, text: string, tag?: string): List {
  const beads = readBeads(path, text);
  if (beads) return beads;
  if (/\.json$/i.test(path) ? !/^\s*[#-]/.test(text) : LOOKS_LIKE_JSON.test(text)) return readJsonList(path, text, tag);
  const outline = readOutline(path, text);
  const list = readMarkdown(outline) ?? { format: 'spec', title: outline.title, entries: [] };
  return { ...list, leftOut: [...(list.leftOut ?? []), ...outline.leftOut] };
}

function readMarkdown(outline: Outline): List | undefined {
  const { path, title = '' } = outline;
  if (OWN_SPEC.test(path) || /^Feature Specification\b/i.test(title)) return readSpec(outline);
  const list = readMarkdownList(outline);
  // Where a tool keeps its list, criteria are quoted from the spec beside it.
  const quotesCriteria = TOOLS_LIST.test(path) && list !== undefined && list.format !== 'checklist';
  return statesCriteria(outline) && !quotesCriteria ? readSpec(outline) : list;
}

function readMarkdownList(outline: Outline): List | undefined {
  // `1.1` above `1.1.1` is an item to OpenSpec and a group to Kiro, so a file in its tool's folder is read as that tool would.
  if (/(?:^|\/)openspec\/(?:.+\/)?tasks\.md$/i.test(outline.path)) return readChecklist(outline, 'openspec');
  const inKiro = /(?:^|\/)\.kiro\/.+\/tasks\.md$/i.test(outline.path);
  const [specKit, plan] = [readSpecKit(outline), readTaskHeadings(outline)];
  // The steps below task headings may be numbered, or name a T-id, and are still only steps.
  const steps = plan?.steps ?? 0;
  if (specKit && specKit.entries.length * 2 >= steps) return specKit;
  const isKiro = inKiro || (steps * 2 <= outline.checkboxes.length && looksLikeKiro(outline));
  const kiro = isKiro && (inKiro || boxesAreTheWork(outline, { numbered: true })) ? readKiro(outline) : undefined;
  const list = kiro ?? plan ?? readTIdHeadings(outline);
  if (list || (TOOLS_LIST.test(outline.path) && hasTasksWithoutBoxes(outline))) return list;
  const numbered = looksLikeOpenSpec(outline);
  return boxesAreTheWork(outline, { numbered })
    ? readChecklist(outline, numbered ? 'openspec' : 'checklist')
    : undefined;
}

function readJsonList(path: string, text: string, tag: string | undefined): List {
  const file = new JsonFile(path, text);
  const list = readRalphPrd(file) ?? readTaskmaster(file, tag);
  if (list) return list;
  const expected = 'a `tasks` list (Task Master) nor `userStories` (Ralph)';
  throw unreadable(path, 1, `this JSON has neither ${expected}. Name such a file, or a Markdown spec or checklist.`);
}
