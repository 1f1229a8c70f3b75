import { posix } from 'node:path';
import { shellQuote } from '../../../text/text.ts';
import { type Folder, inCi, inTurn, type Toolchain } from '../folder.ts';

const TEST_PROJECT = /Microsoft\.NET\.Test\.Sdk|<IsTestProject>true|"(xunit|NUnit|MSTest|TUnit)\b/i;

export function dotnet(folder: Folder): Toolchain {
  const projects = folder.find(/\.(cs|fs|vb)proj$/);
  const tests = projects.filter((file) => /Tests?\.\w+$/.test(file) || TEST_PROJECT.test(folder.read(file)));
  const listsTests = (file: string): boolean => tests.some((test) => folder.read(file).includes(posix.basename(test)));
  const solutions = folder.find(/^[^/]+\.slnx?$/).sort((a, b) => a.length - b.length);
  const usable = solutions.filter(listsTests);
  const solution = usable.find((file) => inCi(folder, new RegExp(RegExp.escape(file)))) ?? usable[0];
  const targets = (solution ? [solution] : tests).map(shellQuote);
  // The runner that global.json may opt into takes no bare path.
  const option = folder.read('global.json').includes('Microsoft.Testing.Platform')
    ? `--${solution ? 'solution' : 'project'} `
    : '';
  const each = (verb: string, before = ''): string | undefined =>
    inTurn(...targets.map((target) => `dotnet ${verb} ${before}${target}`));
  return {
    setup: each('restore'),
    gates: { build: each('build'), test: each('test', option) },
    covers: () => targets.length > 0,
  };
}
