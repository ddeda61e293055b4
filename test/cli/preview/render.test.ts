import { readFileSync } from 'node:fs';
import * as kit from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { renderChildren } from '../../../cli/preview/render.js';
import { operator } from '../../../operators/operator.js';
import { readManifests } from '../../../src/apply/index.js';
import { add, Gadget, gadget, operatorOf } from '../../testing/gadget.js';
import { opkit } from './support.js';

async function render(source: any, { of = operator, ...options }: any = {}) {
  const warnings: string[] = [];
  const entries = await readManifests(
    typeof source === 'string' ? { name: 'cr.yaml', content: source } : source,
  );
  const warn = (message: string) => void warnings.push(message);
  const children: any[] = await renderChildren(of, entries, {
    namespace: 'team',
    showSecrets: false,
    warn,
    ...options,
  });
  return { children, warnings };
}

const search = (size: string, more = '') => `apiVersion: example.my.domain/v1
kind: MyCustomResource1
metadata: { name: search }
spec:
  elastic_configuration: { ${size} }
${more}`;

describe('the command', () => {
  test('prints the children of the samples as YAML, with no cluster and no secret', async () => {
    const { code, stdout, stderr } = await opkit(['render', '-f', 'dist/samples']);
    expect([code, stderr]).toEqual([0, '']);
    const children = parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
    expect(children.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`)).toEqual(
      expect.arrayContaining(['Elasticsearch default/search', 'StatefulSet default/cache-redis']),
    );
    const secrets = children.filter(({ kind }) => kind === 'Secret');
    expect(new Set(secrets.flatMap(({ data }) => Object.values(data)))).toEqual(new Set(['***']));
    expect(stdout).not.toContain('ownerReferences');
  });

  test('reads standard input, and prints JSON', async () => {
    const input = search('cpu: 2, memory: 4Gi');
    const { stdout } = await opkit(['render', '-f', '-', '-n', 'logs', '-o', 'json'], { input });
    expect(JSON.parse(stdout).items).toMatchObject([
      { kind: 'Elasticsearch', metadata: { namespace: 'logs' } },
    ]);
  });

  test('fails with a message, and prints no child', async () => {
    const input = search('cpu: 2, memory: lots');
    const { code, stdout, stderr } = await opkit(['render', '-f', 'dist/samples/redis.k8s.yaml', '-f', '-'], {
      input,
    });
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(
      /^opkit: .+:1: MyCustomResource1 default\/search: spec.elastic_configuration.memory .*\n$/,
    );
  });
});

test("the schema's defaults and the operator's webhooks come first", async () => {
  const { children, warnings } = await render(search('cpu: 0.5, memory: 4G'));
  expect(children[0].spec.nodeSets[0].podTemplate.spec.containers[0].resources.limits.cpu).toBe('500m');
  expect(warnings).toEqual([expect.stringContaining('did you mean 4Gi?')]);
});

test.each([
  ['an unknown field', search('cpu: 1, memory: 4Gi', '  verison: 9.0.0'), /^cr.yaml:1: .*spec.verison/],
  [
    'a name that the server would refuse',
    search('cpu: 1, memory: 4Gi').replace('search', 'My_Search'),
    /^cr.yaml:1: .*metadata.name is not valid/,
  ],
  ['what a webhook refuses', search('cpu: 1, memory: 4m'), /memory is 4m/],
  ['an unknown version', search('cpu: 1, memory: 4Gi').replace('/v1', '/v9'), /use example.my.domain\/v1$/],
  [
    'what the controller refuses',
    search('cpu: 1, memory: 4Gi').replace('search', 'a'.repeat(40)),
    /is refused, for NameTooLong: /,
  ],
  [
    'a resource that waits',
    search('cpu: 1, memory: 4Gi', '  elasticsearchRef: { name: logs }'),
    /waits, for ClusterMissing: .*another -f$/,
  ],
  [
    'no resource',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}',
    /nothing to render.* testapp.timd.cn\/v1 Redis/,
  ],
  ['an empty file', '', /nothing to render/],
])('it names %s', async (_, text, message) => {
  await expect(render(text)).rejects.toThrow(message);
});

test('an edit to an object of the input is told of, and is no child', async () => {
  const text = readFileSync(
    new URL('../../operators/elasticsearch/fixtures/elastic-existing.yaml', import.meta.url),
    'utf8',
  );
  expect(await render(text)).toEqual({
    children: [],
    warnings: ['MyCustomResource1 team/logs-size would also edit Elasticsearch team/logs, which is no child'],
  });
});

describe('a controller that reads', () => {
  const of = operatorOf(
    kit.defineController(Gadget, {
      owns: [kit.Secret],
      uses: {
        secrets: kit.access(kit.Secret, 'read'),
        maps: kit.access(kit.ConfigMap, 'read').matching('chosen'),
      },
      async render(scope, { spec }, { secrets, maps }) {
        const key = atob((await secrets.get('source'))?.data?.key ?? '');
        if (spec.extra) throw new Error(`cannot use ${key}`);
        const names = maps.list().map(({ metadata }) => metadata.name);
        add(scope, kit.Secret, 'copy', { stringData: { all: [spec.text, key, ...names].join() } });
      },
    }),
  );
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'source' },
    stringData: { key: 'hunter2' },
  };
  const map = (name: string, metadata = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, ...metadata },
  });

  test('sees the rest of the input, as it would see a cluster', async () => {
    const labels = { chosen: 'yes' };
    const input = [gadget, secret, map('a', { labels }), map('b'), map('c', { labels, namespace: 'other' })];
    const { children } = await render(input, { of, showSecrets: true });
    expect(atob(children[0].data.all)).toBe('hello,hunter2,a');
  });

  test('has secrets taken out of its errors', async () => {
    await expect(render([{ ...gadget, spec: { extra: true } }, secret], { of })).rejects.toThrow(
      'Gadget team/g cannot be rendered: cannot use [redacted]',
    );
  });

  test('is the owner of its children when the input is a stored resource', async () => {
    const { children } = await render({ ...gadget, metadata: { name: 'g', uid: '1234' } }, { of });
    expect(children[0].metadata.ownerReferences).toMatchObject([{ kind: 'Gadget', uid: '1234' }]);
  });
});

test('a resource in another version is converted to the hub', async () => {
  const Both = kit.withVersion(Gadget, {
    version: 'v1alpha1',
    spec: kit.z.object({ word: kit.z.string().default('old') }),
    toHub: ({ spec }) => ({ spec: { text: spec.word } }),
    fromHub: ({ spec }) => ({ spec: { word: spec.text } }),
  });
  const controller = kit.defineController(Both, {
    owns: [kit.ConfigMap],
    render: (scope, { spec }) => add(scope, kit.ConfigMap, 'g', { data: { text: spec.text } }),
  });
  const old = { ...gadget, apiVersion: 'test.opkit.dev/v1alpha1' };
  expect((await render(old, { of: operatorOf(controller) })).children).toMatchObject([
    { data: { text: 'old' } },
  ]);
});
