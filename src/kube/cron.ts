// The one reader of cron schedules. It reads them as a CronJob does.
import { Cron } from 'croner';
import { messageOf } from '../util/errors.js';

export interface Schedule {
  /** The first time after `time`. */
  next(time: Date): Date;
  /** The last time before `time`. */
  previous(time: Date): Date | undefined;
}

/** The first and the last value of each field. */
const bounds = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;

/** Five fields, or a name such as `@daily`. It throws unless some day matches. */
export function parseSchedule(cron: string, timeZone = 'UTC'): Schedule {
  try {
    // Given a date in place of a pattern, the library would run once.
    if (cron.includes(':')) throw new Error('it holds ":"');
    const fields = cron.trim().replace('@midnight', '@daily').split(/\s+/).map(forCroner);
    // The library's own message offers six or seven.
    if (fields.length !== 5 && !/^@\w+$/.test(cron.trim()))
      throw new Error('it needs five fields, or a name such as @daily');
    const read = (pattern: readonly string[]): Cron =>
      new Cron(pattern.join(' '), { timezone: timeZone, mode: '5-part', sloppyRanges: true });
    // To check every term, also those that the next line drops.
    read(fields);
    // croner takes these for a choice of days, to which the other day field then adds.
    const times = read(fields.map((field) => (/(^|,)\*(\/0*1)?(,|$)/.test(field) ? '*' : field)));
    if (!times.nextRun()) throw new Error('it never comes');
    return {
      next: (time) => times.nextRun(time) as Date,
      previous: (time) => times.previousRuns(1, time)[0],
    };
  } catch (error) {
    const cause = messageOf(error).replace(/^Cron\w+: /, '');
    throw new Error(`The schedule "${cron}" in ${timeZone} cannot be used: ${cause}`, { cause: error });
  }
}

function forCroner(field: string, index: number): string {
  const [first, last] = bounds[index] ?? [0, Infinity];
  const terms = field.replaceAll('?', '*').split(',');
  // A step that is longer than the field leaves only its start.
  return terms
    .map((term) =>
      Number(term.split('/')[1]) > last - first
        ? term.replace(/[-/].*/, '').replace('*', String(first))
        : term,
    )
    .join();
}
