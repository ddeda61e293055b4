import { Cron } from 'croner';
import type { Scheduled } from '../../controller/define.js';
import { TerminalError } from '../../controller/outcome.js';
import { messageOf } from '../../util/errors.js';

export function scheduleAnnotation(operatorName: string): string {
  return `schedule.opkit.dev/${operatorName}`;
}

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
): Scheduled {
  try {
    // Given a date in place of a pattern, the library would run once.
    if (cron.includes(':')) throw new Error('it holds ":"');
    const times = new Cron(cron.trim(), { timezone: timeZone, mode: '5-part', sloppyRanges: true });
    const next = times.nextRun(new Date(now));
    if (!next) throw new Error('it never comes');
    const [previous] = times.previousRuns(1, next);
    const due = !!previous && previous.getTime() > (recorded ?? created);
    return { due, last: due ? previous : recorded === undefined ? undefined : new Date(recorded), next };
  } catch (error) {
    const cause = messageOf(error).replace(/^Cron\w+: /, '');
    throw new TerminalError(
      'InvalidSchedule',
      `The schedule "${cron}" in ${timeZone} cannot be used: ${cause}`,
    );
  }
}
