import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readYaml } from '../../src/util/yaml/read.js';
import { kubectlScalar } from '../../src/util/yaml/scalar.js';
import { needs } from '../support/needs.js';
import { accepted } from './promtool.js';
import { renderStack } from './render.js';

const problems = (props: object) =>
  MonitoringStack.check(props).map(({ path, message }) => `${path} ${message}`);
const groupsOf = (rule: object) => [{ name: 'g', rules: [rule] }];
const ruleProblems = (rule: object) => problems({ prometheus: { rules: groupsOf(rule) } });
const configProblems = (config: string) => problems({ prometheus: { config } });

describe('agrees with promtool', () => {
  needs('promtool');

  test('on a config with an empty value in braces, once something is added to it', () => {
    const config = `scrape_configs:
- job_name: a
  relabel_configs: [{source_labels: [a], regex: , action: drop}, {action: drop, regex: }]
`;
    const { objects } = renderStack({ prometheus: { config, externalLabels: { a: 'b' } } });
    const file = objects.find(({ data }) => data?.['prometheus.yml']).data['prometheus.yml'];
    expect(file).toContain('regex: null, action: drop');
    expect(accepted('config', [config, file])).toEqual([true, true]);
  });

  function disagreements(rules: object[]) {
    const verdicts = accepted(
      'rules',
      rules.map((rule) => JSON.stringify({ groups: groupsOf(rule) })),
    );
    // Both answers must be common, or the comparison would show nothing.
    for (const answer of [true, false])
      expect(verdicts.filter((each) => each === answer).length).toBeGreaterThan(rules.length / 10);
    return rules
      .map((rule, index) => ({ rule, promtool: verdicts[index], ours: ruleProblems(rule) }))
      .filter(({ promtool, ours }) => promtool !== (ours.length === 0));
  }

  test('on generated expressions', () => {
    const one = (text: string) => fc.constantFrom(...text.split(' '));
    const joined = (...parts: (string | fc.Arbitrary<string>)[]) =>
      fc
        .tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part)))
        .map((all) => all.join(''));
    const literal = one(String.raw`"" "a" ".*" ".+" "(" "\." "\\." '\x41' '\'' "\'" "a` + ' `\\.`');
    const matcher = joined(one('job __name__'), one('= != =~ !~'), literal);
    const leaf = fc.oneof(one('up up a:b up[5m] 1 0.5 "s" time()'), joined(one('up '), '{', matcher, '}'));
    const { expr } = fc.letrec<{ expr: string }>((tie) => ({
      expr: fc.oneof(
        { maxDepth: 2 },
        leaf,
        joined(one('rate abs sum scalar vector hour round max_over_time nope'), '(', tie('expr'), ')'),
        joined(
          one('topk clamp_min round count_values quantile_over_time predict_linear'),
          '(',
          tie('expr'),
          ', ',
          tie('expr'),
          ')',
        ),
        joined(
          '(',
          tie('expr'),
          ') ',
          one('+ > == and or atan2'),
          ' ',
          one('   bool on(a) ignoring(a)group_left(a) on(a)group_left(a)'),
          ' (',
          tie('expr'),
          ')',
        ),
        joined('(', tie('expr'), ')', fc.constantFrom('[5m]', '[5m:]', ' offset 1m', ')')),
        joined(
          leaf,
          fc.constantFrom(' offset 1m', ' @ 5', ' offset 1m @ end()', ' offset 1m offset 1m', ' >'),
        ),
        joined('-(', tie('expr'), ')'),
        joined(tie('expr'), fc.constantFrom(' + ', ' > ', ' or ', ' * -'), tie('expr')),
      ),
    }));
    const rules = fc.sample(expr, { seed: 5, numRuns: 800 }).map((expr) => ({ record: 'r', expr }));
    expect(disagreements(rules)).toEqual([]);
  });

  test('on the arguments of each function', () => {
    const names =
      `abs absent absent_over_time avg_over_time ceil changes clamp clamp_max count_values day_of_week
      days_in_month delta deriv histogram_fraction histogram_quantile idelta increase irate label_join label_replace
      minute pi quantile resets sort_desc stddev timestamp bottomk year`.split(/\s+/);
    const lists = ['', 'x', 'x[1m]', 'x,1', '1,x', 'x,1,2', '1,2,x', '"a",x', 'x,"a",""', 'x,"a","","b","c"'];
    const rules = names.flatMap((name) => lists.map((list) => ({ record: 'r', expr: `${name}(${list})` })));
    expect(disagreements(rules)).toEqual([]);
  });

  test('on expressions as people write them', () => {
    const rules = [
      'SUM BY (job) (rate(x[5m])) # why\n  > 0',
      'sum(x) without (a,)',
      'x{ # why\n a="b",\n}',
      'x * on (a) group_left (b) y',
      '-x ^ 2 > 1e-3 unless x offset -1h30m',
      'x > Inf or x != NaN or x == 0x1f',
      'max_over_time(rate(x[1m])[1h:30s] offset 1d)',
      'x / x offset 1w > 2',
      'x - x @ 100 offset 1m',
      'x offset 1m * 2',
      'rate(x[5m]) / rate(x[5m] offset 1h)',
      'rate(x + y[5m:])',
      'x = 1',
      'x{a=b}',
      'x{a="b"',
      'x{a="b\\"}',
      'x[5 m]',
      'x[0s]',
      'x[1h:0s]',
      'x[30m1h]',
      'x{a=“b”}',
      '# nothing',
      'rate(x[$__rate_interval])',
      'x > 1. or x < 1.e3 or x == 0X1F',
      'offset offset 1m + or offset 1m',
    ].map((expr) => ({ record: 'r', expr }));
    expect(disagreements(rules)).toEqual([]);
  });

  test('on rules and their templates', () => {
    const texts = [
      '{{ $labels.job }} is at {{ $value | humanize }} "}}"',
      '{{ range $k, $v := $labels }}{{ $k }}{{ end }}',
      '{{/* {{ */}} $5 {{ printf "%.1f}}" $value }}',
      '{{- if gt $value 1.0 -}} a {{ else }} b {{ end }}',
      '{{ $labels.job',
      '{{ $label.job }}',
      '{{ if $value }}',
      '{{ end }}',
      '{{ labels.job }}',
      '{{ $value | humanise }}',
      '{{}}',
    ];
    const rules = [
      ...texts.map((summary) => ({ alert: 'A', expr: 'up', annotations: { summary } })),
      { alert: 'Any name', expr: 'up', for: '1h30m' },
      { alert: 'A', record: 'a', expr: 'up' },
      { expr: 'up' },
      { record: 'a', expr: 'up', for: '1m' },
      { record: 'a', expr: 'up', annotations: { a: 'b' } },
      { alert: 'A', expr: 'up', for: '1.5h' },
      { alert: 'A', expr: '' },
    ];
    expect(disagreements(rules)).toEqual([]);
  });

  test('on configurations', () => {
    const job = (fields: string) => `scrape_configs:\n- {job_name: a, ${fields}}`;
    const good = [
      '\ufeffglobal:\r\n  scrape_interval: 30s\r\n',
      '---\n# nothing yet\nscrape_configs:\n',
      'scrape_configs:\n- &a {job_name: a, scheme: https}\n- {<<: *a, job_name: b}',
      job('relabel_configs: [{action: keep, source_labels: [a], regex: true}]'),
      job('static_configs: [{targets: ["a:1"]}], follow_redirects: false'),
      'rule_files: ["/etc/prometheus/rules/*.yml"]\nalerting: {alertmanagers: [{static_configs: [{targets: ["a:9093"]}]}]}',
      '# nothing yet\n',
      'scrape_configs: []\n---\n',
      'scrape_configs:\n- job_name: a\n  static_configs:\n  - targets: [\n  "a:1",\nb:2\n  ]\n',
      'scrape_configs:\n- job_name: a\n  static_configs: [{\n    targets: [\n      "a:1"\n  ]}]\n',
      'global:\n  external_labels:\n    a: "it\\\'s\nlong"# close\n',
      'global:\r  scrape_interval: 30s\r',
      job('relabel_configs: [{target_label: "null", regex: "a)|(b"}]'),
    ];
    const bad = [
      'rule_files: [\n\ta.yml\n\t]',
      'global: {scrape_interval: ""}',
      'global: [',
      'global:\n\tscrape_interval: 1m',
      'just text',
      'scrape_config: []',
      'global: {}\nglobal: {}',
      'global: {scrape_interval: 15}',
      'global: {scrape_intervall: 15s}',
      'scrape_configs: {job_name: a}',
      'scrape_configs: [{job_name: a}, {job_name: a}]',
      'remote_write: [{}]',
      job('scrape_interval: 5s, scrape_timeout: 10s'),
      job('targets: [a]'),
      job('static_configs: [{targets: ["http://a/metrics"]}]'),
      job('relabel_configs: [{action: keep, regex: "(?=a)"}]'),
      job('relabel_configs: [{source_labels: [a]}]'),
      job('kubernetes_sd_configs: [{role: pods}]'),
    ];
    const expected = [...good.map(() => true), ...bad.map(() => false)];
    expect(accepted('config', [...good, ...bad])).toEqual(expected);
    expect(good.flatMap(configProblems)).toEqual([]);
    expect(bad.filter((config) => configProblems(config).length === 0)).toEqual([]);
  });
});

test.each([
  ['rate(up)', '"rate(up)" must be given a range such as x[5m]'],
  ['up ==', 'it ends too soon'],
  ['up{a=~"1\\.2"}', 'has a lone backslash'],
  ['limitk(1, up)', 'is experimental'],
])('says what is wrong with %s', (expr, message) => {
  expect(ruleProblems({ alert: 'A', expr })).toEqual([expect.stringContaining(message)]);
});

test.each([
  [{ labels: { 'a b': 'c' } }, 'labels has the key "a b"'],
  [{ grafana: { service: { labels: { a: '-' } } } }, 'grafana.service.labels.a is "-"'],
  [{ prometheus: { externalLabels: { '': 'c' } } }, 'prometheus.externalLabels has an empty name'],
  [{ prometheus: { retention: '999y' } }, 'prometheus.retention is not a duration'],
  [{ prometheus: { remoteWrite: [{ url: 'example.com' }] } }, 'prometheus.remoteWrite[0].url is not a URL'],
  [{ prometheus: { remoteWrite: [{ url: 'https://me:hunter2@example.com' }] } }, 'use basicAuth'],
  [
    { prometheus: { remoteWrite: [{ url: 'http://a', headers: { Authorization: 'hunter2' } }] } },
    'headers has',
  ],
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
  const named = [
    { externalLabels: { [name]: 'a' } },
    { rules: [{ name: 'g', labels: { [name]: 'a' }, rules: [] }] },
    { rules: groupsOf({ record: name, expr: 'up' }) },
    { rules: groupsOf({ alert: 'A', expr: 'up', labels: { [name]: 'a' } }) },
    { rules: groupsOf({ alert: 'A', expr: 'up', annotations: { 'größe ü': 'a' } }) },
  ];

  test.each(named)('takes UTF-8 names, unless it is told not to or is version 2 (%#)', (prometheus) => {
    expect(problems({ prometheus })).toEqual([]);
    const config = 'global: {metric_name_validation_scheme: legacy}';
    for (const legacy of [{ config }, { tag: 'v2.55.1' }, { image: 'quay.io/prometheus/prometheus:v2.45.0' }])
      expect(problems({ prometheus: { ...prometheus, ...legacy } })).toEqual([
        expect.stringContaining('Prometheus 2'),
      ]);
  });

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

  test.each([
    [{ record: 'a{b="c"}', expr: 'up' }, 'put labels under labels'],
    [{ record: 'a', expr: 'x{"y"}' }, 'names its metric twice'],
    [{ record: 'a', expr: 'x * on ("a") group_left (a) y' }, 'both in on() and in its group'],
    [{ record: 'a', expr: 'x[0.]' }, 'needs a duration above zero'],
    [{ record: 'a', expr: 'up', keep_firing_for: '5m' }, 'keep_firing_for is only for alerts'],
    [{ alert: 'A', expr: 'up', keep_firing_for: '5' }, 'keep_firing_for is not a duration'],
    [{ alert: 'A', expr: 'up', labels: { __name__: 'a' } }, 'only record sets'],
  ])('refuses %j', (rule, message) => {
    expect(ruleProblems(rule)).toEqual([expect.stringContaining(message)]);
  });

  test("checks a group's own fields", () => {
    const rules = [{ name: 'g', query_offset: '1', limit: 1.5, labels: { __name__: 'a' }, rules: [] }];
    const paths = MonitoringStack.check({ prometheus: { rules } }).map(({ path }) => path);
    expect(paths).toEqual(['query_offset', 'limit', 'labels'].map((field) => `prometheus.rules[0].${field}`));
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
    const { objects } = renderStack({ prometheus: { config: '# later', externalLabels: { [name]: 'a' } } });
    const file = objects.find(({ data }) => data?.['prometheus.yml']).data['prometheus.yml'];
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
