import fc from 'fast-check';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { awkward, filesIn, renderStack } from './render.js';

test('with every default, it is Prometheus and Grafana with pinned images and no cluster-wide right', () => {
  const { objects, pod, one } = renderStack();
  expect(objects).toMatchSnapshot();
  expect(objects.filter(({ kind }) => /^Cluster|Secret/.test(kind))).toEqual([]);
  expect(one('Role').rules).toEqual(MonitoringStack.grants);
  expect(pod('StatefulSet').containers).toMatchObject([{ image: 'prom/prometheus:v3.14.0' }]);
  expect(pod('StatefulSet').containers[0].args).toContain('--storage.tsdb.retention.time=15d');
  expect(pod('Deployment').containers).toMatchObject([{ image: 'grafana/grafana:13.1.7' }]);
});

const sha = `sha256:${'a'.repeat(64)}`;
test.each([
  [{ tag: 'v2.45.0' }, 'prom/prometheus:v2.45.0'],
  [{ tag: sha }, `prom/prometheus@${sha}`],
  [{ image: '', tag: '' }, 'prom/prometheus:v3.14.0'],
  [{ image: 'prom/prometheus:latest', tag: 'v1' }, 'prom/prometheus:latest'],
  [{ image: `mirror.example.com/p@${sha}`, tag: 'v1' }, `mirror.example.com/p@${sha}`],
  [{ image: 'mirror.example.com:5000/p' }, 'mirror.example.com:5000/p:v3.14.0'],
  [{ image: 'mirror.example.com:5000/p:own', tag: 'v1' }, 'mirror.example.com:5000/p:own'],
])('the image for %j', (prometheus, image) => {
  expect(renderStack({ prometheus }).pod('StatefulSet').containers[0].image).toBe(image);
});

test('limits are not mixed with default requests, which could be higher', () => {
  const { pod } = renderStack({ grafana: { resources: { limits: { cpu: '50m' } } } });
  expect(pod('Deployment').containers[0].resources).toEqual({ limits: { cpu: '50m' } });
});

test('any two names give valid names that differ', () => {
  const name = fc.stringMatching(/^[a-z0-9][-.a-z0-9]{0,250}[a-z0-9]$/, { size: 'max' });
  fc.assert(
    fc.property(name, (long) => {
      const [a, b] = [`${long}a`, `${long}b`].map((each) => MonitoringStack.names({ name: each }).prometheus);
      expect(a!.service).toMatch(/^[a-z][-a-z0-9]{0,51}-prometheus$/);
      expect(a!.workload.length).toBeLessThanOrEqual(52);
      for (const field of ['service', 'workload', 'claim', 'selector'] as const)
        expect(a![field]).not.toEqual(b![field]);
    }),
    { seed: 5 },
  );
});

test('a given configuration is passed on byte for byte, and additions keep what it says', () => {
  const config =
    '# mine\r\nglobal:\r\n  external_labels: {zone: 010, live: on}\r\nrule_files: [/more/*.yml]\r\n';
  const file = (more: object) =>
    renderStack({ prometheus: { config, ...more } }).files('prometheus-config')['prometheus.yml']!;
  expect(file({})).toBe(config);
  const rules = [{ name: 'a', rules: [] }];
  expect(parse(file({ externalLabels: { cluster: 'no' }, rules }), { schema: 'failsafe' })).toEqual({
    global: { external_labels: { zone: '010', live: 'on', cluster: 'no' } },
    rule_files: ['/more/*.yml', '/etc/prometheus/rules.yml'],
  });
});

test('any text arrives intact in the files of both programs', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.constantFrom(awkward, 'null', '1e3', ' a '),
  );
  fc.assert(
    fc.property(text, (value) => {
      const { files } = renderStack({
        prometheus: { externalLabels: { a: value }, rules: [{ name: value, rules: [] }] },
        grafana: {
          datasources: [{ name: value, type: 'loki', url: value }],
          dashboards: [{ name: value, json: '{"panels":[]}' }],
        },
      });
      const doubled = value.split('$').join('$$');
      const read = (map: string, file: string) => parse(files(map)[file]!, { version: '1.1' });
      expect(read('prometheus-config', 'prometheus.yml').global.external_labels.a).toBe(doubled);
      expect(read('prometheus-config', 'rules.yml').groups[0].name).toBe(value);
      expect(read('datasources', 'datasources.yaml').datasources).toMatchObject([
        { name: doubled, url: doubled },
      ]);
      const [[file, json]] = Object.entries(files('grafana-dashboards')) as [[string, string]];
      expect(file).toMatch(/^[-a-z0-9]+\.json$/);
      expect(JSON.parse(json).title).toBe(value);
    }),
    { seed: 5, numRuns: 60 },
  );
});

test.each([
  [{}, 8 * 2 ** 30],
  [{ storage: { size: '1G' } }, 8e8],
  [{ storage: { size: '2G' }, volumeCapacity: '1G' }, 8e8],
  [{ storage: { size: '1G' }, volumeCapacity: '2G', retentionSize: '3G' }, 8e8],
  [{ storage: { size: '1G' }, retentionSize: '100M' }, 1e8],
  [{ storage: { ephemeral: true }, retentionSize: '100M' }, 1e8],
  [{ storage: { ephemeral: true } }, undefined],
])('the bound on the data of %j', (prometheus, bytes) => {
  const { args } = renderStack({ prometheus }).pod('StatefulSet').containers[0];
  const flags = args.filter((arg: string) => arg.includes('retention.size'));
  expect(flags).toEqual(bytes ? [`--storage.tsdb.retention.size=${bytes}B`] : []);
});

test.each([
  { prometheus: { config: 'scrape_configs: [{job_name: a, bearer_token: hunter2}]' } },
  { prometheus: { remoteWrite: [{ url: 'http://a', headers: { Key: 'hunter2' } }] } },
  { prometheus: { remoteWrite: [{ url: 'http://a/hunter2' }] } },
  { grafana: { dashboards: [{ name: 'a', url: 'http://a/hunter2' }] } },
  { grafana: { datasources: [{ name: 'a', type: 'loki', url: 'http://me:hunter2@a' }] } },
  { grafana: { datasources: [{ name: 'a', type: 'loki', url: 'http://a?key=hunter2' }] } },
])('a credential is only in a Secret: %j', (props) => {
  const { objects, one } = renderStack(props);
  expect(JSON.stringify(objects)).not.toContain('hunter2');
  expect(Object.values(filesIn(one('Secret'))).join()).toContain('hunter2');
  expect(JSON.stringify(objects)).toContain(`"secretName":"${one('Secret').metadata.name}"`);
});

test('alertmanagers join those of the config', () => {
  const config = 'alerting: {alertmanagers: [{static_configs: [{targets: ["mine:9093"]}]}]}';
  const alertmanagers = [{ url: 'https://a:8443/am', bearerTokenSecretRef: { name: 'am', key: 'token' } }];
  const { files, pod } = renderStack({ prometheus: { config, alertmanagers } });
  expect(parse(files('config')['prometheus.yml']!).alerting.alertmanagers).toEqual([
    { static_configs: [{ targets: ['mine:9093'] }] },
    {
      scheme: 'https',
      path_prefix: '/am',
      static_configs: [{ targets: ['a:8443'] }],
      authorization: { credentials_file: '/etc/prometheus-secrets/am/token' },
    },
  ]);
  expect(pod('StatefulSet').volumes.at(-1).projected.sources).toMatchObject([{ secret: { name: 'am' } }]);
});

test('Grafana has a volume that one Pod uses at a time, unless it is ephemeral', () => {
  const { one, pod, files } = renderStack();
  expect(one('PersistentVolumeClaim', 'grafana-data').spec.resources.requests.storage).toBe('1Gi');
  expect(one('Deployment').spec.strategy).toEqual({ type: 'Recreate' });
  expect(pod('Deployment').initContainers.at(-1).name).toBe('reset-password');
  expect(parse(files('datasources')['datasources.yaml']!).prune).toBe(true);
  const ephemeral = renderStack({ grafana: { storage: { ephemeral: true } } });
  expect(ephemeral.one('PersistentVolumeClaim', 'grafana-data')).toBeUndefined();
  expect(ephemeral.pod('Deployment').volumes[0]).toEqual({ name: 'data', emptyDir: {} });
});

test('bad props fail at synth, by name', () => {
  expect(() => renderStack({ prometheus: { retention: 'long' } })).toThrow(
    /^MonitoringStack demo: prometheus.retention is not a duration/,
  );
});
