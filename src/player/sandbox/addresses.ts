import { BlockList, isIP } from 'node:net';

const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32'];
const PRIVATE = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '172.16.0.0/12', '192.0.0.0/24', '192.168.0.0/16'],
  ...['198.18.0.0/15', '224.0.0.0/3', '::/96', '64:ff9b:1::/48', 'fc00::/7', 'fec0::/10', 'ff00::/8'],
];

function within(ranges: string[], address: string): boolean {
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [start = '', bits] of ranges.map((range) => range.split('/'))) {
    list.addSubnet(start, Number(bits), familyOf(start));
  }
  return list.check(address, familyOf(address));
}

/** Link-local is where a cloud machine hands out its own credentials. */
export function addressKind(address: string): 'public' | 'private' | 'link-local' {
  if (within(LINK_LOCAL, address)) return 'link-local';
  return within(PRIVATE, address) ? 'private' : 'public';
}
