// Which changes to a running stack reach its Pods, and when.
import { describe, expect, test } from 'vitest';
import { finish } from '../../../testing/ready.js';
import { place as repository } from '../../constructs/backup/site.js';
import { withoutCrowd } from '../../support/crowd.js';
import { decode, useSite, workloads, type Place } from './site.js';

const { plane, site, place } = useSite('monitorstacks');

const templates = async (here: Place) =>
  (await workloads(here)).map(({ spec }) => JSON.stringify(spec.template));
const versions = async (here: Place) =>
  (await here.children()).map(({ metadata }) => metadata.resourceVersion);
const password = async (here: Place) =>
  decode((await here.get('secrets', 'demo-grafana-password')).data.password);

/** Ends promtool's Job well, and waits for the rollout to begin. */
async function passCheck(here: Place) {
  const job = await here.get('jobs', 'demo-prometheus-check');
  await finish(plane, job);
  await here.reaches('Progressing');
}

function failJob(here: Place, { metadata }: any, reason: string) {
  const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True', reason }));
  const status = { startTime: metadata.creationTimestamp, conditions };
  return here.patch('jobs', `${metadata.name}/status`, { status });
}

/** Which of Prometheus and Grafana get new Pods from `action`. */
async function rolledBy(here: Place, action: () => Promise<unknown>) {
  const before = await templates(here);
  await action();
  const after = await templates(here);
  return ['prometheus', 'grafana'].filter((_, index) => before[index] !== after[index]);
}

test('a change rolls only the component that it concerns', async () => {
  const here = await place();
  await here.create({});
  await here.rollOut();
  const rolls = (spec: object) => rolledBy(here, () => here.change(spec));
  const rollsOnceJudged = (spec: object) =>
    rolledBy(here, async () => {
      await here.change(spec, 'WaitingForStep');
      await passCheck(here);
    });
  expect(await rollsOnceJudged({ prometheus: { config: 'scrape_configs: []' } })).toEqual(['prometheus']);
  expect((await here.reaches('Progressing')).status).toMatchObject({
    phase: 'Updating',
    prometheusStatus: { ready: false },
    grafanaStatus: { ready: true },
  });
  expect(
    await rollsOnceJudged({ prometheus: { rules: [{ name: 'a', rules: [{ record: 'a', expr: 'up' }] }] } }),
  ).toEqual(['prometheus']);
  expect(await rolls({ grafana: { dashboards: [{ name: 'a', json: '{"title":"A"}' }] } })).toEqual([
    'grafana',
  ]);
  expect(await rolls({ grafana: { adminPassword: 'new' } })).toEqual(['grafana']);
  expect(await rolls({ grafana: { service: { port: 80 } } })).toEqual([]);
  expect((await here.rollOut()).status.phase).toBe('Ready');
});

test('a refused change is reported, and leaves the running stack as it was', async () => {
  const here = await place();
  await here.create({ namespace: here.namespace });
  await here.rollOut();
  const before = await versions(here);
  const big = JSON.stringify({ title: 'Big', description: 'x'.repeat(1_010_000) });
  const rules = [{ name: 'a', rules: [{ alert: 'A', expr: 'up ==' }] }];
  for (const [spec, reason, message] of [
    [{ namespace: 'other' }, 'ForeignNamespace', /^spec.namespace is other/],
    [
      { prometheus: { config: 'a: [\npassword: hunter2' } },
      'InvalidSpec',
      /^spec.prometheus.config is not valid YAML at line 2/,
    ],
    [{ prometheus: { rules } }, 'InvalidSpec', /^spec.prometheus.rules\[0\].rules\[0\].expr is not PromQL/],
    [
      { grafana: { dashboards: [{ name: 'a', json: '{' }] } },
      'InvalidSpec',
      /^spec.grafana.dashboards\[0\].json is not valid JSON/,
    ],
    [{ grafana: { dashboards: [{ name: 'a', json: big }] } }, 'InvalidSpec', /json is too large/],
  ] as const) {
    // With a good change beside the bad one, which must not get through either.
    await here.patch('monitorstacks', 'demo', [
      { op: 'replace', path: '/spec', value: { ...spec, labels: { a: 'b' } } },
    ]);
    const { status } = await here.reaches(reason);
    expect(status).toMatchObject({
      phase: 'Failed',
      prometheusStatus: { ready: true },
      grafanaStatus: { ready: true },
    });
    expect(status.message).toMatch(message);
    expect(JSON.stringify(status)).not.toContain('hunter2');
    expect(await versions(here)).toEqual(before);
  }
  expect((await here.change({ grafana: { dashboards: null } })).status.phase).toBe('Updating');
});

test('no change reaches Prometheus or its configuration until promtool has taken it', async () => {
  const here = await place();
  await here.create({ prometheus: { config: '# first' }, grafana: { enabled: false } });
  await here.rollOut();
  const names = await here.names();
  expect(names.join()).not.toContain('check');
  const running = async () => [
    decode((await here.get('secrets', 'demo-prometheus-config')).data['prometheus.yml']),
    (await here.get('statefulsets', 'demo-prometheus')).spec.template,
  ];
  const before = await running();
  const judged = async () => {
    const { spec } = (await here.get('jobs', 'demo-prometheus-check')).spec.template;
    const { secretName, items } = spec.volumes[0].secret;
    return [spec.containers[0].image, decode((await here.get('secrets', secretName)).data[items[0].key])];
  };

  await here.change({ prometheus: { config: '# second' } }, 'WaitingForStep');
  expect(await judged()).toEqual(['prom/prometheus:v3.14.0', '# second']);
  // The restricted profile admits it, and the Service does not select it.
  const pod = await here.addPod(await here.get('jobs', 'demo-prometheus-check'));
  expect(pod.metadata.labels['opkit.dev/workload']).toBe('demo-prometheus-check');
  await here.remove('pods', pod.metadata.name);
  await failJob(here, await here.get('jobs', 'demo-prometheus-check'), 'PodFailurePolicy');
  expect((await here.reaches('StepFailed')).status).toMatchObject({
    phase: 'Failed',
    prometheusStatus: { ready: true },
  });
  expect(await running()).toEqual(before);

  await here.change({ prometheus: { config: '# first' } }, 'Reconciled');
  await expect.poll(here.names).toEqual(names);
  const alertmanagers = [{ url: 'http://a', caSecretRef: { name: 'absent' } }];
  await here.change({ prometheus: { alertmanagers } }, 'SecretMissing');
  await here.change({ prometheus: { alertmanagers: null, tag: 'v9-distroless' } }, 'WaitingForStep');
  expect(await judged()).toEqual(['prom/prometheus:v9', '# first']);
  expect(await running()).toEqual(before);

  await passCheck(here);
  expect((await running())[1].spec.containers[0].image).toBe('prom/prometheus:v9-distroless');
  await here.rollOut();
  await expect.poll(here.names).toEqual(names);
});

test.each([
  ['waits for promtool', { config: '# second' }, 'WaitingForStep'],
  ['is refused', { config: 'a: [' }, 'InvalidSpec'],
])('a full volume is grown, and a failed backup told, while a change %s', async (_name, change, reason) => {
  const here = await place();
  const prometheus = {
    storage: { size: '1Gi', storageClass: 'growing' },
    autoscaling: { mode: 'Apply', storage: { max: '10Gi' } },
    backup: { ...repository, schedule: '0 0 29 2 *' },
  };
  await here.create({ prometheus, grafana: { enabled: false } });
  await here.rollOut();
  await here.change({ prometheus: change }, reason);

  const { jobTemplate } = (await here.get('cronjobs', 'demo-prometheus-backup')).spec;
  const metadata = { ...jobTemplate.metadata, name: 'nightly' };
  const job = await plane.request<any>('POST', here.path('jobs'), { ...jobTemplate, metadata });
  await failJob(here, job, 'DeadlineExceeded');
  await expect
    .poll(() => plane.kubectl(['get', 'events', '-n', here.namespace]))
    .toMatch(/Warning +BackupFailed .*Job nightly/);

  await here.patch('monitorstacks', 'demo/status', { status: { volume: { fullAt: '1Gi' } } });
  await expect
    .poll(async () => (await here.get('persistentvolumeclaims', 'demo-prometheus-data')).spec.resources)
    .toEqual({ requests: { storage: '2Gi' } });
});

describe("Grafana's password", () => {
  test('is generated once and kept, and anew when a given one is withdrawn', async () => {
    const here = await place();
    await here.create({});
    const first = await password(here);
    expect(first).toMatch(/^[0-9a-f]{48}$/);
    await here.change({ labels: { a: 'b' } });
    expect(await password(here)).toBe(first);

    const given = `"it's" $HOME \${x}\nmore`;
    await here.change({ grafana: { adminPassword: given } });
    expect(await password(here)).toBe(given);
    await here.change({ grafana: { adminPassword: null } });
    const second = await password(here);
    expect(second).toMatch(/^[0-9a-f]{48}$/);
    expect(second).not.toBe(first);

    await here.change({ grafana: { adminPasswordSecretRef: { name: 'demo-grafana-password' } } });
    await site.running.settled();
    expect(await password(here)).toBe(second);
  });

  test.each(['mine', 'demo-grafana-password'])('takes effect when Secret %s changes', async (name) => {
    const here = await place();
    if (name === 'mine') await here.secret(name, { password: 'first' });
    await here.create(name === 'mine' ? { grafana: { adminPasswordSecretRef: { name } } } : {});
    await here.rollOut();
    const rolled = await rolledBy(here, async () => {
      await here.patch('secrets', name, { stringData: { password: 'second' } });
      await here.reaches('Progressing');
    });
    expect(rolled).toEqual(['grafana']);
    expect(
      withoutCrowd<any>((await here.get('secrets')).items).map(({ data }: any) => decode(data.password)),
    ).toEqual(['second']);
  });
});
