import { resolve } from 'node:path';
import { isWithin } from '../../host/files/paths.ts';
import { allowsHost } from '../sandbox/hosts.ts';
import { type Scope, WORKSPACE } from './format.ts';

/** Where a sandbox has the workspace. */
export const WORKSPACE_MOUNT = '/workspace';
export const NO_SCOPE: Scope = { credentials: [], network: [], filesystem: { read: [], write: [] } };

/** One entry of a scope: the keys of its list, and its place there. */
interface Entry {
  list: string[];
  index: number;
  value: string;
}

export function isInside(path: string, folder: string): boolean {
  return isWithin(resolve(path), resolve(folder));
}

function allowsPlace(places: string[], wanted: string): boolean {
  return places.some((place) => ([place, wanted].includes(WORKSPACE) ? place === wanted : isInside(wanted, place)));
}

/** What `inner` asks for beyond `outer`. The right to write includes the right to read. */
export function excess(inner: Scope, outer: Scope): Entry[] {
  const beyond = (list: string[], values: string[], allows: (value: string) => boolean): Entry[] =>
    values.map((value, index) => ({ list, index, value })).filter(({ value }) => !allows(value));
  const { read, write } = outer.filesystem;
  return [
    ...beyond(['credentials'], inner.credentials, (name) => outer.credentials.includes(name)),
    ...beyond(['network'], inner.network, (host) => allowsHost(outer.network, host)),
    ...beyond(['filesystem', 'read'], inner.filesystem.read, (place) => allowsPlace([...read, ...write], place)),
    ...beyond(['filesystem', 'write'], inner.filesystem.write, (place) => allowsPlace(write, place)),
  ];
}

export function placesOf({ filesystem }: Scope): string[] {
  return [...filesystem.read, ...filesystem.write];
}

/** Whether a block with this scope can see or change anything but its input and the job's workspace. */
export function reachesOutside(scope: Scope): boolean {
  return scope.network.length + scope.credentials.length > 0 || placesOf(scope).some((place) => place !== WORKSPACE);
}
