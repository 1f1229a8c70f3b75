interface Host {
  name: string;
  port?: number;
}

const WEB_PORTS = [80, 443];

export function parseHost(text: string): Host | undefined {
  const [, name, port] = /^([a-z0-9_](?:[\w.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(?::(\d{1,5}))?$/i.exec(text) ?? [];
  if (!name || (port && (Number(port) < 1 || Number(port) > 65_535))) return undefined;
  return { name: name.toLowerCase().replace(/^\[|\]$/g, ''), port: port ? Number(port) : undefined };
}

export function hostOf(url: URL): string {
  return `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
}

/** An entry without a port stands for 80 and 443. */
export function allowsHost(entries: string[], wanted: string): boolean {
  const host = parseHost(wanted);
  if (!host) return false;
  const portsOf = ({ port }: Host): number[] => (port ? [port] : WEB_PORTS);
  const open = entries.map(parseHost).flatMap((entry) => (entry?.name === host.name ? portsOf(entry) : []));
  return portsOf(host).every((port) => open.includes(port));
}
