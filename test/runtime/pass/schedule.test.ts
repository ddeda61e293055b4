import { access, defineController, defineKind, Job, ready, z } from 'cdk8s-operator-kit';
import { runPass } from 'cdk8s-operator-kit/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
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

test.each(['daily', '@every 1h', '0 0 3 * * *'])('%s is told how many fields a schedule has', (cron) => {
  expect(() => stand('01T13:00', undefined, cron)).toThrow('it needs five fields, or a name such as @daily');
});

describe("a port of kubebuilder's CronJob", () => {
  const Cron = defineKind({
    group: 'test.opkit.dev',
    version: 'v1',
    kind: 'Cron',
    spec: z.object({
      concurrencyPolicy: z.enum(['Allow', 'Forbid', 'Replace']).default('Allow'),
      startingDeadlineSeconds: z.int().optional(),
      suspend: z.boolean().default(false),
    }),
    status: z.object({ lastScheduleTime: z.string().optional() }),
  });
  const controller = defineController(Cron, {
    uses: { jobs: access(Job, 'read', 'create', 'delete') },
    async reconcile({ spec }, { jobs }, pass) {
      const { due, last, lastRun, postpone } = pass.schedule('0 * * * *');
      const active = jobs.list({ where: (job) => !job.status?.completionTime });
      const unchanged = ready({ lastScheduleTime: lastRun?.toISOString() });
      if (!due || !last) return unchanged;
      const isLate = Date.now() - last.getTime() > (spec.startingDeadlineSeconds ?? Infinity) * 1000;
      if (spec.suspend || isLate || (spec.concurrencyPolicy === 'Forbid' && active.length > 0)) {
        postpone();
        return unchanged;
      }
      if (spec.concurrencyPolicy === 'Replace') for (const job of active) await jobs.delete(job);
      await jobs.create({ metadata: { name: `at-${last.getUTCHours()}` } });
      return ready({ lastScheduleTime: last.toISOString() });
    },
  });
  const done = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'at-13' },
    status: { completionTime: 'now' },
  };

  // Each step is a time, a spec, and whether the first Job has ended by then.
  test.each<[string, [string, object, boolean?][], string[]]>([
    [
      'Forbid',
      [
        ['14:00', { concurrencyPolicy: 'Forbid' }],
        ['14:20', { concurrencyPolicy: 'Forbid' }, true],
        ['14:30', {}],
      ],
      ['14:20 create at-14'],
    ],
    ['Replace', [['14:00', { concurrencyPolicy: 'Replace' }]], ['14:00 delete at-13', '14:00 create at-14']],
    [
      'suspend',
      [
        ['14:00', { suspend: true }],
        ['15:00', { suspend: true }],
        ['15:10', {}],
      ],
      ['15:10 create at-15'],
    ],
    [
      'a deadline',
      [
        ['14:02', { startingDeadlineSeconds: 60 }],
        ['15:01', { startingDeadlineSeconds: 60 }],
      ],
      ['15:01 create at-15'],
    ],
  ])('%s', async (_name, steps, expected) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const metadata = { name: 'hourly', creationTimestamp: '2030-01-01T12:30:00Z' };
    const writes: string[] = [];
    let after: any;
    for (const [time, spec, ended] of [['13:00', {}] as const, ...steps]) {
      vi.setSystemTime(at(`01T${time}`));
      after = await runPass(controller, { resource: { metadata, spec }, given: ended ? [done] : [], after });
      expect(after.state).toBe('ready');
      for (const write of after.writes as string[])
        if (write.includes('Job')) writes.push(`${time} ${write.replace('Job default/', '')}`);
    }
    expect(writes).toEqual(['13:00 create at-13', ...expected]);
  });
});
