import { lstatSync, readlinkSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../host/files/files.ts';

const MOST_LINKS = 40;

export function lookAt(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path));
}

/** Where `path` leads if `root` is taken for `/`. The result is inside `root`, and no part of it is a link. */
export function resolveIn(root: string, path: string): string {
  const left = path.split('/');
  let [reached, links] = ['/', 0];
  for (let part = left.shift(); part !== undefined; part = left.shift()) {
    const next = join(reached, part);
    if (!lookAt(join(root, next))?.isSymbolicLink()) reached = next;
    else if (++links > MOST_LINKS) throw new Error(`the links in ${path} go round in a circle`);
    else {
      const target = readlinkSync(join(root, next));
      if (target.startsWith('/')) reached = '/';
      left.unshift(...target.split('/'));
    }
  }
  return reached === '/' ? root : join(root, reached);
}
