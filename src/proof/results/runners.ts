import { readCargo } from './formats/cargo.ts';
import { readGo } from './formats/go.ts';
import { readJest } from './formats/jest.ts';
import { readLines } from './formats/lines.ts';
import { bunHook, cargoHook, goHook } from './hooks/commands.ts';
import type { Hook, HookRequest } from './hooks/hook.ts';
import { nodeHook } from './hooks/node.ts';
import { phpHook } from './hooks/php.ts';
import { pythonHook } from './hooks/python.ts';
import { rubyHook } from './hooks/ruby.ts';
import type { Report } from './results.ts';
import type { Sources } from './sources.ts';

export interface Runner {
  name: string;
  /** Has the runner write a report each time that it starts, to `<name>.<anything>` in the run's own folder. */
  hook?: (request: HookRequest) => Hook;
  /** For a runner that leaves its reports in the checkout by itself. */
  leaves?: {
    glob: string;
    /** The project's build files. Without one, or `program` in the command, the checkout is not searched. */
    project?: { files: string; program: RegExp };
    /** It skips the tests while their reports are up to date, so those are removed first. */
    caches?: boolean;
  };
  read(text: string, sources: Sources): Report | Promise<Report>;
}

// The XML and TAP parsers are loaded only by the projects that need them.
const readJunit: Runner['read'] = async (...args) => (await import('./formats/junit.ts')).readJunit(...args);
const readTap: Runner['read'] = async (text) => (await import('./formats/tap.ts')).readTap(text);

export const RUNNERS: Runner[] = [
  { name: 'node-test', hook: nodeHook, read: readLines },
  { name: 'vitest', hook: nodeHook, read: readLines },
  { name: 'mocha', hook: nodeHook, read: readLines },
  { name: 'jest', hook: nodeHook, read: readJest },
  { name: 'bun', hook: bunHook, read: readJunit },
  { name: 'pytest', hook: pythonHook, read: readLines },
  { name: 'unittest', hook: pythonHook, read: readLines },
  { name: 'rspec', hook: rubyHook, read: readLines },
  { name: 'minitest', hook: rubyHook, read: readLines },
  { name: 'phpunit', hook: phpHook, read: readJunit },
  { name: 'go', hook: goHook, read: readGo },
  { name: 'cargo', hook: cargoHook, read: readCargo },
  {
    name: 'Maven',
    leaves: {
      glob: '**/target/{surefire,failsafe}-reports/TEST-*.xml',
      project: { files: 'pom.xml', program: /\bmvn[wd]?\b/ },
    },
    read: readJunit,
  },
  {
    name: 'Gradle',
    leaves: {
      glob: '**/build/test-results/**/TEST-*.xml',
      project: { files: '{build,settings}.gradle{,.kts}', program: /\bgradlew?\b/ },
      caches: true,
    },
    read: readJunit,
  },
];

/** Any other runner, by the `report` setting. */
export function reportAt(glob: string): Runner {
  return {
    name: 'report',
    leaves: { glob },
    read: (text, sources) => (text.trimStart().startsWith('<') ? readJunit : readTap)(text, sources),
  };
}
