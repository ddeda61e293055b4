// Jobs and Pods each have a watch of their own, so a pass may see that a Job has ended before it sees how its Pod did.
import { expect, test } from 'vitest';
import { backupStatus, type BackupStatus } from '../../../operators/shared/backup.js';

const creationTimestamp = '2026-01-01T00:00:00Z';
const [finishedAt, lastTransitionTime] = ['2026-01-01T00:01:00Z', '2026-01-01T00:01:02Z'];
const running = { phase: 'Running' };
const ended = (exitCode: number, message: string) => ({
  phase: exitCode ? 'Failed' : 'Succeeded',
  containerStatuses: [{ name: 'backup', state: { terminated: { exitCode, finishedAt, message } } }],
});

/** The status after one pass for each view of the Pods of a Job that has ended so. */
function after(end: object, ...views: object[][]) {
  const annotations = { 'opkit.dev/backup-now': 'first' };
  const job = {
    metadata: { name: 'job', uid: 'job', creationTimestamp, annotations },
    status: { conditions: [{ status: 'True', lastTransitionTime, ...end }] },
  };
  const metadata = { name: 'pod', creationTimestamp, ownerReferences: [{ uid: 'job' }] };
  let backup: BackupStatus | undefined;
  for (const view of views) {
    const pods = view.map((status) => ({ metadata, status }));
    const handles: any = { jobs: { list: () => [job] }, pods: { list: () => pods } };
    const self: any = { metadata: { creationTimestamp }, status: { backup } };
    backup = backupStatus(self, '0 0 * * *', { service: 'demo' } as any, handles);
  }
  return backup!;
}

test("a Pod's cause replaces the Job's word that it has given up", () => {
  const end = { type: 'Failed', reason: 'BackoffLimitExceeded', message: 'Too often' };
  const failed = ended(1, 'No repository');
  expect(after(end, [running]).lastFailure?.message).toBe('Job job: Too often');
  expect(after(end, [running], [failed], []).lastFailure).toEqual({
    time: finishedAt,
    message: 'No repository',
  });
});

test('a request is recorded with its snapshot, unless the Pod that knew it is gone', () => {
  const end = { type: 'Complete' };
  expect(after(end, [running]).lastRequest).toBeUndefined();
  expect(after(end, [running], [ended(0, 'Saved snapshot 0a1b2c3d')])).toMatchObject({
    lastRequest: 'first',
    lastSuccess: { snapshot: '0a1b2c3d' },
  });
  for (const left of [[], [ended(1, 'No repository')]]) expect(after(end, left).lastRequest).toBe('first');
});
