import { dollars, duration, oneLine, shortSha } from '../../host/text/text.ts';
import type { LedgerEntry } from '../../ledger/entry.ts';
import { localTime, type Paint, type Tone } from '../style.ts';

const ENVELOPE = ['v', 'at', 'run', 'type', 'unit'];
const LONGEST_VALUE = 300;
const DEEPEST = 3;

interface Wording {
  /** Shown first, as bare values. */
  lead?: string[];
  /** Left to `--json`. */
  omit?: string[];
}

/** Every field that is not named here is shown as `name=value`, so a new type or field needs no entry. */
const WORDINGS = new Map<string, Wording>(
  Object.entries({
    'run.started': { lead: ['command', 'branch'], omit: ['options', 'spec', 'worktree', 'root'] },
    'run.ready': { lead: ['commit'], omit: ['rules', 'origin'] },
    'run.resumed': { lead: ['command'] },
    'run.queued': { lead: ['command'], omit: ['options', 'call', 'owner'] },
    'run.taken': { omit: ['owner'] },
    'queue.ended': { lead: ['message'], omit: ['runs', 'left', 'usd'] },
    'run.ended': { lead: ['state', 'commit', 'diffstat', 'detail'] },
    units: { lead: ['units'], omit: ['budget'] },
    'session.started': { lead: ['model'], omit: ['session', 'commit', 'tree'] },
    'session.spend': { lead: ['usd', 'durationMs'], omit: ['session'] },
    'session.ended': { lead: ['ending', 'usd', 'durationMs'], omit: ['session', 'commit', 'tree', 'retryAt'] },
    gate: { lead: ['passed', 'name', 'durationMs', 'command'], omit: ['session', 'tree', 'checkout', 'exitCode'] },
    checkpoint: { lead: ['commit'], omit: ['tree'] },
    'checkpoint.dropped': { lead: ['commit', 'reason'] },
    freeze: { lead: ['commit'] },
    commit: { lead: ['purpose', 'commit'], omit: ['parent'] },
    saved: { lead: ['what', 'ref'] },
    approval: { lead: ['verdict', 'commit'] },
    wait: { lead: ['reason'] },
    escalated: { lead: ['reason'], omit: ['detail'] },
    'pr.opened': { lead: ['url'], omit: ['number'] },
    'pipeline.started': { lead: ['taskName', 'branch'], omit: ['worktree', 'origin', 'owner'] },
    'pipeline.ended': { lead: ['outcome', 'usd', 'durationMs', 'reason'], omit: ['taskName', 'worktree', 'gates'] },
    note: { lead: ['text'] },
  }),
);
const USUAL: Wording = { lead: ['status', 'outcome', 'state', 'step', 'commit', 'reason'] };

/** A stored value of any shape. Empty when it says nothing. */
function valueText(name: string, value: unknown, depth = 0): string {
  if (name === 'passed' && typeof value === 'boolean') return value ? 'passed' : 'FAILED';
  if (typeof value === 'number') {
    if (/usd$/i.test(name)) return dollars(value);
    if (!name.endsWith('Ms')) return `${value}`;
    // Most of a player's steps would otherwise read 0.0s.
    return value < 100 ? `${Math.round(value)}ms` : duration(value);
  }
  if (typeof value === 'string') {
    if (/^(?:sha256:)?[0-9a-f]{40,64}$/.test(value)) return shortSha(value.replace('sha256:', ''));
    return name === 'until' ? localTime(value) : oneLine(value, LONGEST_VALUE);
  }
  if (!value || typeof value !== 'object') return value ? 'yes' : '';
  if (depth === DEEPEST) return '…';
  if (Array.isArray(value)) {
    const items = value.map((item) => valueText(name, name === 'flags' ? (item?.message ?? item) : item, depth + 1));
    return oneLine(items.join(', '), LONGEST_VALUE);
  }
  const fields = fieldsText(Object.entries(value), depth + 1).join(' ');
  return fields && `{${oneLine(fields, LONGEST_VALUE)}}`;
}

function fieldsText(fields: [string, unknown][], depth = 0): string[] {
  return fields.flatMap(([name, value]) => {
    const text = valueText(name, value, depth);
    const label = oneLine(name.replace(/Ms$/, ''), 40);
    if (text === '') return [];
    return value === true ? label : `${label}=${typeof value === 'string' && text.includes(' ') ? `"${text}"` : text}`;
  });
}

function toneOf({ type, passed, state, status }: LedgerEntry): Tone {
  const outcome = state ?? status;
  if (passed === false || outcome === 'escalated' || outcome === 'failed' || /escalated|denied|refused/.test(type))
    return 'red';
  if (type === 'checkpoint' || outcome === 'landed' || outcome === 'built') return 'green';
  return /^(?:wait|saved|checkpoint\.dropped)$/.test(type) ? 'yellow' : 'cyan';
}

/** One line for an entry of any type, whatever fields it has or lacks. */
export function entryText(entry: LedgerEntry, paint: Paint, { withRun }: { withRun: boolean }): string {
  const { lead = [], omit = [] } = WORDINGS.get(entry.type) ?? USUAL;
  const rest = Object.entries(entry).filter(([name]) => ![ENVELOPE, lead, omit].some((names) => names.includes(name)));
  const words = [valueText('unit', entry.unit), ...lead.map((name) => valueText(name, entry[name]))];
  const details = fieldsText(rest).join(' ');
  return [
    paint('dim', localTime(entry.at).slice(5)),
    withRun ? oneLine(entry.run, 48) : '',
    paint(toneOf(entry), oneLine(entry.type, 40).padEnd(15)),
    ...words,
    details && paint('dim', details),
  ]
    .filter(Boolean)
    .join('  ')
    .trimEnd();
}
