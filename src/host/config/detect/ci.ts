import { posix } from 'node:path';
import type { Folder } from './folder.ts';
import { looseYaml } from './recipes.ts';
import { type Step, stepsOf } from './steps.ts';

export interface Ci {
  steps: Step[];
  /** The files' text, for a folder that only a matrix or a filter names. */
  text: string;
}

type Mapping = Record<string, unknown>;

const CI_FILES =
  /^(\.(github|gitea|forgejo)\/workflows\/[^/]+|\.github\/actions\/.*action|\.circleci\/config|\.(buildkite|woodpecker)\/[^/]+|\.(gitlab-ci|travis|drone|woodpecker|cirrus)|(azure|bitbucket)-pipelines)\.ya?ml$/;
const COMMAND_KEYS = /^(run|commands?|bash|(\w+_)?script)$/;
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

function folderOf(node: Mapping): string | undefined {
  const defaults = isMapping(node.defaults) && isMapping(node.defaults.run) ? node.defaults.run : {};
  const [, dir] = Object.entries({ ...defaults, ...node }).findLast(([key]) => FOLDER_KEY.test(key)) ?? [];
  // A path from the home folder is where the service puts the checkout.
  return typeof dir === 'string'
    ? posix.normalize(dir.replace(/^(\$\{\{\s*github\.workspace\s*\}\}|~\/[^/]+)/, '.'))
    : undefined;
}

/** CI services differ in where they put commands, but hardly in the keys that they put them under. */
function* scriptsIn(node: unknown, outer: string): Generator<{ script: string; dir: string }> {
  if (!isMapping(node) || node['continue-on-error'] === true || node.allow_failure === true) return;
  const dir = folderOf(node) ?? outer;
  for (const [key, value] of Object.entries(node)) {
    const lines = COMMAND_KEYS.test(key) ? [value].flat(2).filter((line) => typeof line === 'string') : [];
    if (lines.length > 0) yield { script: lines.join('\n').replace(/\$\{\{.*?\}\}/g, '$${CI}'), dir };
    else if (!String(node.uses).includes('github-script')) yield* scriptsIn(value, dir);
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
  const scripts = files.flatMap(({ content }) => [...scriptsIn(content, '.')]);
  const steps = scripts.flatMap(({ script, dir }) => stepsOf(script, dir, open));
  return steps.length > 0 ? { steps, text: files.map(({ text }) => text).join('\n') } : undefined;
}
