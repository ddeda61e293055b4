import type { Scheduled } from '../../controller/define.js';
import { TerminalError } from '../../controller/outcome.js';
import { parseSchedule, type Schedule } from '../../kube/cron.js';
import { messageOf } from '../../util/errors.js';

/**
 * Where a cron schedule stands at `now`, for a resource that was created at `created` and has been run for `recorded`.
 * Times that were missed count as one.
 */
export function scheduled(
  { cron, timeZone }: { readonly cron: string; readonly timeZone: string },
  {
    created,
    recorded,
    now,
  }: { readonly created: number; readonly recorded: number | undefined; readonly now: number },
): Omit<Scheduled, 'postpone'> {
  let times: Schedule;
  try {
    times = parseSchedule(cron, timeZone);
  } catch (error) {
    throw new TerminalError('InvalidSchedule', messageOf(error));
  }
  const next = times.next(new Date(now));
  const previous = times.previous(next);
  const due = !!previous && previous.getTime() > (recorded ?? created);
  const lastRun = recorded === undefined ? undefined : new Date(recorded);
  return { due, last: due ? previous : lastRun, lastRun, next };
}
