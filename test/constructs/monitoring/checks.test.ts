import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { readYaml } from '../../../src/util/yaml/read.js';
import { kubectlScalar } from '../../../src/util/yaml/scalar.js';
import { renderStack } from './render.js';

const problems = (props: object) =>
  MonitoringStack.check(props).map(({ path, message }) => `${path} ${message}`);
const groupsOf = (rule: object) => [{ name: 'g', rules: [rule] }];
const ruleProblems = (rule: object) => problems({ prometheus: { rules: groupsOf(rule) } });
const configProblems = (config: string) => problems({ prometheus: { config } });

test.each([
  'SUM BY (job) (rate(x[5m])) # why\n  > 0',
  'sum(x) without (a,)',
  'x{ # why\n a="b",\n}',
  '-x ^ 2 > 1e-3 unless x offset -1h30m',
  'max_over_time(rate(x[1m])[1h:30s] offset 1d)',
  'x > 1. or x < 1.e3 or x == 0X1F',
  'offset offset 1m + or offset 1m',
])('takes the expression %j, as promtool does', (expr) => {
  expect(ruleProblems({ record: 'r', expr })).toEqual([]);
});

test.each([
  '\ufeffglobal:\r\n  scrape_interval: 30s\r\n',
  'scrape_configs:\n- &a {job_name: a, scheme: https}\n- {<<: *a, job_name: b}',
  '# nothing yet\n',
  'scrape_configs: []\n---\n',
  'scrape_configs:\n- job_name: a\n  static_configs:\n  - targets: [\n  "a:1",\nb:2\n  ]\n',
  'global:\n  external_labels:\n    a: "it\\\'s\nlong"# close\n',
  'global:\r  scrape_interval: 30s\r',
])('takes the config %j, as promtool does', (config) => {
  expect(configProblems(config)).toEqual([]);
});

test.each([
  [{ labels: { 'a b': 'c' } }, 'labels has the key "a b"'],
  [{ grafana: { service: { labels: { a: '-' } } } }, 'grafana.service.labels.a is "-"'],
  [
    { prometheus: { rules: groupsOf({ alert: 'A', expr: 'up ==' }) } },
    'expr is not PromQL: it ends too soon',
  ],
  [{ prometheus: { config: 'hunter2' } }, 'prometheus.config must be a mapping'],
  [{ prometheus: { config: 'storage: {tsdb: {retention: {size: 1GB}}}' } }, 'would override retention'],
  [{ prometheus: { config: 'storage: {<<: {tsdb: {retention: {time: 1d}}}}' } }, 'would override retention'],
  [{ prometheus: { retentionSize: '500m' } }, 'retentionSize must be a quantity of at least 1Mi'],
  [{ prometheus: { alertmanagers: [{ url: 'alertmanager:9093' }] } }, 'alertmanagers[0].url is not a URL'],
  [{ prometheus: { alertmanagers: [{ url: 'http://me:hunter2@a' }] } }, 'use basicAuth'],
  [{ prometheus: { alertmanagers: [{ url: 'http://a?key=hunter2' }] } }, 'has a query'],
  [
    { grafana: { storage: { ephemeral: true, size: '1Gi' } } },
    'grafana.storage.size is set beside ephemeral',
  ],
  [
    { prometheus: { storage: { ephemeral: true, size: '1Gi' } } },
    'prometheus.storage.size is set beside ephemeral',
  ],
  [{ prometheus: { retention: '999y' } }, 'prometheus.retention is not a duration'],
  [{ prometheus: { remoteWrite: [{ url: 'example.com' }] } }, 'prometheus.remoteWrite[0].url is not a URL'],
  [{ prometheus: { remoteWrite: [{ url: 'https://me:hunter2@example.com' }] } }, 'use basicAuth'],
  [{ prometheus: { remoteWrite: [{ url: 'http://a', headers: { Key: 'hunter2\n' } }] } }, 'headers has'],
  [{ prometheus: { config: `# ${'x'.repeat(300_000)}` } }, 'use at most 262144'],
  [{ prometheus: { config: '['.repeat(100_000) } }, 'prometheus.config is not valid YAML'],
  [{ prometheus: { config: 'password: "hunter2\\q"' } }, 'at line 1, column'],
  [
    { prometheus: { rules: groupsOf({ record: 'a', expr: '('.repeat(8000) + 'a' + ')'.repeat(8000) }) } },
    'expr is nested more than 100 levels deep',
  ],
  [{ grafana: { dashboards: [{ name: 'a' }] } }, 'must have either json or url'],
  [{ grafana: { dashboards: [{ name: 'a', url: 'file:///a.json' }] } }, 'url is not a URL'],
  [{ grafana: { dashboards: [{ name: 'a', json: '[]' }] } }, 'json is not a dashboard'],
  [
    { grafana: { dashboards: ['a', 'b'].map((name) => ({ name, json: '{"title":"T","uid":"u"}' })) } },
    'repeats the uid',
  ],
  [
    {
      grafana: {
        dashboards: [{ name: 'a', json: '{"panels":[{"datasource":{"type":"loki","uid":"${DS_L}"}}]}' }],
      },
    },
    'needs a datasource of type "loki"',
  ],
])('names the place and the cause, and no secret (%#)', (props, message) => {
  expect(problems(props)).toEqual([expect.stringContaining(message)]);
  expect(problems(props).join()).not.toContain('hunter2');
});

// The promtool of the tests is version 2. These verdicts are those of v3.14.0's own parsers.
describe('Prometheus 3', () => {
  const name = 'k8s.cluster.name';

  test.each([
    { record: 'a', expr: 'sum by ("k8s.pod", a:b) ({"http.requests", "k8s.pod"=~"a.+"})' },
    { record: 'a', expr: 'rate(x[5m * 2]) > 1_000. + 0x_f' },
    { record: 'a', expr: 'first_over_time(x[300] offset (1m + 1m))' },
    { record: 'a', expr: Array(250).fill('sum(rate(x[1m]))').join(' or ') },
    { record: 'a', expr: 'up', for: '0s', keep_firing_for: '0' },
    { alert: 'A', expr: 'up', keep_firing_for: '5m', annotations: { __name__: '{{ $labels.größe }}' } },
  ])('takes rule %#', (rule) => {
    expect(ruleProblems(rule)).toEqual([]);
  });

  test('gets the fields of a group, and any name, as they were given', () => {
    const labels = Object.fromEntries(
      [name, '<<', 'a: b', 'a\u2028b', 'null', '1.0'].map((key) => [key, 'x']),
    );
    const rule = { alert: 'A', expr: 'up', keep_firing_for: '5m', labels };
    const rules = [{ name: 'g', query_offset: '30s', limit: 10, labels, rules: [rule] }];
    const { objects } = renderStack({ prometheus: { rules } });
    const file = objects.find(({ data }) => data?.['rules.yml']).data['rules.yml'];
    expect([...readYaml(file, { scalar: kubectlScalar })][0]!.value).toEqual({ groups: rules });
  });

  test('gets what is added to a config that holds only comments', () => {
    const { files } = renderStack({ prometheus: { config: '# later', externalLabels: { [name]: 'a' } } });
    const file = files('config')['prometheus.yml']!;
    expect([...readYaml(file)][0]!.value).toEqual({ global: { external_labels: { [name]: 'a' } } });
  });
});

test.each([
  ['prometheus', `http://a/${'x'.repeat(246)}`, undefined],
  ['prometheus', 'prometheus:9090/a b?q=100%', undefined],
  ['loki', 'https://me:p%40ss@[::1]:3100', undefined],
  ['mssql', 'db\\instance', undefined],
  ['cloudwatch', '', undefined],
  ['prometheus', `http://a/${'é'.repeat(124)}`, 'is 257 bytes, and Grafana takes at most 255'],
  ['prometheus', '', 'is empty'],
  ...['http://a b', 'http://a:hunter2', '://a', 'http://a/100%', 'http://a\n', ' http://a'].map((url) => [
    'prometheus',
    url,
    'is not an address that Grafana takes',
  ]),
])('a %s datasource at %j: %s', (type, url, message) => {
  const found = problems({ grafana: { datasources: [{ name: 'a', type, url }] } });
  expect(found).toEqual(message ? [expect.stringContaining(`grafana.datasources[0].url ${message}`)] : []);
  expect(found.join()).not.toContain('hunter2');
});

test('does not look at a disabled component', () => {
  const grafana = { enabled: false, dashboards: [{ name: 'a' }] };
  expect(problems({ prometheus: { enabled: false, config: '[' }, grafana })).toEqual([]);
});
