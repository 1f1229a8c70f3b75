import { hostname, userInfo } from 'node:os';

export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run the player under a number that has no name.
    return 'cplat';
  }
}

/** The files of /etc that name the user and the machine, written anew: the real ones tell of other users and hosts. */
export function identityFiles(): Record<string, string> {
  const [name, uid, gid] = [userName(), process.getuid?.(), process.getgid?.()];
  return {
    passwd: `${name}:x:${uid}:${gid}::/tmp:/bin/sh\n`,
    group: `${name}:x:${gid}:\n`,
    hosts: `127.0.0.1 localhost ${hostname()}\n::1 localhost\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  };
}
