import { RedisServer } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readyOf, useSite } from '../monitor-stack/site.js';
import { needControllerManager } from '../../support/needs.js';
import { root } from '../../support/operator.js';

const { plane, place } = useSite('redis');

test('the sample comes up, and reports its endpoint and readiness', async () => {
  const here = await place('cache');
  await plane.kubectl(['apply', '-n', here.namespace, '-f', `${root}dist/samples/redis.k8s.yaml`]);
  expect(readyOf(await here.reaches('Progressing')).status).toBe('False');
  expect(await here.names()).toEqual([
    'PersistentVolumeClaim cache-redis-data',
    'Secret cache-redis-password',
    'Service cache-redis',
    'StatefulSet cache-redis',
  ]);
  const endpoint = `cache-redis.${here.namespace}.svc:6379`;
  expect((await here.rollOut()).status).toMatchObject({ endpoint, passwordSecret: 'cache-redis-password' });
  const table = await plane.kubectl(['get', 'redis', '-n', here.namespace]);
  expect(table).toMatch(new RegExp(`PORT +READY +ENDPOINT +AGE\ncache +6379 +True +${endpoint}`));

  await here.addPod(await here.get('statefulsets', 'cache-redis'));
  const { selector } = (await here.get('services', 'cache-redis')).spec;
  const query = encodeURIComponent(
    Object.entries(selector)
      .map((pair) => pair.join('='))
      .join(),
  );
  expect((await plane.request<any>('GET', `${here.path('pods')}?labelSelector=${query}`)).items).toHaveLength(
    1,
  );
  await here.expectQuietRestart();
});

test("a user's password is waited for, and a change of it restarts Redis", async () => {
  const here = await place();
  const waiting = await here.create({ passwordSecretRef: { name: 'mine' } }, 'SecretMissing');
  expect(readyOf(waiting).message).toContain(`Secret ${here.namespace}/mine`);
  await here.secret('mine', { password: 'first' });
  await here.reaches('Progressing');
  expect(await here.names()).toEqual([
    'PersistentVolumeClaim demo-redis-data',
    'Service demo-redis',
    'StatefulSet demo-redis',
  ]);
  await here.patch('secrets', 'mine', { stringData: { password: 'second' } });
  await expect.poll(async () => (await here.get('statefulsets', 'demo-redis')).metadata.generation).toBe(2);
});

test('a password that the server could not start with is refused, and the server is left as it is', async () => {
  const here = await place();
  await here.secret('mine', { password: 'é' });
  await here.create({ passwordSecretRef: { name: 'mine' } });
  const cases = {
    'is not UTF-8': 'se\xffcret',
    'holds a NUL byte': 'se\0cret',
    'is empty': '',
    'is over': 'x'.repeat(16_385),
  };
  for (const [problem, bytes] of Object.entries(cases)) {
    await here.patch('secrets', 'mine', {
      data: { password: Buffer.from(bytes, 'latin1').toString('base64') },
    });
    await expect
      .poll(async () => readyOf(await here.get('redis', 'demo')))
      .toMatchObject({
        reason: 'InvalidPassword',
        message: expect.stringContaining(`Secret mine ${problem}`),
      });
  }
  await here.patch('secrets', 'mine', { stringData: { password: 'é' } });
  await here.reaches('Progressing');
  expect((await here.get('statefulsets', 'demo-redis')).metadata.generation).toBe(1);
});

test('its Pod settings reach a Pod that the restricted profile admits', async () => {
  const here = await place();
  const term = { matchExpressions: [{ key: 'zone', operator: 'In', values: ['a'] }] };
  const settings = {
    nodeSelector: { pool: 'data' },
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
    },
    imagePullSecrets: [{ name: 'registry' }],
  };
  await here.create({ ...settings, platformIds: true, podAnnotations: { team: 'a' } });
  const pod = await here.addPod(await here.get('statefulsets', 'demo-redis'));
  expect(pod).toMatchObject({ metadata: { annotations: { team: 'a' } }, spec: settings });
  expect(pod.spec.securityContext.runAsUser).toBeUndefined();
});

test('the check of Pod settings refuses just what the API server refuses in a Pod', async () => {
  const namespace = await plane.namespace();
  const key = fc.constantFrom('a', 'example.com/b', 'c', 'not a key');
  const value = fc.constantFrom('', '1', '2', 'not a value');
  const toleration = fc.record(
    {
      key,
      value,
      operator: fc.constantFrom('Exists', 'Equal'),
      effect: fc.constantFrom('NoSchedule', 'NoExecute'),
      tolerationSeconds: fc.constant(5),
    },
    { requiredKeys: [] },
  );
  const operator = fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist');
  const settings = fc.oneof(
    toleration.map((each) => ({ tolerations: [each] })),
    fc.record({ nodeSelector: fc.dictionary(key, value, { maxKeys: 1 }) }),
    fc
      .tuple(key, fc.record({ key, operator, values: fc.array(value, { maxLength: 2 }) }))
      .map(([topologyKey, each]) => ({
        affinity: {
          podAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: [
              { topologyKey, labelSelector: { matchExpressions: [each] } },
            ],
          },
        },
      })),
  );
  const agrees = fc.asyncProperty(settings, async (each) => {
    const pod = { metadata: { name: 'a' }, spec: { ...each, containers: [{ name: 'a', image: 'a' }] } };
    const created = plane.request('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod);
    expect(RedisServer.check(each).length === 0).toBe(await created.then(Boolean, () => false));
  });
  await fc.assert(agrees, { seed: 1, numRuns: 150 });
});

test('refuses a request above its limit, and a smaller volume', async () => {
  const here = await place();
  await here.create({ storage: { size: '2Gi' } });
  const small = await here.change({ storage: { size: '1Gi' } }, 'VolumeCannotShrink');
  expect(readyOf(small).message).toMatch(/^spec.storage.size is 1Gi, .* use at least 2Gi/);
  const resources = { requests: { cpu: 2 }, limits: { cpu: 1 } };
  const greedy = await here.change({ storage: { size: '2Gi' }, resources }, 'InvalidSpec');
  expect(readyOf(greedy).message).toBe('spec.resources.requests.cpu is 2; use at most its limit, 1');
  expect(greedy.status.endpoint).toBe(`demo-redis.${here.namespace}.svc:6379`);
});

test('a Pod that keeps crashing is reported as stuck, until it runs', async () => {
  const here = await place();
  await here.create({});
  const begun = { observedGeneration: 1, replicas: 1, updatedReplicas: 1 };
  await here.addPod(await here.patch('statefulsets', 'demo-redis/status', { status: begun }));
  const state = { waiting: { reason: 'CrashLoopBackOff' } };
  const crashing = { name: 'redis', image: 'x', imageID: '', ready: false, restartCount: 3, state };
  await here.patch('pods', 'demo-redis-0/status', { status: { containerStatuses: [crashing] } });
  const stuck = await here.reaches('RolloutStuck');
  expect(readyOf(stuck).message).toContain('Pod demo-redis-0: container redis is in CrashLoopBackOff');
  expect(stuck.status.endpoint).toBe(`demo-redis.${here.namespace}.svc:6379`);
  await here.patch('pods', 'demo-redis-0/status', { status: { containerStatuses: null } });
  expect(readyOf(await here.rollOut()).status).toBe('True');
});

test('deleting it leaves only the volume and its password', async (context) => {
  needControllerManager(context);
  const here = await place();
  await here.create({ storage: { size: '1Gi' } });
  await here.remove();
  await expect
    .poll(here.names)
    .toEqual(['PersistentVolumeClaim demo-redis-data', 'Secret demo-redis-password']);
});

test('with no default StorageClass, status says what to do', async () => {
  const here = await place();
  await here.create({});
  const message = async () => readyOf(await here.get('redis', 'demo')).message;
  await expect
    .poll(message)
    .toMatch(/no default StorageClass; set spec.storage.storageClass, .*ephemeral: true/);
  await here.change({ storage: { storageClass: 'growing' } });
  await expect.poll(message).not.toContain('default StorageClass');
  expect((await here.get('persistentvolumeclaims', 'demo-redis-data')).spec.storageClassName).toBe('growing');
});

test('a server that runs without a volume keeps its Pod and its image, with a warning', async () => {
  const here = await place();
  await here.create({ storage: { ephemeral: true }, tag: '8.2.9' });
  const { status } = await here.change({ storage: null, tag: null });
  expect(status.warnings).toEqual([expect.stringContaining('runs without a volume')]);
  const events = () => plane.kubectl(['get', 'events', '-n', here.namespace]);
  await expect.poll(events).toMatch(/Warning +NoVolume/);
  expect((await here.get('statefulsets', 'demo-redis')).metadata.generation).toBe(1);
  expect(await here.names()).not.toContain('PersistentVolumeClaim demo-redis-data');

  expect((await here.change({ storage: { size: '2Gi' } })).status.warnings).toBeUndefined();
  // With no size it keeps the volume that it has.
  await here.change({ storage: null });
  const { spec } = (await here.get('statefulsets', 'demo-redis')).spec.template;
  expect(spec.containers[0].image).toBe('redis:8.2.10');
  expect(spec.volumes[0].persistentVolumeClaim).toEqual({ claimName: 'demo-redis-data' });
});

test('a claim that is swapped for an emptyDir by hand is put back', async () => {
  const here = await place();
  await here.create({});
  await here.rollOut();
  await here.expectClaimPutBack('statefulsets', 'demo-redis');
});
