// The same input through kubectl and through us.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apply, readManifests } from 'cdk8s-operator-kit/apply';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from '../../src/util/exact-json.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import { withoutCrowd } from '../support/crowd.js';
import { without } from '../../src/converge/desired.js';
import { isEmptyObjectOrList } from '../../src/converge/fields.js';
import { usePlane } from '../support/plane.js';
import { head, plainScalars, savings, specs } from './spellings.js';
import { actions, asTyped, configMap, deployment, folderOf, useClient, widgets } from './support.js';

const plane = usePlane({ controllerManager: false });
const client = useClient(plane);

describe('reading', () => {
  async function bothRead(files: Record<string, string | Buffer>) {
    const folder = folderOf(files);
    const theirs = await plane.kubectl([
      'patch',
      '--local',
      '--type=merge',
      '-p={}',
      '-f',
      folder,
      '-o=json',
    ]);
    const ours = [];
    for (const name of Object.keys(files).sort()) ours.push(...(await readManifests(join(folder, name))));
    return { ours: ours.map(({ object }) => object), theirs: theirs.split(/(?<=^\})\n(?=\{)/m).map(parse) };
  }

  test('each spelling', async () => {
    const { ours, theirs } = await bothRead(
      Object.fromEntries(specs.map(([yaml], index) => [`${index}.yaml`, `${head}spec:${yaml}\n`])),
    );
    expect(ours).toHaveLength(specs.length);
    expect(ours).toEqual(theirs);
  });

  test('each way to save a file', async () => {
    const text = readFileSync(asTyped, 'utf8');
    const { ours, theirs } = await bothRead(
      Object.fromEntries(Object.values(savings).map((save, index) => [`${index}.yaml`, save(text)])),
    );
    expect(ours).toEqual(theirs);
  });

  test('any text that we write, also of several lines', async () => {
    const unit = fc.constantFrom(...'a1 \n\n\t\r#-:"\'|>%?\u00a0\0', '---', '...', '  ');
    const random = fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 3, numRuns: 1500 });
    const spec = ['\tfoo\nbar\n', '  \n', ...random].map((text) => ({ list: [text], map: { [text]: text } }));
    const { ours, theirs } = await bothRead({ 'a.yaml': head + writeYaml({ spec }) });
    expect([ours, theirs]).toMatchObject([[{ spec }], [{ spec }]]);
  });

  test('2,000 random scalars, as values and as keys', async () => {
    const scalars = fc.sample(plainScalars, { seed: 6, numRuns: 2000 });
    // kubectl refuses a key that is a whole number of 64 bits with no sign.
    const keyOf = (text: string) => (text.length < 16 ? text : 'key');
    const items = scalars.map((text) => `- text: "${text}"\n  value: ${text}\n  ${keyOf(text)}: 1\n`);
    const { ours, theirs } = await bothRead({ 'a.yaml': `${head}spec:\n${items.join('')}` });
    expect(ours).toEqual(theirs);
  });
});

describe('applying', () => {
  const { crd, widget } = widgets('classic.example.com');
  plane.beforeAll(() => plane.installCrds(crd));

  const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });
  const word = fc.constantFrom('a', 'b', 'c');
  const words = fc.shuffledSubarray(['a', 'b', 'c', 'd']);
  const map = fc.dictionary(word, word);
  const named = <T extends object>(item: fc.Arbitrary<T>, minLength = 0) =>
    fc
      .tuple(fc.shuffledSubarray(['p', 'q', 'r'], { minLength }), item, item, item)
      .map(([names, ...items]) => names.map((name, index) => ({ name, ...items[index] })));
  const metadata = fc.record({
    labels: maybe(map),
    annotations: maybe(fc.dictionary(word, fc.constantFrom('<a&b>', 'é\u2028', '"'))),
    finalizers: maybe(words.map((all) => all.map((name) => `example.com/${name}`))),
  });
  const container = fc.record({
    image: word,
    args: maybe(words),
    env: maybe(named(fc.record({ value: word }))),
    ports: maybe(
      fc.shuffledSubarray([80, 81, 82]).map((all) => all.map((containerPort) => ({ containerPort }))),
    ),
    resources: maybe(fc.record({ limits: fc.record({ cpu: maybe(fc.constantFrom(1, '500m', '0.5')) }) })),
  });
  const pod = fc.record({
    containers: named(container, 1),
    volumes: maybe(
      named(fc.constantFrom({ emptyDir: {} }, { configMap: { name: 'a' } }, { secret: { secretName: 'a' } })),
    ),
    nodeSelector: maybe(map),
    tolerations: maybe(words.map((all) => all.map((key) => ({ key, operator: 'Exists' })))),
  });
  const rolling = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } };
  const json = fc.dictionary(
    word,
    fc.oneof(word, words, map, fc.constant(null), named(fc.record({ a: word }))),
  );

  const kinds: Record<string, [path: string, (name: string) => fc.Arbitrary<any>]> = {
    deployment: [
      '/apis/apps/v1/namespaces/NS/deployments',
      (name) =>
        fc
          .tuple(
            pod,
            maybe(fc.constantFrom(1, 2, null)),
            maybe(fc.constantFrom({ type: 'Recreate' }, rolling)),
          )
          .map(([spec, replicas, strategy]) => {
            const object = deployment(name);
            object.spec.template.spec = spec;
            Object.assign(object.spec, { replicas, strategy });
            return object;
          }),
    ],
    service: [
      '/api/v1/namespaces/NS/services',
      (name) =>
        fc.tuple(fc.shuffledSubarray([80, 81, 82], { minLength: 1 }), map).map(([ports, selector]) => ({
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { name },
          spec: {
            clusterIP: 'None',
            selector: { app: name, ...selector },
            ports: ports.map((port) => ({ name: `p${port}`, port })),
          },
        })),
    ],
    budget: [
      '/apis/policy/v1/namespaces/NS/poddisruptionbudgets',
      (name) =>
        map.map((matchLabels) => ({
          apiVersion: 'policy/v1',
          kind: 'PodDisruptionBudget',
          metadata: { name },
          spec: { maxUnavailable: 1, selector: { matchLabels } },
        })),
    ],
    config: ['/api/v1/namespaces/NS/configmaps', (name) => map.map((data) => configMap(name, data))],
    widget: [
      '/apis/classic.example.com/v1/namespaces/NS/widgets',
      (name) => json.map((spec) => widget(name, spec)),
    ],
  };

  /** What a controller or a person might add between two applies. */
  function meddling(kind: string, step: number) {
    const label = { op: 'add', path: '/metadata/annotations/theirs', value: `${step}` };
    const sidecar = { name: `sidecar${step}`, image: 'theirs' };
    const extra = {
      deployment: [{ op: 'add', path: '/spec/template/spec/containers/0', value: sidecar }],
      widget: [{ op: 'add', path: '/spec/theirs', value: step }],
    }[kind];
    return [label, ...(extra ?? [])];
  }

  const ownersOf = (entries: any[] = []) =>
    Object.fromEntries(entries.map((each) => [each.manager, each.fieldsV1]));

  async function stored(namespace: string, withOwners = false) {
    const lists = await Promise.all(
      Object.values(kinds).map(([path]) => plane.request<any>('GET', path.replace('NS', namespace))),
    );
    return lists
      .flatMap(({ items }) => withoutCrowd<any>(items))
      .map(({ metadata: { uid, resourceVersion, creationTimestamp, managedFields, ...rest }, ...object }) =>
        JSON.parse(
          JSON.stringify({
            ...object,
            metadata: rest,
            owners: withOwners && ownersOf(managedFields),
          }).replaceAll(namespace, 'NS'),
          // Only we keep this record.
          (key, value) =>
            key.endsWith('opkit.dev/applied') ||
            (/^(f:)?annotations$|^f:metadata$/.test(key) && JSON.stringify(value) === '{}')
              ? undefined
              : value,
        ),
      );
  }

  const names = Object.keys(kinds).flatMap((kind) =>
    Array.from({ length: 8 }, (_, i) => [kind, `${kind}-${i}`] as const),
  );
  const version = fc.tuple(
    ...names.map(([kind, name]) =>
      fc
        .tuple(kinds[kind]![1](name), metadata)
        .map(([object, more]) => ({ ...object, metadata: { name, ...more } })),
    ),
  );

  test('a classic apply stores what kubectl stores through 40 random sequences of edits, also taking turns with it', async () => {
    const [theirs, ours, turns] = [await plane.namespace(), await plane.namespace(), await plane.namespace()];
    const versions = fc.sample(version, { seed: 6, numRuns: 6 });
    // An old kubectl keeps the nulls of an object that it creates. We follow the current one.
    if (plane.version.startsWith('1.29.')) {
      versions[0] = JSON.parse(JSON.stringify(versions[0], (_key, value) => value ?? undefined));
    }
    for (const [step, objects] of versions.entries()) {
      // With its compiled-in merge strategies, kubectl does not parse an OpenAPI document for each object.
      const viaKubectl = (namespace: string) =>
        plane.kubectl(['apply', '--openapi-patch=false', '-n', namespace, '-f', '-'], { input: objects });
      const viaUs = (namespace: string) => apply(client(), objects, { namespace, serverSide: false });
      await Promise.all([viaKubectl(theirs), viaUs(ours), (step % 2 ? viaUs : viaKubectl)(turns)]);
      const expected = await stored(theirs);
      expect(expected).toHaveLength(names.length);
      expect(await stored(ours), `after edit ${step}`).toEqual(expected);
      expect(await stored(turns), `after edit ${step}, taking turns`).toEqual(expected);
      for (const [kind, name] of names.filter((_, index) => (index + step) % 3 === 0)) {
        for (const namespace of [theirs, ours, turns]) {
          await plane.request(
            'PATCH',
            `${kinds[kind]![0].replace('NS', namespace)}/${name}`,
            meddling(kind, step),
          );
        }
      }
    }
  });

  test('a server-side apply stores what kubectl stores, owners included, although it skips what is settled', async () => {
    const [theirs, ours] = [await plane.namespace(), await plane.namespace()];
    // Where kubectl's server-side apply fails or differs from its plain one, we follow the plain one.
    const common = version.map((all) =>
      JSON.parse(JSON.stringify(all), (_key, value) => {
        // A count that is dropped stays with us, and not with kubectl.
        if (value?.template) value.replicas ??= 3;
        // kubectl makes null of an object or a list that it empties.
        if (value?.kind === 'Widget')
          value.spec = { ...without(value.spec, isEmptyObjectOrList), always: 'a' };
        return value?.type === 'Recreate' ? undefined : value;
      }),
    );
    let [objects] = fc.sample(common, { seed: 7, numRuns: 1 }) as [any[]];
    const outcomes = new Set();
    for (const [step, other] of fc.sample(common, { seed: 8, numRuns: 6 }).entries()) {
      const args = [
        'apply',
        '--server-side',
        '--force-conflicts',
        '--field-manager=opkit',
        '-n',
        theirs,
        '-f',
        '-',
      ];
      // The server may refuse some of these edits.
      const [, results] = await Promise.all([
        plane.tryKubectl(args, { input: objects }),
        apply(client(), objects, { namespace: ours, forceConflicts: true }).catch((error) => error.results),
      ]);
      for (const { action } of results) outcomes.add(action);
      expect(await stored(ours, true), `after edit ${step}`).toEqual(await stored(theirs, true));
      for (const [kind, name] of names.filter((_, index) => (index + step) % 5 === 0)) {
        const patch = { metadata: { labels: { a: step % 2 ? null : 'theirs' } } };
        for (const namespace of [theirs, ours]) {
          await plane.request('PATCH', `${kinds[kind]![0].replace('NS', namespace)}/${name}`, patch);
        }
      }
      // Small edits are the ones that could pass for none: a field left out, a list reversed, or nothing.
      objects = objects.map((object, index) => {
        const edit = (index + step) % 4;
        if (edit === 0) return other[index];
        const { labels, finalizers } = object.metadata;
        if (edit === 1)
          return {
            ...object,
            metadata: { ...object.metadata, labels: labels && { ...labels, b: undefined } },
          };
        if (edit === 2)
          return { ...object, metadata: { ...object.metadata, finalizers: finalizers?.toReversed() } };
        return object;
      });
    }
    expect([...outcomes]).toEqual(expect.arrayContaining(['created', 'configured', 'unchanged']));
  });

  test("a classic apply leaves nothing for kubectl to change, and finds nothing after kubectl's", async () => {
    const namespace = await plane.namespace();
    const objects = [
      deployment('web'),
      configMap('text', { html: '<b>é&\u2028</b>' }),
      widget('w', { a: [1] }),
    ];
    await apply(client(), objects, { namespace, serverSide: false });
    const lines = await plane.kubectl(['apply', '-n', namespace, '-f', '-'], { input: objects });
    expect(lines.match(/ unchanged$/gm)).toHaveLength(3);
    expect(actions(await apply(client(), objects, { namespace, serverSide: false }))).toEqual({
      web: 'unchanged',
      text: 'unchanged',
      w: 'unchanged',
    });
  });
});
