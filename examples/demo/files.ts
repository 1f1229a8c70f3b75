import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

const project = join(import.meta.dirname, 'project');
const paths = readdirSync(project, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name));

/** The example project, as path → content. */
export const projectFiles = Object.fromEntries(paths.map((path) => [relative(project, path), readFileSync(path)]));
