import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, isIP, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../host/errors.ts';
import { addressKind } from './addresses.ts';
import { allowsHost, hostOf, parseHost } from './hosts.ts';

interface Egress {
  hosts: string[];
  /** Names that may lead to a private address. */
  privateHosts: string[];
  onDenied(host: string, reason: string): void;
}

export interface EgressProxy extends Disposable {
  socket: string;
  wasUsed(): boolean;
}

class Denied extends Error {}

/** The address to connect to. A name is looked up once, so it cannot lead elsewhere after it has been judged. */
async function admit(host: string, { hosts, privateHosts, onDenied }: Egress): Promise<{ host: string; port: number }> {
  const deny = (reason: string): Denied => {
    onDenied(host, reason);
    return new Denied(`${host} ${reason}`);
  };
  const { name, port } = parseHost(host) ?? {};
  if (!name || !port || !allowsHost(hosts, host)) throw deny("is not in this block's scope.network");
  const found = (await lookup(name, { all: true })).sort((a, b) => a.family - b.family);
  const kinds = found.map(({ address }) => addressKind(address));
  if (kinds.includes('link-local')) throw deny('is a link-local address, which no block may reach');
  if (kinds.includes('private') && !isIP(name) && !allowsHost(privateHosts, host)) {
    throw deny(
      "resolves to a private address; declare the address itself, or list the name in the policy's privateHosts",
    );
  }
  return { host: String(found[0]?.address), port };
}

const statusFor = (error: unknown): number => (error instanceof Denied ? 403 : 502);

async function forward(incoming: IncomingMessage, response: ServerResponse, egress: Egress): Promise<void> {
  const url = new URL(String(incoming.url));
  const target = await admit(hostOf(url), egress);
  const headers = Object.entries(incoming.headers).filter(([name]) => !name.startsWith('proxy-'));
  const outgoing = (url.protocol === 'https:' ? httpsRequest : httpRequest)({
    ...target,
    method: incoming.method,
    path: url.pathname + url.search,
    headers: { ...Object.fromEntries(headers), host: url.host },
    servername: isIP(parseHost(url.host)?.name ?? '') ? undefined : url.hostname,
    agent: false,
  });
  response.on('close', () => outgoing.destroy());
  outgoing.on('error', () => response.headersSent && response.destroy());
  const [reply] = (await once(incoming.pipe(outgoing), 'response')) as [IncomingMessage];
  pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
}

async function tunnel(host: string, client: Duplex, head: Buffer, egress: Egress): Promise<void> {
  const upstream = connect(await admit(host, egress));
  client.on('close', () => upstream.destroy());
  await once(upstream, 'connect');
  client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  upstream.on('error', () => client.destroy()).write(head);
  client.pipe(upstream).pipe(client);
}

/** An HTTP proxy on a Unix socket that lets one block reach its declared hosts and no others. */
export async function startProxy(egress: Egress): Promise<EgressProxy> {
  const open = new Set<Socket>();
  let wasUsed = false;
  const server = createServer((incoming, response) => {
    forward(incoming, response, egress).catch((error) => response.writeHead(statusFor(error)).end(messageOf(error)));
  });
  server.on('connect', (incoming, client, head) => {
    client.on('error', () => client.destroy());
    tunnel(String(incoming.url), client, head, egress).catch((error) =>
      client.end(`HTTP/1.1 ${statusFor(error)} Refused\r\n\r\n${messageOf(error)}`),
    );
  });
  server.on('connection', (socket) => open.add(socket.on('close', () => open.delete(socket))));
  server.once('connection', () => {
    wasUsed = true;
  });
  // Not in the job's own folder: a socket's path may be about 100 bytes long.
  const dir = mkdtempSync(join(tmpdir(), 'cplat-'));
  const socket = join(dir, 'proxy');
  await once(server.listen(socket), 'listening');
  return {
    socket,
    wasUsed: () => wasUsed,
    [Symbol.dispose]() {
      server.close();
      for (const connection of open) connection.destroy();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
