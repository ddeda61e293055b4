// No Job runs here: the test says what came of each. test/e2e runs real ones.
import { RedisServer } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readyOf, useSite, type Place } from '../monitor-stack/site.js';
import { place as repository } from '../../constructs/backup/site.js';

const { plane, site, place } = useSite('redis');
const backup = { ...repository, schedule: '30 2 * * *' };
const statusOf = (here: Place) => async () => (await here.get('redis', 'demo')).status.backup;
const jobsOf = (here: Place) => async () => (await here.get('jobs')).items;

async function scheduled(here: Place, name: string, { owned = false } = {}) {
  const {
    metadata,
    spec: { jobTemplate },
  } = await here.get('cronjobs', 'demo-redis-backup');
  const owner = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    name: metadata.name,
    uid: metadata.uid,
    controller: true,
  };
  return plane.request<any>('POST', here.path('jobs'), {
    ...jobTemplate,
    metadata: { ...jobTemplate.metadata, name, ownerReferences: owned ? [owner] : [] },
  });
}

function addPod(here: Place, job: any) {
  const { name, uid } = job.metadata;
  const { metadata, spec } = job.spec.template;
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }];
  return plane.request('POST', here.path('pods'), { metadata: { ...metadata, name, ownerReferences }, spec });
}

const container = (state: object) => [
  { name: 'backup', image: 'x', imageID: '', ready: false, restartCount: 0, state },
];

async function endPod(here: Place, name: string, finishedAt: string, exitCode: number, message: string) {
  const containerStatuses = container({ terminated: { exitCode, finishedAt, message } });
  await here.patch('pods', `${name}/status`, {
    status: { phase: exitCode ? 'Failed' : 'Succeeded', containerStatuses },
  });
}

async function endJob(here: Place, name: string, time: string, failure?: object) {
  const types = failure ? ['FailureTarget', 'Failed'] : ['SuccessCriteriaMet', 'Complete'];
  const conditions = types.map((type) => ({ type, status: 'True', lastTransitionTime: time, ...failure }));
  const status = { conditions, startTime: time, ...(!failure && { completionTime: time, succeeded: 1 }) };
  await here.patch('jobs', `${name}/status`, { status });
}

test('a schedule that steps from a number is due when a CronJob runs it', async () => {
  const here = await place();
  const { status } = await here.create({ backup: { ...backup, schedule: '7/30 * * * *' } });
  expect(status.backup).toEqual({ dueTime: expect.stringMatching(/:[03]7:00Z$/) });
});

test.each(['0 0 29 2 */1', '0 0 29 2 1,*'])('%s is due only on the day that it names', async (schedule) => {
  const here = await place();
  const { status } = await here.create({ backup: { ...backup, schedule } });
  expect(status.backup).toEqual({ dueTime: expect.stringMatching(/-02-29T00:00:00Z$/) });
});

test('status keeps the last success and failure after their Jobs have gone, and through a restart', async () => {
  const here = await place();
  const { status } = await here.create({ backup });
  expect(status.backup).toEqual({ dueTime: expect.stringMatching(/T02:30:00Z$/) });
  await here.rollOut();

  await addPod(here, await scheduled(here, 'good'));
  await here.patch('pods', 'good/status', {
    status: { containerStatuses: container({ waiting: { reason: 'ImagePullBackOff' } }) },
  });
  await expect
    .poll(statusOf(here))
    .toMatchObject({ active: expect.stringMatching(/^Job good cannot start: .*Pull/) });
  await endPod(here, 'good', '2090-01-01T02:31:00Z', 0, 'Saved snapshot 0a1b2c3d\n');
  await endJob(here, 'good', '2090-01-01T02:31:00Z');
  await addPod(here, await scheduled(here, 'bad'));
  await endPod(here, 'bad', '2090-01-02T02:31:00Z', 1, 'noise\nCannot open the repository\n');
  await endJob(here, 'bad', '2090-01-02T02:32:00Z', { reason: 'BackoffLimitExceeded', message: 'Too often' });
  const expected = {
    lastSuccess: { time: '2090-01-01T02:31:00Z', snapshot: '0a1b2c3d', message: 'Saved snapshot 0a1b2c3d' },
    lastFailure: { time: '2090-01-02T02:31:00Z', message: 'Cannot open the repository' },
    dueTime: '2090-01-02T02:30:00Z',
  };
  await expect.poll(statusOf(here)).toEqual(expected);
  const failing = await here.get('redis', 'demo');
  expect(readyOf(failing).status).toBe('True');
  expect(failing.status.warnings).toEqual(['The last backup failed: Cannot open the repository']);
  const events = () => plane.kubectl(['get', 'events', '-n', here.namespace]);
  await expect.poll(events).toMatch(/Warning +BackupFailed .*A backup failed: Cannot open the repository/);
  expect(await events()).toMatch(/Warning +BackupFailed .*Job good cannot start/);

  for (const kind of ['pods', 'jobs'] as const)
    for (const name of ['good', 'bad']) await here.remove(kind, name);
  await here.expectQuietRestart();
  expect(await statusOf(here)()).toEqual(expected);

  const metrics = () => site.running.manager.metrics.text();
  const series = `opkit_backup_due_timestamp_seconds{controller="redis",namespace="${here.namespace}",name="demo"}`;
  expect(await metrics()).toContain(`${series} ${Date.parse(expected.dueTime) / 1000}\n`);

  // A refused spec hides nothing, and the CronJob goes on as it was.
  const refused = await here.change({ backup: { schedule: 'daily' } }, 'InvalidSpec');
  expect(readyOf(refused).message).toMatch(/^spec.backup.schedule is "daily"; use five cron fields/);
  expect(refused.status.backup).toEqual(expected);
  for (const schedule of ['@yearly', '0 0 0 1 1 * 2099', '+275760-09-12T00:00:00'])
    expect((await here.change({ backup: { schedule } }, 'InvalidSpec')).status.backup).toEqual(expected);

  await scheduled(here, 'never-started');
  await endJob(here, 'never-started', '2090-01-03T14:30:00Z', {
    reason: 'DeadlineExceeded',
    message: 'Too long',
  });
  await expect
    .poll(statusOf(here))
    .toMatchObject({ lastFailure: { message: 'Job never-started: Too long' } });

  expect((await here.get('statefulsets', 'demo-redis')).metadata.generation).toBe(1);
  expect((await here.change({ backup: null })).status.backup).toBeUndefined();
  await expect.poll(metrics).not.toContain(series);
  expect((await here.get('cronjobs')).items).toEqual([]);
});

test('each value of the annotation is backed up once, and the server stays Ready meanwhile', async () => {
  const here = await place();
  const { metadata } = await here.create({ backup });
  await here.rollOut();
  const ask = (value: string) =>
    here.patch('redis', 'demo', { metadata: { annotations: { 'opkit.dev/backup-now': value } } });
  await ask('before the upgrade');
  await expect.poll(statusOf(here)).toMatchObject({ active: expect.stringContaining('has no Pod yet') });
  expect(readyOf(await here.get('redis', 'demo')).status).toBe('True');
  const [job] = await jobsOf(here)();
  expect(job.spec.template.spec.containers[0].env).toContainEqual({ name: 'OWNER', value: metadata.uid });

  await addPod(here, job);
  await expect.poll(statusOf(here)).toMatchObject({ active: expect.stringContaining('is running') });
  await endPod(here, job.metadata.name, '2090-01-01T00:00:00Z', 0, 'Saved snapshot 0a1b2c3d');
  await endJob(here, job.metadata.name, '2090-01-01T00:00:00Z');
  await expect.poll(jobsOf(here)).toEqual([]);
  await here.expectQuietRestart();
  expect(await statusOf(here)()).toMatchObject({
    lastRequest: 'before the upgrade',
    lastSuccess: { snapshot: '0a1b2c3d' },
  });
  await ask('after it');
  await expect.poll(jobsOf(here)).toHaveLength(1);

  // One that fails stays for its log, until a mended spec tries it again.
  const [{ metadata: failed }] = await jobsOf(here)();
  await endJob(here, failed.name, '2090-01-02T00:00:00Z', {
    reason: 'BackoffLimitExceeded',
    message: 'Too often',
  });
  await expect.poll(statusOf(here)).toMatchObject({ lastRequest: 'before the upgrade', lastFailure: {} });
  expect(readyOf(await here.get('redis', 'demo')).status).toBe('True');
  await here.change({ backup: { secretRef: { name: 'mended' } } });
  await expect.poll(async () => JSON.stringify(await jobsOf(here)())).toContain('"secretName":"mended"');
});

test('a new spec replaces a backup that is stuck, and lets one that runs go on', async () => {
  const here = await place();
  await here.create({
    backup: { ...backup, schedule: '0 0 29 2 *', resources: { requests: { cpu: 1000 } } },
  });
  await here.rollOut();
  for (const name of ['stuck', 'running']) await addPod(here, await scheduled(here, name, { owned: true }));
  await here.patch('pods', 'running/status', { status: { containerStatuses: container({ running: {} }) } });
  await site.running.settled();
  await here.change({ backup: { resources: null } }, 'Reconciled');
  const names = async () => (await jobsOf(here)()).map(({ metadata }: any) => metadata.name);
  await expect.poll(names).toEqual([expect.stringMatching(/^demo-redis-backup-/), 'running']);
});

test('an image for the restore step is tried in a Job before it replaces the Pod', async () => {
  const here = await place();
  await here.create({});
  await here.rollOut();
  const workload = () => here.get('statefulsets', 'demo-redis');
  const tried = async () =>
    (await here.get('jobs', 'demo-redis-restic')).spec.template.spec.containers[0].image;
  await here.change({ backup: { ...backup, image: 'restic/restic:typo' } }, 'WaitingForStep');
  expect(await tried()).toBe('restic/restic:typo');
  expect((await workload()).metadata.generation).toBe(1);

  await here.change({ backup: { image: 'mirror/restic:1' } }, 'WaitingForStep');
  await expect.poll(tried).toBe('mirror/restic:1');
  await endJob(here, 'demo-redis-restic', '2090-01-01T00:00:00Z');
  await here.reaches('Progressing');
  expect((await workload()).spec.template.spec.initContainers[0].image).toBe('mirror/restic:1');
  await expect.poll(jobsOf(here)).toEqual([]);
});

test('a server that runs without a volume is given no backups', async () => {
  const here = await place();
  await here.create({ storage: { ephemeral: true } });
  for (const storage of [{ ephemeral: true }, null])
    expect(readyOf(await here.change({ backup, storage }, 'InvalidSpec')).message).toMatch(
      'backup needs a volume',
    );
});

test('a CronJob takes every schedule that the check takes', async () => {
  const here = await place();
  await here.create({ backup });
  const atom = fc.constantFrom('0', '1', '5', '6', '7', '12', '31', '60', 'mon', 'SUN', 'jan', '*', '?', 'L');
  const item = fc.tuple(
    atom,
    fc.option(
      atom.map((end) => `-${end}`),
      { freq: 2 },
    ),
    fc.constantFrom('', '', '/2', '/0'),
  );
  const field = fc.array(
    item.map((parts) => parts.join('')),
    { minLength: 1, maxLength: 2 },
  );
  const schedules = fc
    .sample(fc.tuple(fc.nat(4), field), { seed: 1, numRuns: 1500 })
    .map(([at, items]) => [0, 1, 2, 3, 4].map((index) => (index === at ? items.join() : '*')).join(' '))
    .filter((schedule) => RedisServer.check({ backup: { ...backup, schedule } }).length === 0);
  expect(schedules.length).toBeGreaterThan(50);
  for (const schedule of new Set(schedules)) {
    await here.patch('cronjobs', 'demo-redis-backup?dryRun=All', { spec: { schedule } });
  }
});
