import { MonitoringStack, RedisServer } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { place, render } from './site.js';

const backup = { ...place, schedule: '30 2 * * *' };

describe.each(['redis', 'prometheus'] as const)('%s', (program) => {
  test('a new schedule or new credentials leave its Pod as it is, and its Service selects no backup', () => {
    const { server, job, one } = render(program, { backup, restoreFrom: { name: 'old' } });
    const changed = { ...backup, schedule: '0 0 * * *', keep: 2, resources: { limits: { cpu: 1 } } };
    expect(server).toEqual(render(program, { backup: changed, restoreFrom: { name: 'old' } }).server);
    const secrets = server.spec.volumes.filter(({ secret }: any) => secret?.secretName === 'backups');
    expect(one('StatefulSet').metadata.annotations).toEqual({
      'opkit.dev/roll-ignore': secrets.map(({ name }: any) => name).join(),
    });
    expect(job.metadata.labels).not.toMatchObject(one('Service').spec.selector);
    expect(job.metadata.labels['app.kubernetes.io/name']).not.toBe(program);
  });

  test("a backup runs where the server may, as its user, and a restore within the server's resources", () => {
    const settings = {
      nodeSelector: { pool: 'data' },
      tolerations: [{ operator: 'Exists' }],
      imagePullSecrets: [{ name: 'a' }],
    };
    const resources = { limits: { memory: '1Gi' } };
    for (const platformIds of [false, true]) {
      const { server, job } = render(program, {
        ...settings,
        resources,
        platformIds,
        backup,
        restoreFrom: place,
      });
      expect(job.spec).toMatchObject(settings);
      expect(job.spec.securityContext).toEqual(server.spec.securityContext);
      expect(server.spec.initContainers[0].resources).toEqual(resources);
    }
  });

  test('the longest name still gives names that a CronJob and a Job may have', () => {
    const { one } = render(program, { backup: { ...backup, request: 'now' } }, 'a'.repeat(253));
    expect(one('CronJob').metadata.name.length).toBeLessThanOrEqual(52);
    expect(one('Job').metadata.name.length).toBeLessThanOrEqual(63);
  });
});

test("Prometheus' backup needs a volume, and runs on the node that has it", () => {
  expect(MonitoringStack.check({ prometheus: { backup, storage: { ephemeral: true } } })).toEqual([
    { path: 'prometheus.backup', message: 'needs a volume; remove storage.ephemeral' },
  ]);
  const { job, one, server } = render('prometheus', { backup });
  // With a level of its own, the backup would have the volume relabelled under the server.
  expect(job.spec.securityContext.seLinuxOptions).toEqual({ level: expect.stringMatching(/^s0:c\d+,c\d+$/) });
  expect(server.spec.securityContext).toEqual(job.spec.securityContext);
  expect(
    render('prometheus', { backup, platformIds: true }).job.spec.securityContext.seLinuxOptions,
  ).toBeUndefined();
  expect(job.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution).toEqual([
    { topologyKey: 'kubernetes.io/hostname', labelSelector: one('StatefulSet').spec.selector },
  ]);
});

test.each([
  ['repository', '/backups'],
  ['repository', 's3:https://s3.example.com'],
  ['repository', 's3:https://id:hunter2@s3.example.com/bucket'],
  ['schedule', '@daily'],
  ['schedule', '0 30 2 * * *'],
  ['schedule', '0 0 30 2 *'],
  ['schedule', '0 0 * * 7'],
  ['keep', 0],
])('refuses the %s %s', (field, value) => {
  const problems = RedisServer.check({ backup: { ...backup, [field]: value } });
  expect(problems.map(({ path }) => path)).toEqual([`backup.${field}`]);
  expect(JSON.stringify(problems)).not.toContain('hunter2');
});

test.each([
  ['repository', 's3:s3.eu-west-1.amazonaws.com/bucket'],
  ['repository', 's3:http://[fd00::1]:9000/bucket/a/b'],
  ['schedule', ' */15  8-18 * JAN-jun mon-fri\n'],
  ['schedule', '05 04 1,15 * 0'],
  ['schedule', '0 0 29 2 *'],
  ['schedule', '0/15 1/6 * * *'],
])('takes the %s %s', (field, value) => {
  expect(RedisServer.check({ backup: { ...backup, [field]: value } })).toEqual([]);
});
