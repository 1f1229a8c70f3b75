import { rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { refuseMisnamedConfig } from '../host/config/config.ts';
import { detect } from '../host/config/detect/detect.ts';
import { CONFIG_FILE, openProject } from '../host/config/project.ts';
import { ignoredEnvFiles, starterConfig } from '../host/config/starter.ts';
import { EXIT, Refusal } from '../host/errors.ts';
import { findGitDirs } from '../host/git/dirs.ts';
import { print, printJson } from './output.ts';

const SHIP = 'cplat ship "<what to build>"';

export function init(options: { force?: boolean; json?: boolean }): number {
  const root = findGitDirs(process.cwd())?.root;
  if (!root) throw new Refusal('This folder is not in a git repository. Go to your project, or start one: git init');
  const project = openProject(root);
  const path = join(root, CONFIG_FILE);
  const shown = relative(process.cwd(), path);
  refuseMisnamedConfig(project);
  if (project.has(CONFIG_FILE) && !options.force) {
    throw new Refusal(`${shown} already exists, and was left as it is. To replace it: cplat init --force`);
  }

  const found = detect(project);
  const copy = ignoredEnvFiles(project);
  // Removed first, so that a symbolic link is replaced and its target left alone.
  rmSync(path, { force: true });
  writeFileSync(path, starterConfig(found, copy));

  const { toolchains, setup, gaps } = found;
  const gates = found.gates.test ? found.gates : {};
  const next = gates.test || found.untested ? SHIP : `fill in gates.test in ${shown}, then ${SHIP}`;
  if (options.json) {
    printJson({ path, toolchains, setup: setup ?? null, copy, gates, gaps, next });
    return EXIT.done;
  }
  print(`Wrote ${shown}${toolchains.length > 0 ? ` for ${toolchains.join(' and ')}` : ''}.`);
  for (const [key, value] of Object.entries({ setup, copy: copy.join(', '), ...gates })) {
    if (value) print(`  ${key.padEnd(6)} ${value}`);
  }
  if (!gates.test) print(found.untested ? 'Found no tests. The first run sets them up.' : 'Found no test command.');
  for (const gap of found.untested ? [] : gaps) print(gap);
  print(`Next: ${next}`);
  return EXIT.done;
}
