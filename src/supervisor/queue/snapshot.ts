import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import { ifPresent, parseJson, readText, replaceFile } from '../../host/files/files.ts';
import { joinSources, readSource } from '../../units/source/source.ts';
import { planPath } from '../../units/unit.ts';
import type { Request } from '../start/request.ts';
import type { History } from '../state/history.ts';
import type { RunStore } from '../state/run-store.ts';

// A queued run builds the spec as it was when it was queued. That is kept beside the ledger, which redacts text.

type Snapshot = Omit<Request, 'config' | 'source' | 'fixed'> & { base: string; files: [string, string][] };

const pathOf = (store: RunStore, id: string): string => join(store.dirOf(id), 'queued.json');

/** `base` is the commit that the base is at now. */
export function saveRequest(store: RunStore, request: Request, base: string): void {
  const { config: _config, source: _source, ...rest } = request;
  const { id, path, siblings, dir, content } = request.spec;
  const files = [path, ...siblings, planPath(dir)].flatMap((file) => {
    const bytes = file === path ? content : ifPresent(() => readFileSync(join(store.repository.root, file)));
    return bytes ? [[file, bytes.toString('base64')]] : [];
  });
  const snapshot = { ...rest, spec: { ...rest.spec, content: undefined }, base, files };
  replaceFile(pathOf(store, id), JSON.stringify(snapshot), { durable: true });
}

export function savedRequest(store: RunStore, history: History): Request {
  const snapshot = parseJson(readText(pathOf(store, history.id))) as Snapshot | undefined;
  if (!snapshot)
    throw new Refusal(`The spec that was queued is gone.\nQueue it again: cplat ship ${history.id} --detach`);
  const { base, files: encoded, ...request } = snapshot;
  const files = new Map(encoded.map(([path, bytes]) => [path, Buffer.from(bytes, 'base64')]));
  return {
    ...request,
    spec: { ...request.spec, content: files.get(request.spec.path) ?? Buffer.alloc(0) },
    source: joinSources(request.texts.map(([part, text]) => readSource(part, text))),
    config: loadConfig(store.operatorsRoot(history)),
    fixed: { base, files },
  };
}
