import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { operator as referenceOperator } from '../../operators/operator.js';
import { eckCrds } from '../support/foreign-crds.js';
import { installDist, startOperator, until } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { buildRelease, releases } from './release.js';
import { countWrites, expectResourcesKept, expectUndisturbed, objectsIn } from './stored.js';
import { allReady, runReleased, startTwice } from './takeover.js';

/** Only a fix for security or data loss may restart a workload, and CHANGELOG.md must say so. */
const restarts = [
  // The default image is a security release. One with no volume would be emptied.
  /^StatefulSet\/(?!bare-).*-redis$/,
];

/** The children whose content an upgrade changes. Their identity stays. */
const changes = [...restarts, /^CronJob\//];

describe.each(releases)('the reference operators, from format $format', ({ format, commit }) => {
  const plane = usePlane({ audit: true });
  const get = (path: string) => plane.request<any>('GET', path);

  test('take over their resources and children', async () => {
    const release = await buildRelease(commit);
    const namespace = await plane.namespace();
    const path = (apiVersion: string, plural: string) =>
      `/apis/${apiVersion}/namespaces/${namespace}/${plural}`;
    const redis = path('testapp.timd.cn/v1', 'redis');
    const stacks = path('monitoring.cillian.website/v1', 'monitorstacks');
    const sizes = path('example.my.domain/v1', 'mycustomresource1s');
    const clusters = path('elasticsearch.k8s.elastic.co/v1', 'elasticsearches');
    await plane.installCrds(...(await eckCrds('3.5.0')));
    const old = await runReleased(plane, release.folder, 'opkit');

    // The release's own samples and fixtures: between them, generated and given passwords, and kept volumes.
    const files = [
      ...['redis', 'monitor-stack', 'elasticsearch'].map((name) => `dist/samples/${name}.k8s.yaml`),
      'test/monitoring/fixtures/monitor-stack.yaml',
    ];
    await plane.kubectl([
      'create',
      '-n',
      namespace,
      ...files.map((file) => `-f=${join(release.folder, file)}`),
    ]);
    const body = { apiVersion: 'testapp.timd.cn/v1', kind: 'Redis', spec: { storage: { size: '1Gi' } } };
    await plane.request('POST', redis, { ...body, metadata: { name: 'stored' } });
    if (format >= 2) {
      const stringData = { RESTIC_PASSWORD: 'a', AWS_ACCESS_KEY_ID: 'b', AWS_SECRET_ACCESS_KEY: 'c' };
      const secretRef = { name: 'backups' };
      await plane.request('POST', `/api/v1/namespaces/${namespace}/secrets`, {
        metadata: secretRef,
        stringData,
      });
      const restoreFrom = { repository: 's3:https://s3.example.com/bucket', secretRef };
      const backup = { schedule: '0 0 1 1 *', ...restoreFrom };
      const metadata = { name: 'bare' };
      await plane.request('POST', redis, { ...body, metadata, spec: { backup, restoreFrom } });
      await plane.request('POST', stacks, {
        apiVersion: 'monitoring.cillian.website/v1',
        kind: 'MonitorStack',
        metadata,
        spec: { prometheus: { restoreFrom }, grafana: { enabled: false } },
      });
      await plane.request('POST', redis, {
        ...body,
        metadata: { name: 'saved' },
        spec: { ...body.spec, backup },
      });
    }
    await until(async () => (await get(clusters)).items.length > 0);
    const [{ metadata }] = (await get(clusters)).items;
    const status = { observedGeneration: metadata.generation, phase: 'Ready', health: 'green' };
    await plane.request('PATCH', `${clusters}/${metadata.name}/status`, { status });
    await allReady(plane, namespace, redis, stacks, sizes);
    expect(await old.kill('SIGTERM')).toBe(0);

    const resources = ['cm,secret,svc,sa,pvc,deploy,sts,cronjob,role,rolebinding,elasticsearches'];
    const customResources = () => objectsIn(plane, namespace, ['redis,monitorstacks,mycustomresource1s']);
    const stored = await customResources();
    const before = await objectsIn(plane, namespace, resources);
    const kinds = new Set(Object.values(before).map(({ kind }) => kind));
    for (const kind of ['Secret', 'PersistentVolumeClaim', 'StatefulSet', 'Deployment', 'Elasticsearch'])
      expect(kinds).toContain(kind);

    const repeated = await countWrites(plane, namespace);
    const account = await installDist(plane);
    // A third start, to tell the two writes that keep a generated Secret from one that every start repeats.
    const first = await startOperator(plane, referenceOperator, account);
    await first.settled();
    await first.stop();
    let running = await startTwice(plane, referenceOperator, account);
    await allReady(plane, namespace, redis, stacks, sizes);
    await running.settled();
    expectResourcesKept(stored, await customResources());
    expectUndisturbed(before, await objectsIn(plane, namespace, resources), changes);
    const keepsSecret = ([id, verbs]: [string, string[]]) =>
      /^secrets\/.*-password$/.test(id) && verbs.length === 2;
    // The Job that tries the restore step's image comes and goes, and so does its record.
    const triesImage = ([id]: [string, string[]]) => ['jobs/saved-redis-restic', 'redis/saved'].includes(id);
    expect((await repeated()).filter((each) => !keepsSecret(each) && !triesImage(each))).toEqual([]);

    if (format >= 2) {
      // New credentials would empty a server that has no volume. A new password must still reach it.
      const secrets = `/api/v1/namespaces/${namespace}/secrets`;
      const generations = async () => {
        const now = await objectsIn(plane, namespace, ['sts']);
        return ['bare-redis', 'bare-prometheus'].map(
          (name) => now[`StatefulSet/${name}`].metadata.generation,
        );
      };
      await plane.request('PATCH', `${secrets}/backups`, { stringData: { AWS_ACCESS_KEY_ID: 'new' } });
      await running.stop();
      running = await startOperator(plane, referenceOperator, account);
      await running.settled();
      expect(await generations()).toEqual([1, 1]);
      await plane.request('PATCH', `${secrets}/bare-redis-password`, { stringData: { password: 'new' } });
      await expect.poll(generations).toEqual([2, 1]);
    }

    // They are the new release's to change, and not merely left alone.
    await plane.request('PATCH', `${redis}/stored`, { spec: { port: 6371 } });
    const [size] = (await get(sizes)).items;
    const resized = { spec: { elastic_configuration: { memory: '7Gi' } } };
    await plane.request('PATCH', `${sizes}/${size.metadata.name}`, resized);
    await allReady(plane, namespace, redis);
    const services = await get(`/api/v1/namespaces/${namespace}/services`);
    const ofStored = services.items.filter(({ metadata }: any) => metadata.name.startsWith('stored'));
    expect(ofStored.map(({ spec }: any) => spec.ports.map(({ port }: any) => port))).toEqual([[6371]]);
    await expect.poll(async () => JSON.stringify((await get(clusters)).items[0].spec)).toContain('"7Gi"');
    await running.stop();
  });
});
