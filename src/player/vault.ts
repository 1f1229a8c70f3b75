import { statSync } from 'node:fs';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { codeOf, messageOf } from '../host/errors.ts';
import { readText } from '../host/files/files.ts';
import { oneLine, shellQuote } from '../host/text/text.ts';
import { valueAt } from './definition/references.ts';
import type { VaultServer } from './policy.ts';

const VAULT_TIMEOUT_MS = 10_000;
/** A shorter value would match ordinary text, so it could not be kept out of outputs. */
const SHORTEST_CREDENTIAL = 6;

export interface Grant {
  values: Map<string, string>;
  release(): Promise<void>;
}

/** The vault will not give a credential; `credential` says which, when one is to blame. */
export class Unobtainable extends Error {
  constructor(
    message: string,
    readonly credential?: string,
  ) {
    super(message);
  }
}

function usable(name: string, stored: unknown, place: string): [string, string] {
  if (typeof stored !== 'string')
    throw new Unobtainable(`the credential ${name} is not in the vault. Add it to ${place}.`, name);
  // A token that was typed or piped in ends in a line break, which no header can hold. A key of several lines keeps its own.
  const value = stored.replace(/^([^\r\n]*)[\r\n]+$/, '$1');
  if (value.length < SHORTEST_CREDENTIAL || value.includes('\0')) {
    throw new Unobtainable(
      `the credential ${name} in ${place} must be text of ${SHORTEST_CREDENTIAL} characters or more.`,
      name,
    );
  }
  return [name, value];
}

function readPrivate(path: string): string {
  try {
    const text = readText(path);
    if (text === undefined || (statSync(path).mode & 0o077) === 0) return text ?? '';
  } catch (error) {
    throw new Unobtainable(
      `the vault ${path} cannot be read (${codeOf(error)}). It must be a file of the player's user.`,
    );
  }
  throw new Unobtainable(`other users have access to the vault. Type: chmod 600 ${shellQuote(path)}`);
}

function fromFile(path: string, names: string[]): Grant {
  // Not through parseYaml, whose messages quote the file. With the failsafe schema, `0123` stays as typed.
  const document = parseDocument(readPrivate(path).replace(/\r\n?/g, '\n'), { schema: 'failsafe', logLevel: 'silent' });
  const [fault] = [...document.errors, ...document.warnings];
  const line = fault?.linePos?.[0].line ?? 1;
  const isList = !fault && (document.contents === null || 'items' in document.contents);
  if (!isList) throw new Unobtainable(`the vault cannot be read at ${path}:${line}. Write each line as NAME: 'value'.`);
  const values = new Map(names.map((name) => usable(name, document.get(name), path)));
  return { values, release: async () => values.clear() };
}

async function ask(
  server: VaultServer,
  token: string,
  path: string,
  body?: object,
): Promise<{ status: number; json: unknown }> {
  const response = await fetch(`${server.url.replace(/\/+$/, '')}/v1/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'x-vault-token': token },
    body: body && JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(VAULT_TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Unobtainable(`the vault at ${server.url} cannot be reached (${messageOf(error.cause ?? error)}).`);
  });
  return { status: response.status, json: await response.json().catch(() => undefined) };
}

const errorsIn = (json: unknown, status: number): string => oneLine(String(valueAt(json, ['errors']) ?? status));

async function fromServer(server: VaultServer, names: string[], job: string, ttlMs: number): Promise<Grant> {
  const own = process.env.VAULT_TOKEN?.trim();
  if (!own) throw new Unobtainable(`the vault at ${server.url} needs this player's own token. Set VAULT_TOKEN.`);
  const ttl = `${Math.ceil(ttlMs / 1000)}s`;
  const policies = names.map((name) => `cplat-${name.toLowerCase()}`);
  const request = { policies, ttl, explicit_max_ttl: ttl, renewable: false, no_default_policy: true, meta: { job } };
  const created = await ask(server, own, `auth/token/create/${server.role}`, request);
  const issued = z
    .object({ auth: z.object({ client_token: z.string(), accessor: z.string() }) })
    .safeParse(created.json);
  if (!issued.success) {
    const said = errorsIn(created.json, created.status);
    throw new Unobtainable(`the vault's role "${server.role}" gave no token for ${policies.join(', ')}: ${said}`);
  }
  const { client_token: token, accessor } = issued.data.auth;
  const values = new Map<string, string>();
  const release = async (): Promise<void> => {
    values.clear();
    const { status } = await ask(server, own, 'auth/token/revoke-accessor', { accessor });
    if (status >= 300) throw new Error(`the vault answered ${status}; the token ends by itself after ${ttl}`);
  };
  try {
    for (const name of names) {
      const { status, json } = await ask(server, token, `${server.mount}/data/${server.path}/${name}`);
      const place = `${server.mount}/${server.path}/${name}`;
      if (status === 403)
        throw new Unobtainable(
          `the vault's policy cplat-${name.toLowerCase()} does not let a job read ${place}.`,
          name,
        );
      if (status !== 200 && status !== 404)
        throw new Unobtainable(`the vault did not give ${place}: ${errorsIn(json, status)}`, name);
      values.set(...usable(name, valueAt(json, ['data', 'data', 'value']), `${place}, as the field "value"`));
    }
  } catch (error) {
    // What went wrong first is the news, and the token ends by itself.
    await release().catch(() => {});
    throw error;
  }
  return { values, release };
}

/** The named credentials for one job. A server's token lasts `ttlMs` at most, even if the player is killed. */
export async function obtain(vault: string | VaultServer, names: string[], job: string, ttlMs: number): Promise<Grant> {
  if (names.length === 0) return { values: new Map(), release: async () => {} };
  return typeof vault === 'string' ? fromFile(vault, names) : fromServer(vault, names, job, ttlMs);
}
