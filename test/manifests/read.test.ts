import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ApiObject, Chart, Testing } from 'cdk8s';
import { ManifestError, readManifests, type Source } from 'cdk8s-operator-kit/apply';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify as toYaml } from 'yaml';
import { integer, parse, stringify } from '../../src/util/exact-json.js';
import { serveFiles } from '../support/file-server.js';
import { head, savings, specs } from '../apply/spellings.js';
import { asTyped, configMap, folderOf } from '../apply/support.js';

const objectsIn = async (source: Source, options = {}) =>
  (await readManifests(source, options)).map(({ object }) => object);
const read = (content: string | Buffer) => objectsIn({ name: 'f.yaml', content });
const namesIn = async (source: Source, options = {}) =>
  (await objectsIn(source, options)).map(({ metadata }) => metadata.name);

describe('values', () => {
  test.each(specs)('spec:%j', async (yaml, value) => {
    expect((await read(`${head}spec:${yaml}\n`))[0]!.spec).toEqual(value);
  });

  test.each(Object.entries(savings))('a file saved with %s', async (_name, save) => {
    const entries = await readManifests({ name: 'f', content: save(readFileSync(asTyped, 'utf8')) });
    expect(entries.map(({ object, line }) => `${object.kind}:${line}`)).toEqual([
      'Gadget:7',
      'Secret:23',
      'NetworkPolicy:25',
      'CustomResourceDefinition:33',
      'Namespace:47',
    ]);
    const spec = { enabled: true, answer: 'no', mode: 420, day: '2024-05-01', size: 2, colour: 'red' };
    expect(entries[0]!.object.spec).toEqual(spec);
    expect(entries[1]!.object.stringData).toEqual({ text: '你好' });
  });

  test('JSON objects in a row, typed Lists and Lists within Lists', async () => {
    const typed = { apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: { name: 'b' } }] };
    const nested = { apiVersion: 'v1', kind: 'List', items: [typed, configMap('c')] };
    const objects = await read(JSON.stringify(configMap('a'), null, '\t') + JSON.stringify(nested));
    expect(objects.map(({ kind, metadata }) => kind + metadata.name)).toEqual(
      ['a', 'b', 'c'].map((name) => `ConfigMap${name}`),
    );
  });

  test('a key named __proto__ is only a key', async () => {
    const [object] = await read(`${head}spec: {__proto__: {a: 1}}`);
    expect(stringify(object!.spec)).toBe('{"__proto__":{"a":1}}');
  });

  test('a file that is not UTF-8 is read as kubectl reads it, with a warning', async () => {
    const warnings: string[] = [];
    const content = Buffer.from(`${head}spec: café`, 'latin1');
    const [object] = await objectsIn({ name: 'f', content }, { onWarning: (w: string) => warnings.push(w) });
    expect([object!.spec, warnings]).toEqual(['caf\ufffd', [expect.stringContaining('f is not UTF-8')]]);
  });
});

describe('faults name their file and line', () => {
  const bomb = Array.from({ length: 12 }, (_, i) => `  a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  test.each([
    [`${head}spec:\n  a: 1\n  a: 2`, /^f.yaml:7: the key "a" is given twice/],
    ['{"kind": "A",\n"kind": "B"}', /^f.yaml:2: the key "kind" is given twice/],
    [`${head}spec:\n\ta: 1`, /^f.yaml:6: a tab is used to indent/],
    [`${head}---\n${head}spec: a: b`, /^f.yaml:10: a value runs into a key/],
    [`${head}spec: "open`, /^f.yaml:5: invalid YAML/],
    [`${head}spec: {{ .Values.a }}`, /^f.yaml:5: .*template that was not rendered/],
    [`${head}spec: *missing`, /^f.yaml:5: this alias has no anchor/],
    [`${head}spec: &a [*a]`, /^f.yaml:5: this alias stands inside its own anchor/],
    [`${head}spec: .inf`, /^f.yaml:5: JSON has no number/],
    [`${head}spec: \0`, /^f.yaml:5: YAML allows no control character U\+0000/],
    [`${head}---\n\n${head}`, /^f.yaml:7: Thing a is also given at f.yaml:1/],
    ['apiVersion: v1\nkind: A\nmetadata:\n  labels: {}', /^f.yaml:4: metadata.name is missing/],
    ['apiVersion: v1\nkind: A\nmetadata: {generateName: a}', /generateName cannot be applied/],
    ['apiVersion: v1\nkind: A\nmetadata:\n  name: 123', /^f.yaml:4: metadata.name must be text; quote it/],
    ['apiVersion: v1\nkind: A\nmetadata: {name: a/b}', /^f.yaml:3: metadata.name is "a\/b"/],
    ['kind: A\nmetadata: {name: a}', /^f.yaml:1: apiVersion is missing/],
    [`${head}  labels:\n    live: yes`, /^f.yaml:6: metadata.labels.live must be text/],
    [`\`\`\`yaml\n${head}\`\`\``, /^f.yaml:1: this is a Markdown fence/],
    ['// a note\n{\n"kind": "A"}', /^f.yaml:1: a comment starts with "#"/],
    [head.replace('kind: ', 'kind:\xa0'), /^f.yaml:2: a no-break space/],
    ['- a\n- b', /^f.yaml:1: expected an object/],
    ['kind: List\nitems:\n- {apiVersion: v1, kind: A}', /^f.yaml:3: metadata.name is missing/],
    ['apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization', /kustomize build/],
    [`${head}spec: ${'['.repeat(1_000_000)}`, /^f.yaml:5: values are nested more than 200 deep/],
    [`${head}spec:\n  a0: &a0 x\n${bomb.join('\n')}`, /^f.yaml:\d+: aliases expand to more than/],
  ])('%#: $1', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test('those of every file are reported together', async () => {
    const folder = folderOf({ 'a.yaml': 'a: [', 'b.yaml': 'kind: A\napiVersion: v1', 'huge.yaml': '' });
    truncateSync(join(folder, 'huge.yaml'), 33 * 1024 * 1024);
    const error = await readManifests([folder, 'nowhere.yaml']).catch((caught) => caught);
    expect(error.problems).toEqual([
      expect.stringContaining('a.yaml:1: invalid YAML'),
      expect.stringContaining('b.yaml:1: metadata.name is missing'),
      expect.stringContaining('huge.yaml: it is larger than 32 MiB'),
      'nowhere.yaml: there is no such file or folder',
    ]);
  });

  test.each(['"hunter2" x', '"hunter2\\q"', '|hunter2', '@hunter2', '*hunter2', '!hunter2! x', '[hunter2'])(
    'and never quote a value: %s',
    async (value) => {
      await expect(read(`${head}stringData:\n  password: ${value}\n`)).rejects.toThrow(
        /^f.yaml:6: (?!.*hunter2)/,
      );
    },
  );
});

describe('sources', () => {
  test('a folder gives its manifests by name, and those further down only when asked', async () => {
    const folder = folderOf({
      'b.yml': configMap('b'),
      'a.json': configMap('a'),
      'notes.txt': configMap('notes'),
      'more/c.yaml': configMap('c'),
    });
    symlinkSync(folder, join(folder, 'more/loop'));
    expect(await namesIn(folder)).toEqual(['a', 'b']);
    expect(await namesIn(folder, { recursive: true })).toEqual(['a', 'b', 'c']);
    expect(await namesIn(pathToFileURL(join(folder, 'notes.txt')))).toEqual(['notes']);
  });

  test('a URL is followed through redirects, and named without its credentials', async () => {
    const { url } = await serveFiles({ '/a.yaml': head });
    expect(await namesIn(`${url}/a.yaml`)).toEqual(['a']);
    await expect(readManifests(`${url.replace('//', '//me:hunter2@')}/b.yaml?token=hunter2`)).rejects.toThrow(
      `${url}/b.yaml: the server answered 404`,
    );
  });

  test('objects, charts and apps', async () => {
    const app = Testing.app();
    const chart = new Chart(app, 'chart');
    const object = new ApiObject(chart, 'a', configMap('a'));
    for (const source of [app, chart, object]) {
      expect(await objectsIn([source, configMap('b')])).toEqual([configMap('a'), configMap('b')]);
    }
    new ApiObject(new Chart(chart, 'inner'), 'c', configMap('c'));
    for (const source of [app, chart]) expect(await namesIn(source)).toEqual(['a', 'c']);
  });

  test('what is passed over in a folder is told', async () => {
    const [folder, empty] = [folderOf({ 'a.yaml': configMap('a') }), folderOf({ 'notes.txt': '' })];
    symlinkSync(empty, join(folder, 'linked'));
    const warnings: string[] = [];
    await readManifests([folder, empty], { recursive: true, onWarning: (text) => warnings.push(text) });
    expect(warnings).toEqual([
      expect.stringContaining('linked is a link to a folder, which is not followed'),
      `${empty} holds no .yaml, .yml or .json file`,
    ]);
  });

  test.for([
    [{ apiVersion: 'v1', kind: 'List', metadata: { continue: 'x' }, items: [] }, 'one page of a longer list'],
    [{ ...configMap('a'), spec: { replicas: NaN } }, 'object 1: replicas is NaN'],
  ] as const)('refuses what would lose a part: %j', async ([object, message]) => {
    await expect(readManifests(object)).rejects.toThrow(message);
  });
});

describe('properties', () => {
  const settings = { seed: 6, numRuns: 300 };
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc
      .array(fc.constantFrom(...'yes|0644|1e3|~|---|\n|: |#| |"|\'|\\|[|{|&a|*a|\t'.split('|')))
      .map((a) => a.join('')),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(text, fc.boolean(), fc.integer(), fc.constant(null)),
      fc.bigInt(2n ** 53n, 2n ** 63n - 1n).map(integer),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(text, tie('value'), { maxKeys: 4, noNullPrototype: true }),
    ),
  }));
  const thing = (spec: unknown, index: number) => ({ ...configMap(`n${index}`), spec });

  test('what is written as JSON or YAML is read back, however it is saved', async () => {
    const writers = [
      (objects: object[]) => objects.map((each) => stringify(each)).join('\n'),
      (objects: object[]) => objects.map((each) => stringify(each)).join('\n---\n'),
      (items: object[]) => stringify({ apiVersion: 'v1', kind: 'List', items }),
      ...(['block', 'flow'] as const).map(
        (collectionStyle) => (objects: object[]) =>
          objects
            .map((each) =>
              toYaml(each, { collectionStyle, defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true }),
            )
            .join('---\n'),
      ),
    ];
    await fc.assert(
      fc.asyncProperty(
        fc.array(value, { maxLength: 3 }),
        fc.constantFrom(...writers),
        fc.constantFrom(...Object.values(savings)),
        async (values, write, save) => {
          const objects = values.map(thing);
          expect(await read(save(write(objects)))).toEqual(objects);
        },
      ),
      settings,
    );
  });

  test('JSON keeps 64-bit integers, and text that looks like one', () => {
    const property = fc.property(value, (each) => {
      const all = [each, ':12345678901234567890'];
      expect(parse(stringify(all))).toEqual(all);
    });
    fc.assert(property, settings);
  });

  test('a damaged file is read, or refused with a line that it has', async () => {
    const whole = readFileSync(asTyped, 'utf8');
    const damage = fc.tuple(fc.nat(whole.length), fc.nat(6), fc.oneof(text, fc.constantFrom(...'?!%|>]},-')));
    await fc.assert(
      fc.asyncProperty(fc.array(damage, { minLength: 1, maxLength: 3 }), async (edits) => {
        const content = edits.reduce(
          (all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut),
          whole,
        );
        await read(content).catch((error) => {
          if (!(error instanceof ManifestError)) throw error;
          for (const problem of error.problems) {
            expect(Number(/^f.yaml:(\d+): /.exec(problem)?.[1])).toBeLessThanOrEqual(
              content.split('\n').length,
            );
          }
        });
      }),
      settings,
    );
  });
});
