import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const project = fileURLToPath(new URL('project', import.meta.url));
const paths = readdirSync(project, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name));

/** The example project, as path → content. */
export const projectFiles = Object.fromEntries(paths.map((path) => [relative(project, path), readFileSync(path)]));
