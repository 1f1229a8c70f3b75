import { hostname, userInfo } from 'node:os';

let name: string | undefined;

export function userName(): string {
  try {
    name ??= userInfo().username;
    return name;
  } catch {
    // A container may run the player under a number that has no name.
    return 'cplat';
  }
}

/** The files of /etc that name the user and the machine, written anew: the real ones tell of other users and hosts. */
export function identityFiles(): Record<string, string> {
  const [user, uid, gid] = [userName(), process.getuid?.(), process.getgid?.()];
  return {
    passwd: `${user}:x:${uid}:${gid}::/tmp:/bin/sh\n`,
    group: `${user}:x:${gid}:\n`,
    hosts: `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  };
}
