// What must happen only once has happened under the release, and must not happen again after the upgrade.
import { describe, expect, test } from 'vitest';
import { installOperator, markReady, until, writesOf } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { operator } from './pinned/operator.js';
import { buildRelease, sinceFormat2 } from './release.js';
import { expectResourcesKept, expectUndisturbed, objectsIn } from './stored.js';
import { buildProject, runReleased, startTwice } from './takeover.js';

describe.each(sinceFormat2)('from format $format', ({ commit }) => {
  const plane = usePlane({ audit: true });
  let namespace: string;
  let before: Awaited<ReturnType<typeof look>>;
  let after: typeof before;
  let written: string[];

  const look = async () => ({
    resources: await objectsIn(plane, namespace, ['pins']),
    children: await objectsIn(plane, namespace, ['cm,secret,svc,pvc,deploy,sts,ds,job,cronjob']),
  });
  const readyOf = (resource: any) => resource.status?.conditions?.find(({ type }: any) => type === 'Ready');

  plane.beforeAll(async () => {
    const project = await buildProject(
      await buildRelease(commit),
      new URL('pinned/operator.ts', import.meta.url),
    );
    const old = await runReleased(plane, project, 'pins');
    namespace = await plane.namespace();
    await plane.kubectl(['create', 'configmap', 'given', '--from-literal=a=b', '-n', namespace]);
    const apiVersion = 'pins.example.com/v1';
    for (const name of ['jobs', 'steps', 'login', 'yearly', 'references', 'kept', 'plus']) {
      const annotations = name === 'yearly' ? { 'schedule.opkit.dev/pins': '2001-01-01T00:00:00.000Z' } : {};
      const resource = { apiVersion, kind: 'Pin', metadata: { name, annotations }, spec: {} };
      await plane.request('POST', `/apis/${apiVersion}/namespaces/${namespace}/pins`, resource);
    }
    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    const status = { startTime: '2020-01-01T00:00:00Z', failed: 1, conditions };
    await until(() =>
      plane.request('PATCH', `/apis/batch/v1/namespaces/${namespace}/jobs/fails/status`, { status }),
    );
    await until(async () => {
      await markReady(plane, namespace);
      const { resources, children } = await look();
      const { 'Pin/jobs': jobs, ...others } = resources;
      return (
        readyOf(jobs)?.reason === 'RolloutStuck' &&
        Object.values(others).every((each) => readyOf(each)?.status === 'True') &&
        ['migrate', 'fails', 'first'].every((name) => children[`Job/${name}`].spec.ttlSecondsAfterFinished) &&
        !resources['Pin/yearly'].metadata.annotations['schedule.opkit.dev/pins'].startsWith('2001')
      );
    });
    await old.kill('SIGTERM');
    // As their time to live does, while no operator runs. "migrate" stays.
    await plane.kubectl(['delete', 'job', 'first', 'fails', '-n', namespace]);
    await plane.kubectl(['delete', 'configmap', 'due', '--ignore-not-found', '-n', namespace]);
    before = await look();

    const account = await installOperator(plane, operator);
    const earlier = (await writesOf(plane, account, namespace)).length;
    await (await startTwice(plane, operator, account)).stop();
    after = await look();
    written = (await writesOf(plane, account, namespace))
      .slice(earlier)
      .map((each) => `${each.resource}/${each.name}`);
  });

  test('the resources keep their records, and no child is made, replaced or restarted', () => {
    expectResourcesKept(before.resources, after.resources);
    expect(Object.keys(after.children)).toEqual(Object.keys(before.children));
    expectUndisturbed(before.children, after.children);
  });

  test('a Job that has completed and expired does not run again, and the next step stays', () => {
    expect(before.resources['Pin/steps'].metadata.annotations['job.pins.opkit.dev/first']).toMatch(
      / Complete$/,
    );
    expect(written).not.toContain('jobs/first');
    expect(after.children['ConfigMap/then']).toBeDefined();
    expect(readyOf(after.resources['Pin/steps']).status).toBe('True');
  });

  test('a Job that has failed and expired does not run again, and is still reported', () => {
    expect(written).not.toContain('jobs/fails');
    expect(readyOf(after.resources['Pin/jobs'])).toMatchObject({
      status: 'False',
      message: expect.stringMatching(/fails: .*has been removed/),
    });
  });

  test('a generated value stays', () => {
    const { password } = before.children['Secret/login'].data;
    expect(atob(password)).toMatch(/^[0-9a-f]{48}$/);
    expect(after.children['Secret/login'].data).toEqual({ password });
  });

  test('a schedule that has run is not due again', () => {
    expect(written).not.toContain('configmaps/due');
  });
});
