import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create, WriteEntry } from 'tar';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../src/host/process/programs.ts';
import { unpack } from '../../src/player/files/unpack.ts';
import { sha256 } from '../../src/player/hash.ts';
import { writeFiles } from '../support/machine.ts';
import { block, definition, missing, onBothQueues, project, step, turnstile } from './rig.ts';

const link = (path, linkpath, type = 'SymbolicLink') => new WriteEntry({ path, linkpath, type });
const file = (path, content = '') => new WriteEntry({ path }, content);
const isUntestable = missing('bwrap', 'busybox', 'umoci', 'skopeo');

/** An OCI layout made by umoci: busybox, and a second layer that deletes a file of the first. */
function image(p) {
  const [layout, bundle] = [join(p.dir, 'layout'), join(p.root, 'bundle')];
  const tool = (...argv) =>
    execFileSync(findProgram(argv[0]), argv.slice(1), { env: p.env, encoding: 'utf8', stdio: 'pipe' });
  const tag = ['--image', `${layout}:a`];
  const addLayer = (change) => {
    tool('umoci', 'unpack', '--rootless', ...tag, bundle);
    change(join(bundle, 'rootfs'));
    tool('umoci', 'repack', ...tag, bundle);
    rmSync(bundle, { recursive: true });
  };
  tool('umoci', 'init', '--layout', layout);
  tool('umoci', 'new', ...tag);
  addLayer((root) => {
    writeFiles(root, { 'opt/old': '', 'opt/kept': '', 'tmp/junk': '' });
    mkdirSync(join(root, 'bin'));
    writeFileSync(join(root, 'bin/busybox'), readFileSync(findProgram('busybox')), { mode: 0o755 });
    tool('ln', '-s', '/bin/busybox', join(root, 'bin/sh'));
  });
  addLayer((root) => rmSync(join(root, 'opt/old')));
  tool('umoci', 'config', ...tag, '--config.env', 'GREETING=a=b');
  const { digest } = JSON.parse(readFileSync(join(layout, 'index.json'), 'utf8')).manifests[0];
  const copy = (transport) => {
    tool('skopeo', '--insecure-policy', 'copy', `oci:${layout}:a`, `${transport}:${join(p.dir, 'image.tar')}`);
    const { config } = JSON.parse(tool('skopeo', 'inspect', '--raw', `${transport}:${join(p.dir, 'image.tar')}`));
    return { id: config.digest, file: `sha256:${sha256(readFileSync(join(p.dir, 'image.tar')))}` };
  };
  return { layout, digest, copy };
}

const LOOK = `echo "{\\"saw\\":\\"$GREETING $(ls /opt) $(ls -d /usr/bin 2>/dev/null) $(touch /opt/a 2>&1 | grep -o Read-only)\\"}"`;

describe.skipIf(isUntestable)('a container block', () => {
  test.each([
    ['an OCI layout', (it) => `layout@${it.digest}`],
    ['an OCI archive', (it) => it.copy('oci-archive') && `image.tar@${it.digest}`],
    ["docker's archive, by the image's id", (it) => `image.tar@${it.copy('docker-archive').id}`],
    ["docker's archive, by the file's digest", (it) => `image.tar@${it.copy('docker-archive').file}`],
  ])('has as its read-only root %s', async (_, name) => {
    const p = project({ 'job.yaml': definition([step('boxed')]) });
    p.write(block('boxed', LOOK, { image: `../../${name(image(p))}` }));
    expect(await p.run()).toMatchObject({ stderr: '', json: { outputs: { result: { saw: 'a=b kept  Read-only' } } } });
  });

  test('is unpacked once, and refused with another digest or a changed layer', async () => {
    const p = project({ 'job.yaml': definition([step('boxed')]) });
    const { layout, digest } = image(p);
    const refused = { code: 2, stderr: expect.stringMatching(/block.yaml:\d+: image: .*digest mismatch/) };
    p.write(block('boxed', LOOK, { image: `${layout}@sha256:${'0'.repeat(64)}` }));
    expect(await p.cplat('pipeline', 'submit', 'job.yaml')).toMatchObject(refused);
    expect(await p.run()).toMatchObject(refused);

    p.write(block('boxed', LOOK, { image: `${layout}@${digest}` }));
    expect((await p.run()).code).toBe(0);
    expect((await p.run('--no-sandbox')).stderr).toContain('runs only in the sandbox');
    const blobs = join(layout, 'blobs/sha256');
    const [layer] = JSON.parse(readFileSync(join(blobs, digest.slice(7)), 'utf8')).layers;
    writeFileSync(join(blobs, layer.digest.slice(7)), 'other');
    expect(await p.run()).toMatchObject(refused);
    rmSync(layout, { recursive: true });
    expect((await p.run()).code).toBe(0);
  });
});

describe.skipIf(isUntestable)('a container block with a host and a path', () => {
  onBothQueues((newQueue) => {
    test('survives its worker, and replays', async () => {
      const gate = await turnstile();
      const p = project({}, newQueue());
      const scope = { network: [gate.host], filesystem: { write: [p.shared] } };
      const { layout, digest } = image(p);
      p.policy(scope);
      p.write({
        ...block('boxed', `wget -qO- ${gate.url} && echo >> ${p.shared}/ends`, { image: `${layout}@${digest}`, scope }),
        'job.yaml': definition([step('boxed')], { scope, contract: { heartbeat: '1s' } }),
      });
      const job = await p.submit();
      await p.killPlayerWhen(() => gate.requests.length > 0);
      gate.open();
      expect((await p.cplat('player', '--json')).json).toMatchObject({ status: 'done', crashes: 1 });
      expect((await p.cplat('pipeline', 'replay', job, '--json')).json.status).toBe('same');
      expect(p.marks('ends')).toHaveLength(1);
    });
  });
});

test.each([
  ['a path that climbs', () => [file('../shared/mine', 'x')]],
  ['an absolute path', (to) => [file(`${to}/mine`, 'x')]],
  ['a link to a folder', (to) => [link('a', to), file('a/mine', 'x'), file('a/new')]],
  ['a link that climbs', () => [link('a', '../shared'), file('a/mine', 'x')]],
  ['a link to a file', (to) => [link('a', `${to}/mine`), file('a', 'x')]],
  ['a hard link', (to) => [link('b', to), link('a', 'b/mine', 'Link')]],
  ['a whiteout', (to) => [link('a', to), file('a/.wh.mine'), file('a/.wh..wh..opq'), file('.wh...')]],
])('an archive changes nothing outside its folder through %s', async (_, entries) => {
  const { dir, shared } = project();
  writeFiles(shared, { mine: 'kept' });
  const bytes = await buffer(create({ preservePaths: true }, entries(shared)));
  await unpack(ReadableStream.from([bytes]), dir, { isLayer: true }).catch(() => {});
  expect([readdirSync(shared), readFileSync(join(shared, 'mine'), 'utf8')]).toEqual([['mine'], 'kept']);
  expect(
    readdirSync(dir, { withFileTypes: true }).some(
      (it) => it.isFile() && readFileSync(join(dir, it.name), 'utf8') === 'kept',
    ),
  ).toBe(false);
});

test("an opaque folder hides earlier layers' files, and not its own", async () => {
  const { dir } = project({ 'd/old': '', 'd/e/old': '' });
  await unpack(create({}, [file('d/e/new'), file('d/.wh..wh..opq')]), dir, { isLayer: true });
  expect(['d/old', 'd/e/old', 'd/e/new'].map((path) => existsSync(join(dir, path)))).toEqual([false, false, true]);
});
