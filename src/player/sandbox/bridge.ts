// Runs inside a sandbox, whose only way out is the proxy's Unix socket. Few programs can use one, so this puts it on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { constants } from 'node:os';
import { parseHost } from './hosts.ts';

async function listen(port: number, accept: (client: Socket, proxy: Socket) => void): Promise<number> {
  const server = createServer((client) => {
    const proxy = connect(String(process.env.CPLAT_PROXY_SOCKET)).on('error', () => client.destroy());
    accept(
      client.on('error', () => proxy.destroy()),
      proxy,
    );
  });
  await once(server.unref().listen(port, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Resolves to the variables that send a program's traffic through the proxy. */
export async function openBridge(): Promise<Record<string, string>> {
  // Many clients skip the proxy for loopback, so a declared loopback port is also there under its own number.
  for (const host of process.env.CPLAT_LOOPBACK?.split(',') ?? []) {
    await listen(Number(parseHost(host)?.port), (client, proxy) => {
      proxy
        .once('data', () => client.pipe(proxy).pipe(client))
        .write(`CONNECT ${host} HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    });
  }
  const url = `http://127.0.0.1:${await listen(0, (client, proxy) => client.pipe(proxy).pipe(client))}`;
  const direct = process.env.CPLAT_NO_PROXY ?? '';
  const variables = Object.entries({ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct });
  const bothCases = variables.flatMap(([name, value]) => [name, name.toLowerCase()].map((it) => [it, value]));
  return { ...Object.fromEntries(bothCases), NODE_USE_ENV_PROXY: '1' };
}

export async function runBridged([program = '', ...args]: string[]): Promise<never> {
  // The block gets the signal too, and needs its network until it has finished.
  process.on('SIGTERM', () => {});
  const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...(await openBridge()) } });
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  process.exit(code ?? 128 + constants.signals[signal]);
}
