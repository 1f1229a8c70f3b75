import { statSync } from 'node:fs';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { codeOf, messageOf } from '../../host/errors.ts';
import { readText } from '../../host/files/files.ts';
import { oneLine, shellQuote } from '../../host/text/text.ts';
import { valueAt } from '../definition/references.ts';
import type { VaultServer } from '../policy.ts';

const VAULT_TIMEOUT_MS = 10_000;
const LONGEST_RENEWAL_PAUSE_MS = 3_600_000;
const FAILED_RENEWAL_PAUSE_MS = 10_000;
/** A shorter value would match ordinary text, so it could not be kept out of outputs. */
const SHORTEST_CREDENTIAL = 6;

export interface Grant {
  values: Map<string, string>;
  release(): Promise<void>;
}

/** The vault will not give a credential that the job asks for; `credential` says which, when one is to blame. */
export class Unobtainable extends Error {
  readonly credential: string | undefined;

  constructor(message: string, credential?: string) {
    super(message);
    this.credential = credential;
  }
}

/** This player cannot use its vault at all, whatever the job. */
export class VaultFault extends Unobtainable {}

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
    throw new VaultFault(
      `the vault ${path} cannot be read (${codeOf(error)}). It must be a file of the player's user.`,
    );
  }
  throw new VaultFault(`other users have access to the vault. Type: chmod 600 ${shellQuote(path)}`);
}

function fromFile(path: string, names: string[]): Grant {
  // Not through parseYaml, whose messages quote the file. With the failsafe schema, `0123` stays as typed.
  const document = parseDocument(readPrivate(path).replace(/\r\n?/g, '\n'), { schema: 'failsafe', logLevel: 'silent' });
  const [fault] = [...document.errors, ...document.warnings];
  const line = fault?.linePos?.[0].line ?? 1;
  const isList = !fault && (document.contents === null || 'items' in document.contents);
  if (!isList) throw new VaultFault(`the vault cannot be read at ${path}:${line}. Write each line as NAME: 'value'.`);
  const values = new Map(names.map((name) => usable(name, document.get(name), path)));
  return { values, release: async () => values.clear() };
}

async function ask(
  server: VaultServer,
  token: string,
  path: string,
  body?: object,
): Promise<{ status: number; json: unknown }> {
  const namespace = server.namespace ?? process.env.VAULT_NAMESPACE;
  const response = await fetch(`${server.url.replace(/\/+$/, '')}/v1/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'x-vault-token': token, ...(namespace && { 'x-vault-namespace': namespace }) },
    body: body && JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(VAULT_TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new VaultFault(`the vault at ${server.url} cannot be reached (${messageOf(error.cause ?? error)}).`);
  });
  const { status } = response;
  const json: unknown = await response.json().catch(() => undefined);
  // Sealed, starting or overloaded.
  if (status >= 500 || status === 429)
    throw new VaultFault(`the vault at ${server.url} is not serving: ${errorsIn(json, status)}`);
  return { status, json };
}

function ownToken(server: VaultServer): string {
  const token = process.env.VAULT_TOKEN?.trim();
  if (!token) throw new VaultFault(`the vault at ${server.url} needs this player's own token. Set VAULT_TOKEN.`);
  return token;
}

const errorsIn = (json: unknown, status: number): string => oneLine(String(valueAt(json, ['errors']) ?? status));

function tokenFault({ url, role }: VaultServer, said: string): VaultFault {
  return new VaultFault(
    `the vault at ${url} does not let this player's token use the role "${role}" (${said}). If it has expired, set a new VAULT_TOKEN.`,
  );
}

async function fromServer(server: VaultServer, names: string[], job: string, ttlMs: number): Promise<Grant> {
  const own = ownToken(server);
  const ttl = `${Math.ceil(ttlMs / 1000)}s`;
  const policies = names.map((name) => `cplat-${name.toLowerCase()}`);
  const request = { policies, ttl, explicit_max_ttl: ttl, renewable: false, no_default_policy: true, meta: { job } };
  const created = await ask(server, own, `auth/token/create/${server.role}`, request);
  const issued = z
    .object({ auth: z.object({ client_token: z.string(), accessor: z.string() }) })
    .safeParse(created.json);
  if (!issued.success) {
    const said = errorsIn(created.json, created.status);
    if (created.status !== 400 || /unknown role/.test(said)) throw tokenFault(server, said);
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
export async function obtainCredentials(
  vault: string | VaultServer,
  names: string[],
  job: string,
  ttlMs: number,
): Promise<Grant> {
  if (names.length === 0) return { values: new Map(), release: async () => {} };
  return typeof vault === 'string' ? fromFile(vault, names) : fromServer(vault, names, job, ttlMs);
}

/** Renews the player's own token now, and whenever a third of its life has passed. A job tells if that has failed. */
export async function keepTokenAlive(vault: string | VaultServer): Promise<Disposable> {
  let timer: NodeJS.Timeout | undefined;
  let isWanted = true;
  const renew = async (server: VaultServer): Promise<void> => {
    const reply = await ask(server, ownToken(server), 'auth/token/renew-self', {}).catch(() => undefined);
    const lifeMs = Number(valueAt(reply?.json, ['auth', 'lease_duration'])) * 1000;
    const pauseMs = reply ? Math.min(lifeMs / 3 || Infinity, LONGEST_RENEWAL_PAUSE_MS) : FAILED_RENEWAL_PAUSE_MS;
    if (isWanted) timer = setTimeout(renew, pauseMs, server).unref();
  };
  if (typeof vault !== 'string' && process.env.VAULT_TOKEN?.trim()) await renew(vault);
  return {
    [Symbol.dispose]() {
      isWanted = false;
      clearTimeout(timer);
    },
  };
}

/** Asks for each credential as a job would, and says where they came from. */
export async function tryVault(vault: string | VaultServer, names: string[]): Promise<string> {
  if (typeof vault === 'string') fromFile(vault, names);
  else if (names.length > 0) await (await fromServer(vault, names, 'doctor', VAULT_TIMEOUT_MS)).release();
  else {
    const { status, json } = await ask(vault, ownToken(vault), 'auth/token/lookup-self');
    if (status !== 200) throw tokenFault(vault, errorsIn(json, status));
  }
  return typeof vault === 'string' ? vault : vault.url;
}
