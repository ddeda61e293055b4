// Whatever a parser is given, it gives a result or its own kind of refusal.
import { readFileSync } from 'node:fs';
import { MonitoringStack } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { isRecord } from '../../src/util/json.js';
import { parseConfig, prometheusFiles } from '../../constructs/monitoring/prometheus-config.js';
import { loadConfig } from '../../src/client/config.js';
import { loadCredentials } from '../../src/client/credentials.js';
import { ConfigError } from '../../src/client/errors.js';
import { parseDuration } from '../../src/kube/duration.js';
import { compareQuantities, isQuantity, parseQuantity } from '../../src/kube/quantity.js';
import { compileSelector } from '../../src/kube/selector.js';
import { ManifestError } from '../../src/manifests/errors.js';
import { readManifests } from '../../src/manifests/read.js';
import { YamlFault } from '../../src/util/yaml/fault.js';
import { readYaml } from '../../src/util/yaml/read.js';
import { head, savings, specs } from '../apply/spellings.js';
import { asTyped, configMap } from '../apply/support.js';
import { scratch } from '../client/fixtures.js';
import { reviews, startWebhooks } from '../limits/webhook-site.js';
import { damaged, fuzz, yamlWords } from './mutate.js';

const manifests = damaged(
  [
    readFileSync(asTyped, 'utf8'),
    JSON.stringify({ kind: 'List', items: [configMap('a'), configMap('b')] }, null, 1),
    ...specs.map(([yaml]) => `${head}spec:${yaml}\n`),
  ],
  yamlWords,
);

test('manifests', () =>
  fuzz(fc.tuple(manifests, fc.constantFrom(...Object.values(savings))), 400, ([text, save]) =>
    readManifests({ name: 'f', content: save(text) }).catch((error) => {
      if (!(error instanceof ManifestError)) throw error;
      for (const problem of error.problems) expect(problem).toMatch(/^f:\d+: /);
    }),
  ));

test('a document that sheds its tree has the same value as one that keeps it', () => {
  // Shedding starts far into a text.
  const padding = `#${'x'.repeat(140_000)}\n`;
  const read = (text: string, shedsTree: boolean) => {
    try {
      return Array.from(readYaml(padding + text, { shedsTree }), ({ value }) => value);
    } catch (error) {
      if (error instanceof YamlFault) return 'refused';
      throw error;
    }
  };
  const nested = manifests.map(
    (text) => `a:\n b:${`\n${text.replaceAll('---\n', 'z: 1\n')}`.replaceAll('\n', '\n  ')}`,
  );
  return fuzz(fc.oneof(manifests, nested), 300, (text) =>
    expect(read(text, true)).toEqual(read(text, false)),
  );
});

test('quantities and durations', () =>
  fuzz(damaged(['1.5Gi', '-500m', '1e3', '.5', '1h30m'], [...'019.-+eEimKGhs']), 1000, (text) => {
    if (isQuantity(text)) {
      expect(Number.isFinite(parseQuantity(text))).toBe(true);
      expect(compareQuantities(text, 0)).toBe(Math.sign(parseQuantity(text)));
    } else expect(() => parseQuantity(text)).toThrow('is not a quantity');
    let milliseconds = 0;
    try {
      milliseconds = parseDuration(text);
    } catch (error) {
      expect(String(error)).toContain('is not a duration');
    }
    expect(Number.isFinite(milliseconds)).toBe(true);
  }));

test('selectors', () =>
  fuzz(
    damaged(['a=b,c!=d', 'a.b/c in (d, e),!f', 'a>1', 'a notin ()'], [...'()=!<>,/.-a1', ' in ']),
    1000,
    (text) => {
      let matches;
      try {
        matches = compileSelector(text);
      } catch (error) {
        return expect(String(error)).toMatch(/^Error: Label selector: /);
      }
      expect(matches({ a: 'b' })).toBeTypeOf('boolean');
    },
  ));

/** Whether the stack is taken. What is taken must render. */
function isTaken(props: any) {
  const problems = MonitoringStack.check(props);
  for (const { path, message } of problems)
    expect(`${path} ${message}`).toMatch(/^(prometheus|grafana)\.\w[^]{1,900}$/);
  if (problems.length === 0) expect(prometheusFiles(props.prometheus ?? {})['prometheus.yml']).toBeTruthy();
  return problems.length === 0;
}

test('PromQL', () => {
  const expr = damaged(
    ['sum by (a) (rate(x{a=~"(b|c)+"}[5m] offset 1m)) > 1.', 'x * on (a) group_left y @ 5', '-x[1h:1m * 2]'],
    [
      ...'()[]{}"\'`\\,:#@-+^\n',
      ' or ',
      'abs(',
      ' offset ',
      '{1000}',
      '(?i)',
      '\\\\pL',
      '0x',
      '[1m:]',
      ' bool ',
    ],
  );
  return fuzz(expr, 400, (expr) =>
    isTaken({ prometheus: { rules: [{ name: 'g', rules: [{ alert: 'A', expr }] }] } }),
  );
});

test('a Prometheus config', () => {
  const sample = `global: {scrape_interval: 1m, external_labels: &a {a: b}}
rule_files: [a.yml]
scrape_configs:
- job_name: a
  static_configs: [{targets: ["a:1"], labels: *a}]
  relabel_configs:
  - {action: keep, regex: "a{2}"}
`;
  const merged = 'storage: &a {external_labels: {a: b}}\nglobal:\n  <<: *a\nrule_files:\n';
  return fuzz(damaged([sample, merged, 'storage: &a {}\nglobal: *a\n'], yamlWords), 400, (config) => {
    const prometheus = { config, externalLabels: { c: 'd' }, rules: [{ name: 'g', rules: [] }] };
    if (!isTaken({ prometheus })) return;
    const [rendered] = readYaml(prometheusFiles(prometheus)['prometheus.yml']!);
    // A section of the wrong type is left as it is, for promtool to refuse.
    const { global } = parseConfig(config).value ?? ({} as any);
    const isSound = [global, global?.external_labels].every((each) => isRecord(each ?? {}));
    expect(rendered!.value).toMatchObject({ global: isSound ? { external_labels: { c: 'd' } } : global });
  });
});

const jsonWords = [...'[]{},:"\\', 'null', '1', '"a"', '[]', '{}', '{"toString":1}', '1e999'];

test('dashboards and datasources', () => {
  const json = JSON.stringify({
    __inputs: [{ name: 'DS_A', pluginId: 'loki' }],
    uid: 'a',
    templating: { list: [{ name: 'b' }] },
    panels: [{ datasource: { type: 'loki', uid: '${DS_A}' } }],
  });
  const url = damaged(['http://a:b@c:1/d?e'], [...':/@[]%#']);
  return fuzz(fc.tuple(damaged([json], jsonWords), url), 400, ([json, url]) =>
    isTaken({
      grafana: { datasources: [{ name: 'a', type: 'loki', url }], dashboards: [{ name: 'a', json }] },
    }),
  );
});

test('a kubeconfig', () => {
  const write = scratch();
  // It names no plugin, and nothing is sent.
  const sample = `current-context: a
contexts: [{name: a, context: {cluster: a, user: a, namespace: b}}]
clusters:
- name: a
  cluster: {server: "https://127.0.0.1:1", insecure-skip-tls-verify: true, extensions: [{name: a, extension: {a: 1}}]}
users:
- name: a
  user: {token: hunter2, as: b, as-groups: [c], as-user-extra: {d: [e]}}
`;
  return fuzz(damaged([sample], yamlWords), 400, async (text) => {
    try {
      await loadCredentials(loadConfig({ kubeconfig: write('config', text) }, {}));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
    }
  });
});

test('webhook bodies', async () => {
  const site = await startWebhooks();
  onTestFinished(site.close);
  const requests = Object.entries(reviews).map(([path, body]) =>
    fc.tuple(fc.constant(path), damaged([body], jsonWords)),
  );
  // Damage that leaves it JSON gets further: one value is replaced by another.
  const swapped = fc
    .tuple(fc.constantFrom(...Object.entries(reviews)), fc.noBias(fc.nat(40)), fc.jsonValue({ maxDepth: 2 }))
    .map(([[path, body], place, other]) => [
      path,
      JSON.stringify(JSON.parse(body, (_key, value) => (place-- === 0 ? other : value))),
    ]);
  await fuzz(fc.oneof(swapped, ...requests), 400, async ([path, body]) => {
    expect(await site.send(path!, body!)).toMatch(/^200 \{|^400 (The |request\.)/);
  });
});
