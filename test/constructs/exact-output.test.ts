import { ApiObject, Chart, Lazy, Testing, Yaml, YamlOutputType, type App } from 'cdk8s';
import { ConfigMap, externalKind } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { toYaml } from '../../constructs/monitoring/yaml-text.js';
import { readManifests } from '../../src/manifests/read.js';
import { readYaml } from '../../src/util/yaml/read.js';
import { kubectlKey, kubectlScalar } from '../../src/util/yaml/scalar.js';
import { writeYaml } from '../../src/util/yaml/write.js';

const Release = externalKind({ group: 'example.com', version: 'v1', kind: 'Release', plural: 'releases' });

test('a Manifest of a custom kind keeps nulls, Dates and every key', () => {
  const odd = JSON.parse('{ "constructor": null, "__proto__": { "a": [null] } }');
  const values = {
    limits: null,
    odd,
    since: new Date(0),
    late: Lazy.any({ produce: () => 1 }),
    no: undefined,
  };
  const metadata = { name: 'r', labels: { gone: null as any } };
  const json = new Manifest(Testing.chart(), 'r', Release, { metadata, spec: { values } }).toJson();
  expect(json.metadata).toEqual({ name: 'r' });
  expect(JSON.stringify(json.spec.values)).toBe(
    '{"late":1,"limits":null,"odd":{"__proto__":{"a":[null]},"constructor":null},"since":"1970-01-01T00:00:00.000Z"}',
  );
});

test('a Manifest keeps the nulls in what a Lazy produces', () => {
  const spec = { values: Lazy.any({ produce: () => ({ limits: null }) }) };
  const json = new Manifest(Testing.chart(), 'r', Release, { metadata: {}, spec }).toJson();
  expect(json.spec).toEqual({ values: { limits: null } });
});

test('a Manifest takes an object with no prototype', () => {
  const data = Object.assign(Object.create(null), { a: 'b' });
  const json = new Manifest(Testing.chart(), 'm', ConfigMap, { metadata: { labels: data }, data }).toJson();
  expect([json.data, json.metadata.labels]).toEqual([{ a: 'b' }, { a: 'b' }]);
});

test('in a built-in kind, null still means unset', () => {
  const data = { a: null as any, constructor: 'b' };
  const map = new Manifest(Testing.chart(), 'm', ConfigMap, { metadata: {}, data });
  expect(JSON.stringify(map.toJson().data)).toBe('{"constructor":"b"}');
});

const layouts = [
  YamlOutputType.FILE_PER_APP,
  YamlOutputType.FILE_PER_CHART,
  YamlOutputType.FILE_PER_RESOURCE,
  YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE,
];
test.for(layouts)(
  'what an app synthesizes reads back as it was given, in layout %i',
  async (yamlOutputType) => {
    const app = Testing.app({ yamlOutputType });
    const chart = new Chart(app, 'chart');
    const data = { '0o17': '0o17', a: '0X1F', b: '-0b1_1', c: 'x\u0085y' };
    new ApiObject(chart, 'plain', { apiVersion: 'v1', kind: 'ConfigMap', data });
    new Manifest(chart, 'release', Release, { metadata: {}, spec: { limits: null } });
    app.synth();
    const [map, release] = await readManifests(app.outdir, { recursive: true });
    expect([map.object.data, release.object.spec]).toEqual([data, { limits: null }]);
  },
);

test("cdk8s's own Yaml stays as it is, for other apps and for the author's code", () => {
  const plain = () => Yaml.stringify({ mode: '0o17' });
  const app = Testing.app();
  new Manifest(new Chart(app, 'chart'), 'map', ConfigMap, { metadata: {}, data: { mode: '0o17' } });
  expect(plain()).toBe('mode: 0o17\n');
  expect(app.synthYaml()).toContain('mode: "0o17"');
  app.node.addValidation({ validate: () => [`during synth, ${plain()}`] });
  expect(() => app.synth()).toThrow('during synth, mode: 0o17\n');
});

test('any text, as a key or a value, is the same text to Kubernetes and in YAML 1.1 and 1.2', () => {
  const unit = fc.constantFrom(
    ...'0178oOxXbe_.-+:=<~# \n\r\t"\\\u0085\u2028\ufeffyn',
    '0o',
    '0x',
    '<<',
    '.inf',
  );
  const text = fc.string({ unit, maxLength: 5 });
  fc.assert(
    fc.property(text, text, (key, item) => {
      const value = { map: { [key]: item }, list: [item] };
      for (const yaml of [writeYaml(value), toYaml(value)]) {
        const [read] = readYaml(yaml, { scalar: kubectlScalar, key: kubectlKey });
        expect([read.value, parse(yaml), parse(yaml, { version: '1.1' })]).toEqual([value, value, value]);
      }
      const chart = Testing.chart();
      const release = new Manifest(chart, 'r', Release, { metadata: {}, spec: value });
      expect((chart.node.root as App).synthYaml()).toBe(writeYaml(release.toJson()));
    }),
    { seed: 1, numRuns: 200, examples: [['0o17', '0o17'] as const, ['<<', '<<'] as const] as any },
  );
});
