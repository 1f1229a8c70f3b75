import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { listFolder, readText } from '../../host/files/files.ts';
import { oneLine } from '../../host/text/text.ts';
import type { JsonObject, Scope } from '../definition/format.ts';
import { WORKSPACE } from '../definition/format.ts';
import { asText, isObject, mapStrings } from '../definition/references.ts';
import { NO_SCOPE } from '../definition/scope.ts';
import { parseSource, readSource } from '../definition/source.ts';
import type { Step } from '../definition/step.ts';
import { hashOf } from '../hash.ts';
import { defaultPolicy } from '../policy.ts';
import { makeScratch } from '../scratch.ts';
import { Invoker } from '../steps/invoker.ts';
import type { Outcome } from '../steps/outcome.ts';
import { Stopper } from '../stopper.ts';
import { type Case, caseFormat } from './case-format.ts';
import { BUILT_IN_CASES } from './cases.ts';
import { type Block, CORPUS } from './installed.ts';

const CASE_TIMEOUT_MS = 60_000;
const SERVER = /\$\{\{\s*server\s*\}\}/g;

export function casesOf({ id, own }: Block): [string, Case][] {
  if (!own) return Object.entries(BUILT_IN_CASES[id] ?? {}).map(([name, it]) => [name, caseFormat.parse(it)]);
  const folder = join(own.dir, CORPUS);
  const names = listFolder(folder).filter((name) => /^[^.].*\.ya?ml$/i.test(name));
  return names
    .sort()
    .map((name) => [name.replace(/\.\w+$/, ''), parseSource(readSource(join(folder, name)), caseFormat).value]);
}

function withServer<T>(value: T, url: string): T {
  return mapStrings(value, (text) => text.replace(SERVER, url)) as T;
}

/** Plays the other side of a case's exchanges on loopback, in order. `faults` tells what it did not expect. */
async function standIn(exchanges: Case['http']): Promise<Disposable & { url: string; faults(): string[] }> {
  const faults: string[] = [];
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
    faults: () => [...faults, ...left.map(({ request }) => `it never sent ${request}`)],
    [Symbol.dispose]: () => server.close().closeAllConnections(),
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

/** An object has at least these keys, a list at least these items, and a text this text. */
function contains(whole: unknown, part: unknown): boolean {
  if (typeof part === 'string') return typeof whole === 'string' && whole.includes(part);
  if (Array.isArray(part)) return Array.isArray(whole) && part.every((item) => whole.some((it) => contains(it, item)));
  if (!isObject(part)) return whole === part;
  return isObject(whole) && Object.entries(part).every(([key, value]) => contains(whole[key], value));
}

function judge({ output, outputContains: part, error, writes }: Case, outcome: Outcome, workspace: string): string[] {
  const show = (value: unknown): string => oneLine(JSON.stringify(value) ?? 'nothing', 500);
  const wanted = part === undefined ? show(output) : `an output with ${show(part)}`;
  const expected = error === undefined ? wanted : `an error with ${show(error)}`;
  const fits =
    'error' in outcome
      ? error !== undefined && outcome.error.includes(error)
      : error === undefined &&
        (part === undefined ? hashOf(outcome.output) === hashOf(output) : contains(outcome.output, part));
  if (!fits)
    return [`expected ${expected}, got ${'error' in outcome ? `the error: ${outcome.error}` : show(outcome.output)}`];
  return Object.entries(writes).flatMap(([path, text]) => {
    const written = readText(join(workspace, path));
    return written === text ? [] : [`expected ${show(text)} in ${path}, got ${show(written)}`];
  });
}

/** Runs one case as a job would run the block. Resolves to what was wrong. */
export async function runCase(block: Block, written: Case, bwrap: string | undefined): Promise<string[]> {
  using server = await standIn(written.http);
  const { url } = server;
  const test = withServer(written, url);
  const scope = confined(block, test.input, Object.keys(test.credentials), url);
  const deadline = Date.now() + CASE_TIMEOUT_MS;
  using scratch = makeScratch(deadline);
  const { workspace } = scratch;
  const policy = defaultPolicy();
  using invoker = new Invoker({
    ...{ job: 'case', bwrap, scratch, deadline, privacy: 'public', stopper: new Stopper(), onDenied: () => {} },
    policy: { ...policy, routes: [{ privacy: 'public', url }], limits: { ...policy.limits, timeout: CASE_TIMEOUT_MS } },
    credentials: new Map(scope.credentials.map((name) => [name, test.credentials[name] ?? `stand-in-for-${name}`])),
  });
  for (const [path, text] of Object.entries(test.files)) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), text);
  }
  const step: Step = { kind: 'block', id: 'step', block, with: test.input, scope, conditions: [], tools: [], at: [] };
  const outcome = await invoker.invoke(step, test.input);
  return [...judge(test, outcome, workspace), ...server.faults()];
}
