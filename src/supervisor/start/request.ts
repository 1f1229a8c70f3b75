import { join } from 'node:path';
import { type Config, loadConfig, refuseConfigInSubfolder } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import { decode, readText } from '../../host/files/files.ts';
import { listCheckouts } from '../../host/git/query.ts';
import { type ShipState, shipStatesInFlight } from '../../units/ship-state.ts';
import type { Where } from '../../units/source/argument.ts';
import { locateSpec, type SpecLocation } from '../../units/source/locate.ts';
import { joinSources, type Part, readSource, type Source } from '../../units/source/source.ts';
import { withEarlierSpec } from '../queue/follow-up.ts';
import { runCalled } from '../state/run-names.ts';
import { asRunEvent, type RunStore } from '../state/run-store.ts';

/** What the operator typed, read and checked. Nothing has been changed yet. */
export interface Request {
  argument: string;
  /** The folder that a path in `argument` starts from. */
  typedIn: string;
  spec: SpecLocation;
  /** Each part of the spec, as the operator has it. */
  texts: [Part, string][];
  source: Source;
  config: Config;
  shipState: ShipState | undefined;
  branch: string;
  /** For a run that was queued: the spec's files as they were then, and the commit that the base was at. */
  fixed?: { base: string; files: Map<string, Buffer> };
}

function tryLocate(argument: string, root: string, where: Partial<Where> = {}): SpecLocation | Refusal {
  try {
    return locateSpec(argument, { root, cwd: root, ...where });
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export async function readRequest(
  store: RunStore,
  argument: string,
  cwd: string,
  pinned?: Where['pinned'],
): Promise<Request> {
  const { repository } = store;
  const { root } = repository;
  refuseConfigInSubfolder(root, cwd);
  const states = shipStatesInFlight(repository);
  const hasRun = (id: string): boolean => store.load(id) !== undefined;
  let [spec, specRoot] = [tryLocate(argument, root, { cwd, hasRun, pinned }), root];
  // A 5.5 run may have its spec only on its own branch.
  for (const { path, branch } of spec instanceof Refusal && states.length > 0 ? await listCheckouts(root) : []) {
    const there = states.some((state) => state.branch === branch) ? tryLocate(argument, path) : spec;
    if (!(there instanceof Refusal)) [spec, specRoot] = [there, path];
  }
  if (spec instanceof Refusal) {
    // The id of a run that began from a goal or a task list names no folder under docs/specs/.
    const typed = store.load(runCalled(store.ledger, argument) ?? argument)?.started.spec;
    if (typed && typed.argument !== argument)
      return readRequest(store, typed.argument, typed.typedIn, { tag: typed.parts?.[0]?.tag });
    throw spec;
  }

  spec = await withEarlierSpec(store, argument, spec);
  const { id } = spec;
  const found = states.find((state) => (tryLocate(state.spec, specRoot) as Partial<SpecLocation>).id === id);
  // The file outlives the run that it describes, and says nothing of what the spec has asked for since.
  const shipState = found && !hasEverLanded(store, id) ? found : undefined;
  const texts = textsOf(spec, specRoot);
  const source = joinSources(texts.map(([part, text]) => readSource(part, text)));
  return {
    argument,
    typedIn: cwd,
    spec,
    texts,
    source,
    config: loadConfig(root),
    shipState,
    branch: shipState?.branch ?? `feature/${id}`,
  };
}

function textsOf({ path, content, parts }: SpecLocation, root: string): [Part, string][] {
  return parts.map((part) => [part, part.path === path ? decode(content) : (readText(join(root, part.path)) ?? '')]);
}

function hasEverLanded({ ledger }: RunStore, id: string): boolean {
  for (const entry of ledger.readBackward({ run: id })) {
    const event = asRunEvent(entry);
    if (event?.type === 'checkpoint' && event.landed) return true;
  }
  return false;
}
