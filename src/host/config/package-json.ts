import * as z from 'zod';

const names = z.record(z.string(), z.unknown()).catch({});
const globs = z.array(z.string());

/** What is missing or of the wrong type reads as empty: the package manager is the judge of this file. */
export const packageJsonSchema = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
  dependencies: names,
  devDependencies: names,
  optionalDependencies: names,
  peerDependencies: names,
});

export type PackageJson = z.output<typeof packageJsonSchema>;

export function dependenciesOf(manifest: PackageJson): string[] {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  return Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies, ...peerDependencies });
}
