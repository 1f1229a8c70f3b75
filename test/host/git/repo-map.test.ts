import { expect, test } from 'vitest';
import { buildRepoMap, minifiedTree } from '../../../src/index.ts';
import { libraryRepo } from '../../support/library.ts';

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, '']));

test('it lists committed files under the absolute root, and an odd name stays one word', async () => {
  const { repo, sh } = libraryRepo(empty(['.env.example', 'a b.md', 'café.js', 'new\nline', 'src/deep/x.js']));
  sh('touch untracked.js');
  expect(minifiedTree(await buildRepoMap(`${repo}/src`)).split('\n')).toEqual([
    repo,
    './: src/ "a b.md" café.js "new\\nline" .env.example',
    'src/: deep/',
    'src/deep/: x.js',
  ]);
});

test('it keeps inside its cap, counts what it leaves out, and leads with what is near', async () => {
  const many = Array.from({ length: 300 }, (_, n) => `pkg/${n < 260 ? 'wide' : `d${n}`}/файл${n}.js`);
  const { repo } = libraryRepo(empty(many));
  const near = ['pkg/wide/файл99.js', 'pkg/wide/absent.js', 'pkg/d299', '../outside/x', 'no/such/folder'];
  for (const maxBytes of [200, 500, 1600, 5000]) {
    const map = await buildRepoMap(repo, { maxBytes, near });
    expect(Buffer.byteLength(minifiedTree(map))).toBeLessThanOrEqual(maxBytes);
    const [{ path, names, omitted }] = map.folders;
    expect([path, names[0], names.length + omitted]).toEqual(['pkg/wide/', 'файл99.js', 260]);
  }
  const { folders } = await buildRepoMap(repo, { near });
  expect(folders[1].names.filter((name) => name.startsWith('d299'))).toEqual(['d299/']);
  expect(folders[1].names[0]).toBe('d299/');
});
