import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import * as z from 'zod';
import { ifPresent, readText } from '../../host/files/files.ts';
import { oneLine } from '../../host/text/text.ts';
import type { JsonObject, Scope } from '../definition/format.ts';
import { asText, mapStrings } from '../definition/references.ts';
import { isInside, NO_SCOPE, WORKSPACE } from '../definition/scope.ts';
import { parseSource, readSource } from '../definition/source.ts';
import { hashOf } from '../hash.ts';
import { defaultPolicy } from '../policy.ts';
import { makeScratch } from '../scratch.ts';
import { type Outcome, Stage } from '../stage.ts';
import { Stopper } from '../stopper.ts';
import { BUILT_IN_CASES } from './cases.ts';
import { type Block, CORPUS } from './shelf.ts';

const CASE_TIMEOUT_MS = 60_000;
const SERVER = /\$\{\{\s*server\s*\}\}/g;

const files = z
  .record(
    z.string().refine((path) => isInside(join('/w', path), '/w'), 'must be a path inside the workspace'),
    z.string(),
  )
  .default({});
const caseFormat = z
  .strictObject({
    description: z.string().optional(),
    input: z.record(z.string(), z.unknown()),
    output: z.unknown().optional(),
    error: z.string().optional(),
    files,
    writes: files,
    credentials: z.record(z.string(), z.string().min(6)).default({}),
    http: z
      .array(
        z.strictObject({
          request: z.string(),
          contains: z.array(z.string()).default([]),
          status: z.int().min(200).max(599).default(200),
          headers: z.record(z.string(), z.string()).default({}),
          body: z.unknown().optional(),
          base64: z.string().optional(),
        }),
      )
      .default([]),
  })
  .refine((it) => (it.output === undefined) !== (it.error === undefined), 'a case needs either "output" or "error".');

export type WrittenCase = z.input<typeof caseFormat>;
type Case = z.output<typeof caseFormat>;

export function casesOf({ id, own }: Block): [string, Case][] {
  if (!own) return Object.entries(BUILT_IN_CASES[id] ?? {}).map(([name, it]) => [name, caseFormat.parse(it)]);
  const folder = join(own.dir, CORPUS);
  const names = ifPresent(() => readdirSync(folder).filter((name) => /^[^.].*\.ya?ml$/i.test(name))) ?? [];
  return names
    .sort()
    .map((name) => [name.replace(/\.\w+$/, ''), parseSource(readSource(join(folder, name)), caseFormat).value]);
}

function withServer<T>(value: T, url: string): T {
  return mapStrings(value, (text) => text.replace(SERVER, url)) as T;
}

/** Plays the other side of a case's exchanges on loopback, in order, and adds to `faults` whatever it did not expect. */
async function standIn(exchanges: Case['http'], faults: string[]): Promise<{ url: string; close(): void }> {
  const left = [...exchanges];
  const server = createServer(async (request, response) => {
    const line = `${request.method} ${request.url}`;
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\n`);
    const sent = headers.join('') + (await readAll(request).catch(() => ''));
    const next = withServer(left.shift(), url);
    if (next?.request !== line) faults.push(`it sent ${line}, and ${next?.request ?? 'no request'} was expected`);
    for (const part of next?.contains ?? []) {
      // Header names arrive in lower case.
      const asHeader = part.replace(/^[\w-]+(?::|$)/, (name) => name.toLowerCase());
      if (!sent.includes(part) && !headers.some((header) => header.startsWith(asHeader)))
        faults.push(`${line} does not contain ${part}`);
    }
    response.writeHead(next?.status ?? 400, next?.headers);
    response.end(next?.base64 ? Buffer.from(next.base64, 'base64') : asText(next?.body ?? ''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    close() {
      faults.push(...left.map(({ request }) => `it never sent ${request}`));
      server.close().closeAllConnections();
    },
  };
}

/** A case sees its own workspace and the stand-in, and never a real host, file or credential. */
function confined(block: Block, input: JsonObject, credentials: string[], url: string): Scope {
  const scope = block.scopeFor(input, { ...NO_SCOPE, credentials });
  if ('message' in scope) return NO_SCOPE;
  const own = (places: string[]): string[] => places.filter((place) => place === WORKSPACE);
  return {
    credentials: scope.credentials,
    network: scope.network.length > 0 ? [new URL(url).host] : [],
    filesystem: { read: own(scope.filesystem.read), write: own(scope.filesystem.write) },
  };
}

function judge({ output, error, writes }: Case, outcome: Outcome, workspace: string): string[] {
  const show = (value: unknown): string => oneLine(JSON.stringify(value) ?? 'nothing', 500);
  const expected = error === undefined ? show(output) : `an error with ${show(error)}`;
  const fits =
    'error' in outcome
      ? error !== undefined && outcome.error.includes(error)
      : error === undefined && hashOf(outcome.output) === hashOf(output);
  if (!fits)
    return [`expected ${expected}, got ${'error' in outcome ? `the error: ${outcome.error}` : show(outcome.output)}`];
  return Object.entries(writes).flatMap(([path, text]) => {
    const written = readText(join(workspace, path));
    return written === text ? [] : [`expected ${show(text)} in ${path}, got ${show(written)}`];
  });
}

/** Runs one case as a job would run the block. Resolves to what was wrong. */
export async function runCase(block: Block, written: Case, bwrap: string | undefined): Promise<string[]> {
  const faults: string[] = [];
  const { url, close } = await standIn(written.http, faults);
  const test = withServer(written, url);
  const scope = confined(block, test.input, Object.keys(test.credentials), url);
  const deadline = Date.now() + CASE_TIMEOUT_MS;
  const scratch = makeScratch(deadline);
  const { workspace, remove } = scratch;
  const policy = defaultPolicy();
  const stage = new Stage({
    ...{ job: 'case', bwrap, scratch, deadline, privacy: 'public', stopper: new Stopper(), onDenied: () => {} },
    policy: { ...policy, routes: [{ privacy: 'public', url }], limits: { ...policy.limits, timeout: CASE_TIMEOUT_MS } },
    credentials: new Map(scope.credentials.map((name) => [name, test.credentials[name] ?? `stand-in-for-${name}`])),
  });
  try {
    for (const [path, text] of Object.entries(test.files)) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), text);
    }
    const outcome = await stage.invoke({ id: 'step', block, with: test.input, scope }, test.input);
    faults.unshift(...judge(test, outcome, workspace));
  } finally {
    stage.close();
    close();
    remove();
  }
  return faults;
}
