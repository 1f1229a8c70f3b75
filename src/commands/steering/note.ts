import { learnSecrets, pathsToCopy } from '../../gates/provision.ts';
import { EXIT, Refusal } from '../../host/errors.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { followUpAdvice } from '../../supervisor/queue/follow-up.ts';
import { runCalled } from '../../supervisor/state/run-names.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';

const LONGEST_NOTE = 20_000;

/** `cplat note 007 "use the parser"` would go to the latest run, whichever that is. */
function refuseRunAsText({ ledger }: RunStore, [first = '', ...rest]: string[]): void {
  const id = rest.length === 1 && /\s/.test(rest[0] ?? '') ? runCalled(ledger, first) : undefined;
  if (id) throw new Refusal(`note takes its run as an option.\nType: cplat note --run ${id} "<text>"`);
}

export function note(words: string[], { run, json }: { run?: string; json?: boolean }): number {
  const stray = words.find((word) => /^--[\w-]+(?:=\S*)?$/.test(word));
  if (stray)
    throw new Refusal(`note has no option ${stray}.\nPut the whole note in quotes: cplat note "<text>" [--run <run>]`);
  const text = words.join(' ').trim();
  if (!text || text.length > LONGEST_NOTE) {
    throw new Refusal(`A note takes 1 to ${LONGEST_NOTE} characters.\nType: cplat note "<what the agent should know>"`);
  }
  const secrets = new Secrets();
  const store = openStore(secrets);
  if (run === undefined) refuseRunAsText(store, words);
  const history = store.find(run);
  const { run: id, state } = statusFromLedger(store, history);
  if (state === 'landed') {
    throw new Refusal(`${id} has landed, so no session would read a note.\n${followUpAdvice(id, text)}`);
  }
  const root = store.operatorsRoot(history);
  learnSecrets(secrets, root, pathsToCopy(root, history.ready?.rules.copy ?? []));
  const entry = store.ledger.append({ run: id, type: 'note', text });
  const rework = `Its sessions are over. To have something changed: cplat deny ${id} --reason "<what to change>"`;
  const next = {
    running: 'The next session reads it; the one at work now does not.',
    queued: 'Its sessions will read it.',
    stopped: `Next: cplat resume ${id}`,
    escalated: `Next: cplat resume ${id}`,
    waiting: rework,
    built: rework,
    denied: rework,
  };
  if (json) printJson(entry);
  else print(`Noted for ${id}.\n${next[state]}`);
  return EXIT.done;
}
