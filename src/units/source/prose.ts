import { idFromTitle, isStruck } from './label.ts';
import type { Entry } from './list.ts';
import type { Heading, Outline } from './outline.ts';
import { ownState, type Section, sectionsOf, withoutDoneMark } from './sections.ts';

// A plan in prose often has a few checkboxes too: what was checked beforehand, or what to check at the end. Taken for its
// task list, they would hide the work. Headings tell which is which, and where they say nothing, the amount of text does.

const STEP =
  /^[^\p{L}\p{N}]{0,8}((?:(?:phase|step|stage|part|milestone|sprint|priority|fase|etapa|paso|schritt|étape|этап|шаг|阶段|步骤|フェーズ) ?|P)(?:\d{1,3}(?:\.\d{1,3})?[a-z]?|(?<= )[A-Z]))(?![\p{L}\p{N}])/iu;
const WORK =
  /\b(?:tasks?|to[ -]?dos?|backlog|steps|phases|work items|action items|priority|fix plan|(?:execution|implementation) checklist)\b|任务|タスク/i;
const CHECKS =
  /verif|validat|accept|criteri|\bdone when|definition of done|\bcheck(?:s|ed)?\b|pre-?(?:check|flight|req|cond)|\btest(?:ing| plan)\b|\b(?:test|review|release|merge|final|closing|quality) checklist|\bQA\b|\bgates?\b|sign-?off|open questions|assumptions/i;
const NAMED_AS_LIST = /(?:^|\/)@?(?:tasks|todos?|backlog|fix_plan|checklist)\.\w+$/i;
const TASK_TAG = /^\s*<task[\s>]/m;
const LONG_INTRODUCTION = 400;

type Role = 'work' | 'check' | 'unknown';

const sizeOf = (blocks: { text: string }[]): number => blocks.reduce((sum, { text }) => sum + text.length, 0);
const isStep = ({ level, text }: Heading): boolean => level > 1 && STEP.test(text);

function roleOf({ trail, checkboxes: [first], prose }: Section): Role {
  if (trail.some(isStep)) return 'work';
  // `**Done when:**` or `<verification>` above a list serves as its heading.
  const lead =
    prose
      .findLast(({ line, isCode }) => !isCode && line < (first?.line ?? 0))
      ?.text.split('\n')
      .at(-1) ?? '';
  const names = [...trail.map(({ text }) => text), ...(lead.length <= 40 && /[:*>]\s*$/.test(lead) ? [lead] : [])];
  const name = names.findLast((each) => CHECKS.test(each) || WORK.test(each));
  if (name === undefined) return 'unknown';
  // A title names the subject, which may well be validation.
  if (name === trail[0]?.text && trail[0].level === 1)
    return WORK.test(name) && names.length === 1 ? 'work' : 'unknown';
  return CHECKS.test(name) ? 'check' : 'work';
}

/** False when in doubt: the document is then planned from its text. `numbered` boxes are taken for work more readily. */
export function boxesAreTheWork(outline: Outline, { numbered }: { numbered: boolean }): boolean {
  const { path, prose, blocks } = outline;
  if (prose.some(({ text, isCode }) => !isCode && TASK_TAG.test(text))) return false;
  const sections = sectionsOf(outline);
  const count = { work: 0, check: 0, unknown: 0 };
  for (const section of sections) count[roleOf(section)] += section.checkboxes.length;
  if (count.work > count.check) return true;
  const apart = sections.filter(({ checkboxes }) => checkboxes.length === 0);
  const boxes = sizeOf(blocks.filter((block) => block.kind === 'bullet' && (block.box ?? block.parent?.box)));
  const hasSteps = apart.some(({ heading }) => heading && isStep(heading));
  if (count.work + count.unknown === 0)
    return !hasSteps && sizeOf(apart.flatMap((each) => each.prose)) === 0 && sizeOf(prose) <= 40;
  const hasWorkInSteps = sections.some(({ trail, checkboxes }) => checkboxes.length > 0 && trail.some(isStep));
  if (numbered || hasWorkInSteps || NAMED_AS_LIST.test(path)) return true;
  const body = apart.filter(({ heading }) => heading && heading.level > 1).flatMap((each) => each.prose);
  return !hasSteps && sizeOf(body) <= boxes && sizeOf(prose) <= Math.max(LONG_INTRODUCTION, 2 * boxes);
}

/** In a checklist, a `Phase 3` that is only described is an item too, unless a checkbox stands for it. */
export function stepsWithoutBoxes(outline: Outline): (Entry & { line: number })[] {
  const sections = sectionsOf(outline);
  const stepOf = (text: string): string | undefined => STEP.exec(text)?.[1]?.toLowerCase();
  const boxed = sections.filter(({ checkboxes }) => checkboxes.length > 0);
  const headings = new Set(boxed.flatMap(({ trail }) => trail));
  const tracked = new Set([...outline.checkboxes, ...headings].map(({ text }) => stepOf(text)));
  return sections.flatMap(({ heading, trail, prose }) => {
    if (!heading || trail.find(isStep) !== heading || tracked.has(stepOf(heading.text))) return [];
    const title = withoutDoneMark(heading.text);
    const { box } = heading;
    const state = box ? { done: box.done, ticks: () => [box.tick] } : ownState(outline, heading, prose);
    return [{ id: idFromTitle(title), title, line: heading.line, ...state, withdrawn: !state.done && isStruck(title) }];
  });
}
