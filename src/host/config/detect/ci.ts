import { posix } from 'node:path';
import { MAKEFILES } from '../makefile.ts';
import type { Folder } from './folder.ts';
import { looseYaml } from './recipes.ts';
import { type Step, stepsOf } from './steps.ts';

export interface Ci {
  steps: Step[];
  /** The files' text, for a folder that only a variable or a filter names. */
  text: string;
}

interface Script {
  script: string;
  dir: string;
}

type Mapping = Record<string, unknown>;

const CI_FILES =
  /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.github\/actions\/.*action|\.circleci\/config|\.(buildkite|woodpecker)\/[^/]+|\.(gitlab-ci|travis|drone|woodpecker|cirrus)|(azure|bitbucket)-pipelines)\.ya?ml$/;
const COMMAND_KEYS = /^(run|commands?|bash|(\w+_)?script)$/;
const EXPRESSION = /\$\{\{\s*(.*?)\s*\}\}/g;
const FOLDER_KEY = /^working[-_]?directory$/i;

const isMapping = (value: unknown): value is Mapping => typeof value === 'object' && value !== null;

/** A workflow for releases or for the night says nothing of what a change must pass. */
function judgesChanges({ on }: Mapping): boolean {
  if (on === undefined) return true;
  const events = isMapping(on) && !Array.isArray(on) ? Object.keys(on) : [on].flat();
  const push = isMapping(on) ? on.push : undefined;
  const onlyTags = isMapping(push) && 'tags' in push && !('branches' in push);
  return events.some(
    (event) => /^(pull_request|merge_group|workflow_call)$/.test(String(event)) || (event === 'push' && !onlyTags),
  );
}

/** What `${{ env.A }}` and `${{ matrix.a }}` stand for. */
type Values = Map<string, string[]>;

function valuesAt({ env, strategy }: Mapping, outer: Values): Values {
  const matrix = isMapping(strategy) && isMapping(strategy.matrix) ? strategy.matrix : {};
  const sources = [['env', env] as const, ...[matrix, matrix.include].flat().map((one) => ['matrix', one] as const)];
  const own: Values = new Map();
  for (const [kind, source] of sources) {
    for (const [key, value] of Object.entries(isMapping(source) ? source : {})) {
      const texts = [value].flat().filter((text) => typeof text === 'string' && !text.includes('${{'));
      if (texts.length > 0) own.getOrInsert(`${kind}.${key}`, []).push(...texts.map(String));
    }
  }
  return own.size > 0 ? new Map([...outer, ...own]) : outer;
}

/** The script in each of its forms, so that every value of a matrix is used once. */
function filledIn({ script, dir }: Script, values: Values): Script[] {
  const lists = [...`${script} ${dir}`.matchAll(EXPRESSION)].map(([, name = '']) => values.get(name)?.length ?? 1);
  return Array.from({ length: Math.max(1, ...lists) }, (_, index) => {
    const fill = (text: string): string =>
      text.replace(EXPRESSION, (_, name) => values.get(name)?.[index] ?? values.get(name)?.[0] ?? '${CI}');
    return { script: fill(script), dir: posix.normalize(fill(dir)) };
  });
}

function folderOf(node: Mapping): string | undefined {
  const defaults = isMapping(node.defaults) && isMapping(node.defaults.run) ? node.defaults.run : {};
  const [, dir] = Object.entries({ ...defaults, ...node }).findLast(([key]) => FOLDER_KEY.test(key)) ?? [];
  // A path from the home folder is where the service puts the checkout.
  return typeof dir === 'string' ? dir.replace(/^~\/[^/]+/, '.') : undefined;
}

/** CI services differ in where they put commands, but hardly in the keys that they put them under. */
function* scriptsIn(node: unknown, outerDir: string, outerValues: Values): Generator<Script> {
  if (!isMapping(node) || node['continue-on-error'] === true || node.allow_failure === true) return;
  const [dir, values] = [folderOf(node) ?? outerDir, valuesAt(node, outerValues)];
  for (const [key, value] of Object.entries(node)) {
    const lines = COMMAND_KEYS.test(key) ? [value].flat(2).filter((line) => typeof line === 'string') : [];
    if (lines.length > 0) yield* filledIn({ script: lines.join('\n'), dir }, values);
    else if (!String(node.uses).includes('github-script')) yield* scriptsIn(value, dir, values);
  }
}

/** What the repository's own CI runs on a change. Undefined where it has none that runs a command. */
export function readCi(open: (dir: string) => Folder): Ci | undefined {
  const root = open('.');
  const files = root
    .find(CI_FILES)
    .map(root.read)
    .map((text) => ({ text, content: looseYaml(text) }))
    .filter(({ content }) => isMapping(content) && judgesChanges(content));
  const scripts = files.flatMap(({ content }) => [...scriptsIn(content, '.', new Map([['github.workspace', ['.']]]))]);
  const distinct = new Map(scripts.map((one) => [`${one.dir}\0${one.script}`, one]));
  const steps = [...distinct.values()].flatMap(({ script, dir }) => stepsOf(script, dir, open));
  const makefiles = steps.some(({ line }) => line.startsWith('make ')) ? MAKEFILES.map(root.read) : [];
  return steps.length > 0 ? { steps, text: [...files.map(({ text }) => text), ...makefiles].join('\n') } : undefined;
}
