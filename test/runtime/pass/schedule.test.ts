import { expect, test } from 'vitest';
import { scheduled } from '../../../src/runtime/pass/schedule.js';

const at = (time: string) => Date.parse(`2030-01-${time}:00Z`);
const stand = (now: string, recorded?: string, cron = '0 3 * * *', timeZone = 'UTC') =>
  scheduled(
    { cron, timeZone },
    { created: at('01T12:00'), recorded: recorded ? at(recorded) : undefined, now: at(now) },
  );

test.each([
  ['a time before the resource existed', '01T13:00', undefined, false, undefined],
  ['the very moment', '02T03:00', undefined, true, '02T03:00'],
  ['a time that is dealt with', '02T04:00', '02T03:00', false, '02T03:00'],
  ['three missed times', '05T04:00', '02T03:00', true, '05T03:00'],
  ['a clock that went back', '02T04:00', '03T03:00', false, '03T03:00'],
])('%s', (_name, now, recorded, due, last) => {
  const found = stand(now, recorded);
  expect([found.due, found.last?.getTime()]).toEqual([due, last && at(last)]);
  expect(found.next.getTime()).toBeGreaterThan(at(now));
});

test.each([
  ['30 2 1,15 * */1', '15T02:30'],
  ['30 2 15 * ?', '15T02:30'],
  ['30 2 ? * 5', '04T02:30'],
  ['30 2 15 * */2', '03T02:30'],
  ['*/90 * * * *', '01T14:00'],
  ['@midnight', '02T00:00'],
])('%s is read as a CronJob reads it', (cron, next) => {
  expect(stand('01T13:00', undefined, cron).next.getTime()).toBe(at(next));
});

test('a time zone moves the times', () => {
  expect(stand('01T13:00', undefined, '0 3 * * *', 'Asia/Tokyo').next.getTime()).toBe(at('01T18:00'));
});

test.each([
  ['* * * * * *'],
  ['61 * * * *'],
  ['* 12/0,* * * *'],
  ['61,* * * * *'],
  ['0 0 30 2 *'],
  ['2030-01-01T00:00:00'],
  ['0 3 * * *', 'Mars/Olympus'],
])('%s %s is refused', (cron, timeZone = 'UTC') => {
  expect(() => stand('01T13:00', undefined, cron, timeZone)).toThrow(
    `The schedule "${cron}" in ${timeZone} cannot be used`,
  );
});
