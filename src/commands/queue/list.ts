import { EXIT } from '../../host/errors.ts';
import { isPaused, readQueue } from '../../supervisor/queue/queue.ts';
import { standingsOf } from '../../supervisor/state/every-run.ts';
import { liveStatus } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';

export function queue({ json }: { json?: boolean }): number {
  const store = openStore();
  const places = readQueue(store);
  const standings = standingsOf(store, new Set(places.map(({ run }) => run)));
  const runs = places.flatMap((place) => {
    const standing = standings.find(({ status }) => status.run === place.run);
    return standing ? { ...liveStatus(store, standing), command: place.command, paused: isPaused(place) } : [];
  });
  if (json) printJson(runs);
  else if (runs.length === 0) print('The queue is empty.\nAdd to it: cplat ship <spec> --detach');
  else {
    const longest = Math.max(...runs.map(({ run }) => run.length));
    const lines = runs.map(({ run, state, command, after, escalation }, index) =>
      [
        `${index + 1}`.padStart(`${runs.length}`.length),
        run.padEnd(longest),
        state.padEnd(9),
        command,
        after && `after ${after}`,
        escalation?.reason,
      ]
        .filter(Boolean)
        .join('  '),
    );
    const paused = runs.filter((run) => run.paused).length;
    const which = paused === runs.length ? 'The queue is' : `${paused} of these ${paused === 1 ? 'is' : 'are'}`;
    print(
      [
        ...lines,
        '',
        ...(paused > 0 ? [`${which} paused. To go on: cplat resume --detach`] : []),
        'To take one off: cplat stop <run>',
      ].join('\n'),
    );
  }
  return EXIT.done;
}
