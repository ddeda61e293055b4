import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineSettings,
  Deployment,
  externalKind,
  Job,
  Namespace,
  Node,
  PersistentVolumeClaim,
  schema,
  Secret,
  Service,
  StatefulSet,
  TerminalError,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { childName } from 'cdk8s-operator-kit/constructs';
import { checkController } from 'cdk8s-operator-kit/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { withFixture } from '../../testing/check/fixture.js';
import { explorerFor } from '../../testing/explore/explore.js';
import { write } from '../cli/support.js';
import { blocksOf, read } from '../docs/pages.js';
import { crdWith, object, text } from '../kind/foreign-crd.js';
import { usePlane } from '../support/plane.js';
import { add, Gadget, gadget, keepMap, operatorOf, ownedBy, podTemplate, workloadSpec } from './gadget.js';

vi.setConfig({ testTimeout: 900_000 });
const plane = usePlane({ crowd: false, controllerManager: false });

const Site = defineKind({
  group: 'test.opkit.dev',
  version: 'v1',
  kind: 'Site',
  spec: z.object({
    text: z.string().max(80).default('hello'),
    replicas: z.int().min(0).max(5).optional(),
    tier: z.enum(['small', 'large']).default('small'),
    hosts: schema.set(z.array(schema.objectName()).max(3)).optional(),
    backup: z.object({ keep: z.int().min(1).max(9).default(2) }).optional(),
    source: schema.objectName().optional(),
  }),
  status: z.object({ note: z.string().optional(), changed: z.string().optional() }),
});

const site = { apiVersion: Site.apiVersion, kind: 'Site', metadata: { name: 's' }, spec: {} };
const fields = [
  'spec.text',
  'spec.replicas',
  'spec.tier',
  'spec.hosts',
  'spec.backup',
  'spec.source',
  'metadata.name',
];

const check = (props: any, explore = {}, options = {}) =>
  checkController(plane, {
    operator: operatorOf(defineController(Site, props)),
    resource: site,
    patienceMs: 1000,
    explore: { onProgress: () => undefined, ...explore },
    ...options,
  });

/** The error of a check that must fail. `only` saves the time of the other fields. */
const finding = (props: any, only: string[], explore = {}, options = {}): Promise<any> =>
  check(props, { skip: fields.filter((field) => !only.includes(field)), ...explore }, options).then(
    () => expect.fail('The check passed'),
    (error) => error,
  );

/** The part of a check that depends on the seed. */
const trySpecs = (kind: any, props: any, explore = {}, options = {}) =>
  withFixture(
    plane,
    {
      operator: operatorOf(defineController(kind, props)),
      resource: { ...site, kind: kind.kind },
      patienceMs: 1000,
      ...options,
    },
    async (fixture) => {
      const explorer = await explorerFor(fixture, { onProgress: () => undefined, ...explore });
      await explorer.trySpecs().finally(() => explorer.stop());
    },
  );
const specsOf = (error: any) => error.specs?.map(({ spec }: any) => spec) ?? error.message;

const maps = { maps: access(ConfigMap, 'read', 'create', 'patch', 'delete') };
const claim = (storage = '1Gi') => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
const rendering = (kind: any, body: (spec: any, self: any, pass: any) => any) => ({
  owns: [kind],
  render(scope: any, self: any, _: any, pass: any) {
    const { name = 's', ...rest } = body(self.spec, self, pass);
    add(scope, kind, name, rest);
  },
});
const source = (name: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { name },
});

describe('a sound controller passes', () => {
  function renderAll(scope: any, { metadata, spec, status }: any, _: any, pass: any) {
    if (spec.text === '') throw new TerminalError('NoText', 'Give a text');
    const name = childName(metadata.name);
    const password = pass.generated(name, 'password');
    add(scope, Secret, name, {
      stringData: {
        password,
        auth: btoa(`${spec.tier}:${password}`),
        url: `db://a:${password}@${metadata.namespace}/${spec.tier}`,
      },
    });
    const annotations = { 'example.com/generation': String(metadata.generation) };
    add(scope, Service, name, {
      metadata: { annotations },
      spec: { type: 'NodePort', ports: [{ port: 80 }] },
    });
    const labels = { tier: spec.tier };
    const template = {
      ...podTemplate({ volumes: [{ name: 'a', secret: { secretName: name } }] }),
      metadata: { labels },
    };
    add(scope, Deployment, name, {
      spec: { replicas: spec.replicas, selector: { matchLabels: labels }, template },
    });
    const digest = createHash('sha256').update(spec.text).digest('hex').slice(0, 8);
    add(scope, Job, `migrate-${digest}`, { spec: { template: podTemplate({ restartPolicy: 'Never' }) } });
    if (spec.backup) add(scope, PersistentVolumeClaim, name, { spec: claim(`${spec.backup.keep}Gi`) });
    const note = `${pass.child(Service, name)?.spec.clusterIP} ${spec.hosts?.join()}`;
    return { note, changed: note === status?.note ? status.changed : new Date().toISOString() };
  }

  const rendered = { owns: [Secret, Service, Deployment, Job, PersistentVolumeClaim], render: renderAll };
  const mine = (maps: any) => maps.list({ labelSelector: 'copy' });
  const byHand = {
    uses: maps,
    async reconcile(self: any, { maps }: any) {
      const found = self.spec.source ? maps.get(self.spec.source) : { data: { text: self.spec.text } };
      if (!found) return waiting('SourceMissing');
      await keepMap(self, maps, undefined, found.data);
      const [copy] = mine(maps);
      if (copy && !self.spec.backup) await maps.delete(copy);
      if (!copy && self.spec.backup)
        await maps.create({ metadata: { generateName: 'copy-', labels: { copy: 'a' } } });
    },
    async finalize(_: any, { maps }: any) {
      for (const copy of mine(maps)) await maps.delete(copy);
    },
  };

  const naming = { values: { 'spec.source': ['one', 'two', 'absent'] }, skip: ['spec.hosts'] };
  const given = [source('one'), source('two')];

  test('with allotted, generated and derived values, kept claims, an immutable field, a Job and a timestamp', async () => {
    const lines: string[] = [];
    const { explored } = await check(rendered, { steps: 3, onProgress: (line: string) => lines.push(line) });
    expect(explored).toMatchObject({
      seed: 1,
      fields: [
        ...['spec.text', 'spec.replicas', 'spec.tier', 'spec.hosts', 'spec.hosts[]', 'spec.backup'],
        ...['spec.backup.keep', 'spec.source', 'metadata.name'],
      ],
      untried: [],
      hints: ['spec.source changes nothing in the cluster'],
      delayed: expect.arrayContaining(['sites.test.opkit.dev', 'secrets', 'jobs.batch']),
    });
    expect(explored!.changes).toBeGreaterThan(60);
    expect(lines).toEqual(
      expect.arrayContaining(['field 2 of 9: spec.replicas', 'a stale cache of secrets']),
    );
  });

  test('that writes through its handles, has a finalizer, and reads the object that a field names', async () => {
    const { explored } = await check(byHand, { steps: 3, ...naming }, { given });
    expect(explored!.fields).toContain('spec.source');
    expect(explored!.fields).not.toContain('spec.hosts');
  });

  // OPKIT_RUNS=20 goes on to that seed.
  for (let seed = 2; seed <= Number(process.env.OPKIT_RUNS ?? 1); seed++)
    test(`with seed ${seed}`, async () => {
      await expect(trySpecs(Site, rendered, { seed, steps: 3 })).resolves.toBeUndefined();
      await expect(trySpecs(Site, byHand, { seed, steps: 3, ...naming }, { given })).resolves.toBeUndefined();
    });
});

test("it passes over a child that is refused for a made-up value of Kubernetes' own types", async () => {
  const spec = z.object({ pod: schema.k8s('PodTemplateSpec').optional() });
  const App = defineKind({ group: Site.group, version: 'v1', kind: 'App', spec });
  const props = rendering(Deployment, ({ pod }) => ({ spec: workloadSpec(pod?.spec) }));
  const options = { operator: operatorOf(defineController(App, props)), resource: { ...site, kind: 'App' } };
  const { explored } = await check(props, { steps: 1 }, options);
  expect(explored!.fields).toContain('spec.pod.spec.containers');
  expect(explored!.fields.length).toBeLessThan(30);
});

test('it hints at a field that changes nothing, but not at one that needs another', async () => {
  const props = rendering(Service, ({ tier, replicas = 0 }) => ({
    spec:
      tier === 'large'
        ? { type: 'NodePort', ports: [{ port: 80, nodePort: 30000 + replicas }] }
        : { ports: [{ port: 80 }] },
  }));
  const skip = ['spec.text', 'spec.hosts', 'spec.source', 'metadata.name'];
  const { explored } = await check(props, { steps: 0, skip });
  expect(explored!.hints).toEqual(['spec.backup.keep changes nothing in the cluster']);
});

test('it only hints at unseen edits, a count that it dare not raise, a lost zero, and a key that cdk8s cannot render', async () => {
  const spec = z.object({
    lines: z.int().min(0).default(1),
    copies: z.int().min(0).max(3).default(1),
    on: z.record(z.string(), z.boolean()).optional(),
  });
  const kind = defineKind({ group: Site.group, version: 'v1', kind: 'Counted', spec });
  const props = rendering(ConfigMap, ({ lines, copies, on = {} }) => {
    if (lines > 1001) throw new Error('out of memory');
    const flags = Object.entries(on).map(([key, value]) => [key.replace(/\W/g, ''), String(value)]);
    return {
      data: { text: 'a line\n'.repeat(lines), copies: String(copies || 3), ...Object.fromEntries(flags) },
    };
  });
  const options = {
    operator: operatorOf(
      defineController(kind, { ...props, uses: { nodes: access(Node, 'read', 'patch') } }),
    ),
    resource: { ...site, kind: 'Counted' },
  };
  const { explored } = await check(props, { steps: 0, skip: ['metadata.name'] }, options);
  expect(explored!.hints).toEqual([
    'It may edit the kind Node, but that is compared only for objects in "given"',
    'spec.lines has no maximum, and what the controller makes grows with it',
    'With spec.copies 0, data.copies of ConfigMap s is "3"; does "||" take 0 for unset?',
    'cdk8s throws on a key named "constructor"; Manifest renders it',
  ]);
});

test('it takes a warning as the reason why children differ, but not one that is merely left over', async () => {
  const [spec, status] = [
    z.object({ small: z.boolean().optional() }),
    z.object({ warnings: z.array(z.string()).optional() }),
  ];
  const Warned = defineKind({ group: Site.group, version: 'v1', kind: 'Warned', spec, status });
  const latching = (data: (isSmall: boolean) => object) => ({
    owns: [ConfigMap],
    render(scope: any, { spec, status }: any) {
      const isSmall = !!(spec.small || status?.warnings);
      add(scope, ConfigMap, 's', { data: data(isSmall) });
      return { warnings: isSmall ? ['It stays small'] : undefined };
    },
  });
  const explore = { steps: 0, skip: ['metadata.name'] };
  await trySpecs(
    Warned,
    latching((isSmall) => ({ small: String(isSmall) })),
    explore,
  );
  await expect(
    trySpecs(
      Warned,
      latching(() => ({})),
      explore,
    ),
  ).rejects.toThrow('status.warnings.0 is');
});

describe('it finds a controller that', () => {
  test('ignores a field on update, and says so in a few lines', async () => {
    async function reconcile(self: any, { maps }: any) {
      const tier = maps.get('g')?.data.tier === 'large' ? 'large' : self.spec.tier;
      await keepMap(self, maps, undefined, { text: self.spec.text, tier });
    }
    const resource = { ...site, spec: { text: 'mine', replicas: 2 } };
    const error = await finding({ uses: maps, reconcile }, ['spec.tier'], { seed: 7 }, { resource });
    expect(error).toMatchObject({ seed: 7, law: 'history' });
    expect(error.message.split('\n')).toEqual([
      expect.stringContaining('Site breaks this law: The result depends on the spec, not on the way there'),
      'Create: {"metadata":{"name":"s"},"spec":{"tier":"large"}}',
      'Then:   {"metadata":{"name":"s"},"spec":{}}',
      'The edit: spec.tier from "large" to unset',
      'ConfigMap g: data.tier is "large", and should be "small"',
      expect.stringContaining('Derive every object'),
      'Replay it with explore: { seed: 7 }.',
    ]);
  });

  test('leaves an object that the spec no longer asks for', async () => {
    const reconcile = (self: any, { maps }: any) => self.spec.backup && keepMap(self, maps);
    const error = await finding({ uses: maps, reconcile }, ['spec.backup']);
    expect(specsOf(error)).toEqual([{ backup: {} }, {}]);
    expect(error.message).toContain('ConfigMap g should not exist');
  });

  test('leaves an object behind that only some specs make', async () => {
    const reconcile = (self: any, { maps }: any) => self.spec.backup && keepMap(self, maps, {});
    expect(await finding({ uses: maps, reconcile }, ['spec.backup'])).toMatchObject({ law: 'deletion' });
  });

  test('remembers in its own memory what it has rendered', async () => {
    const first = new Map();
    const props = rendering(ConfigMap, ({ tier }, { metadata: { uid } }) => ({
      data: { tier: first.get(uid) ?? first.set(uid, tier).get(uid) },
    }));
    expect(specsOf(await finding(props, ['spec.tier']))).toEqual([{}, { tier: 'large' }]);
  });

  test('names a child after its resource, as the tutorial shows', async () => {
    const page = read('docs/tutorial.md');
    // Inside the checkout, where the package's name and its libraries resolve.
    mkdirSync('build', { recursive: true });
    const project = mkdtempSync(resolve('build/tutorial-'));
    onTestFinished(() => rmSync(project, { recursive: true }));
    for (const { file, code } of blocksOf(page))
      write(project, { [file!]: code.replace('childName(metadata.name)', 'metadata.name') });
    const { redisController } = await import(join(project, 'operators/redis/controller.ts'));
    const { sample } = await import(join(project, 'operators/redis/sample.ts'));
    const { apiVersion, kind } = redisController.kind;
    const options = { operator: operatorOf(redisController), resource: { apiVersion, kind, ...sample } };
    const { message } = await finding({ reconcile() {} }, fields, {}, options);
    expect(message.replace(/check-\w+/, 'check-…')).toContain(/```text\n([^]*?)```/.exec(page)![1]);
  });

  test('makes too long a name from a field, and gives the shortest text that does', async () => {
    const props = rendering(Service, (spec) => ({
      name: `s-${spec.text.replace(/[^a-z]/g, '')}x`,
      spec: { ports: [{ port: 80 }] },
    }));
    const error = await finding(props, ['spec.text']);
    expect([error.law, specsOf(error)]).toEqual(['valid children', [{ text: 'a'.repeat(61) }]]);
  });

  test('throws on an empty list', async () => {
    const props = rendering(ConfigMap, ({ hosts = ['a'] }) => ({ data: { host: hosts[0].trim() } }));
    const error = await finding(props, ['spec.hosts']);
    expect([error.law, specsOf(error)]).toEqual(['no throw', [{ hosts: [] }]]);
    expect(error.message).toMatch(/reading 'trim'\)\n +at .*explore\.cluster\.test\.ts:\d+/);
  });

  test('throws on zero, but only beside another value', async () => {
    const props = rendering(ConfigMap, ({ tier, replicas = 1 }) => ({
      data: { share: String(tier === 'large' ? 10n / BigInt(replicas) : 1) },
    }));
    expect(specsOf(await finding(props, ['spec.tier', 'spec.replicas', 'spec.backup']))).toEqual([
      { replicas: 0, tier: 'large' },
    ]);
  });

  test('generates a value again', async () => {
    const props = rendering(Secret, ({ tier }, _, pass) => {
      const stored = pass.child(Secret, 's')?.data;
      const password = stored?.tier === btoa(tier) ? stored.password : btoa(randomUUID());
      return { data: { tier: btoa(tier), password } };
    });
    const error = await finding(props, ['spec.tier'], {}, { ignore: ['Secret.data.tier'] });
    expect(error.message).toContain('Secret s: data.password was generated again');
  });

  test.each([
    ['renames its claim', {}, 'The claim small gave way to large, which is empty'],
    ['deletes its claim', { 'opkit.dev/keep': 'false' }, 'PersistentVolumeClaim small was deleted'],
  ])('%s', async (_, annotations, message) => {
    const props = rendering(PersistentVolumeClaim, ({ tier }) => ({
      name: tier,
      metadata: { annotations },
      spec: claim(),
    }));
    const error = await finding(props, ['spec.tier'], {}, { ignore: ['PersistentVolumeClaim'] });
    expect(error.message).toContain(message);
  });

  test('lets a StatefulSet delete its claims', async () => {
    const props = rendering(StatefulSet, ({ replicas = 1 }) => ({
      spec: {
        ...workloadSpec(),
        replicas,
        persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim() }],
      },
    }));
    await expect(trySpecs(Site, props, { skip: ['spec.text'] })).rejects.toThrow(/scaled from \d to \d/);
  });

  test('throws in finalize, for some specs', async () => {
    const props = { reconcile() {}, finalize: ({ spec }: any) => void (10n / BigInt(spec.replicas ?? 1)) };
    await expect(trySpecs(Site, props, { skip: ['spec.text'] })).rejects.toThrow(
      /makes a pass throw[^]*"replicas":0.*\nThen delete it\.\nDivision by zero/,
    );
  });

  test('throws on a field of a part that it takes only with another field', async () => {
    const tls = z.object({ host: z.literal('a').optional(), strict: z.boolean().optional() });
    const kind = defineKind({
      group: Site.group,
      version: 'v1',
      kind: 'Part',
      spec: z.object({ tls: tls.optional() }),
    });
    function reconcile({ spec }: any) {
      if (spec.tls && !spec.tls.host) throw new TerminalError('NoHost', 'Give a host');
      if (spec.tls?.strict) throw new Error('not written yet');
    }
    await expect(trySpecs(kind, { reconcile }, { steps: 0 })).rejects.toMatchObject({
      specs: [{ spec: { tls: { host: 'a', strict: true } } }],
    });
  });

  const count = z.int().min(0).max(50).default(1);
  const lowercase = z.string().regex(/^[a-z]{1,9}$/);
  test.each([
    [
      'has a port of its own that a field can ask for too',
      { port: z.int().min(1).max(65535).default(80), metrics: z.boolean().optional() },
      rendering(Service, ({ port, metrics }) => ({
        spec: { ports: [{ name: 'web', port }, ...(metrics ? [{ name: 'metrics', port: 9090 }] : [])] },
      })),
      { port: 9090, metrics: true },
    ],
    [
      "lets a label replace its selector's",
      { labels: z.record(z.string(), lowercase).optional() },
      rendering(Deployment, ({ labels = {} }) => {
        const valid = Object.entries(labels).filter(([key]) => /^[a-z]+$/.test(key));
        const metadata = { labels: { app: 'g', ...Object.fromEntries(valid) } };
        return { spec: { ...workloadSpec(), template: { ...podTemplate(), metadata } } };
      }),
      { labels: { app: 'a' } },
    ],
    [
      'takes any key for that of a ConfigMap',
      { files: z.record(z.string(), lowercase).optional() },
      rendering(ConfigMap, ({ files }) => ({ data: files })),
      { files: { 'a/b c': 'a' } },
    ],
    [
      'cuts two names down to one',
      {
        queues: schema
          .set(
            z
              .array(
                z
                  .string()
                  .max(63)
                  .regex(/^[a-z]+$/),
              )
              .max(2),
          )
          .default([]),
      },
      rendering(Service, ({ queues }) => ({
        spec: {
          ports: ['-', ...queues].map((name, at) => ({ name: `q${name.slice(0, 30)}q`, port: 80 + at })),
        },
      })),
      { queues: ['a'.repeat(30), `${'a'.repeat(30)}b`] },
    ],
    [
      'requests more than its limit, under one choice',
      { memory: schema.quantity({ positive: true }).default('1Mi'), capped: z.boolean().optional() },
      rendering(Deployment, ({ memory, capped }) => {
        const resources = { requests: { memory }, limits: capped ? { memory: '8Gi' } : {} };
        return { spec: workloadSpec({ containers: [{ name: 'main', image: 'g:1', resources }] }) };
      }),
      { memory: '10T', capped: true },
    ],
    [
      'fails only with two bounds and a choice',
      { maxSurge: count, maxUnavailable: count, rolls: z.boolean().optional() },
      rendering(Deployment, ({ rolls, ...rollingUpdate }) => ({
        spec: { ...workloadSpec(), strategy: rolls ? { rollingUpdate } : { type: 'Recreate' } },
      })),
      { maxSurge: 0, maxUnavailable: 0, rolls: true },
    ],
  ])('%s, with no random combination', async (_, shape, props, spec) => {
    const name = `Odd${Object.keys(shape)[0]!.toLowerCase()}`;
    const kind = defineKind({ group: Site.group, version: 'v1', kind: name, spec: z.object(shape) });
    await expect(trySpecs(kind, props, { steps: 0, skip: ['metadata.name'] })).rejects.toMatchObject({
      law: 'valid children',
      specs: [{ spec }],
    });
  });

  test.each([
    ['adds to a number at the limit of its type', 'Narrow', z.int32(), 1, 2 ** 31 - 1],
    ['passes on a number that is too wide for its child', 'Wide', z.int(), 0, Number.MAX_SAFE_INTEGER],
  ])('%s', async (_, kind, type, spare, replicas) => {
    const spec = z.object({ replicas: type.min(0).default(1) });
    const props = rendering(Deployment, ({ replicas }) => ({
      spec: { ...workloadSpec(), replicas: replicas + spare },
    }));
    const onProgress = vi.fn();
    await expect(
      trySpecs(defineKind({ group: Site.group, version: 'v1', kind, spec }), props, { onProgress }),
    ).rejects.toMatchObject({
      specs: [{ spec: { replicas } }],
      message: expect.stringContaining('Give spec.replicas a maximum in the schema'),
    });
    expect(onProgress).toHaveBeenCalledWith('spec.replicas at 2147483647; if that hangs, give it a maximum');
  });

  test('has a status that flaps', async () => {
    const reconcile = ({ spec, status }: any) => ({ note: spec.backup && status?.note === 'a' ? 'b' : 'a' });
    const error = await finding({ reconcile }, ['spec.backup']);
    expect([error.law, specsOf(error)]).toEqual(['rest', [{ backup: {} }]]);
    expect(error.message).toContain('goes on writing: status Site s (status.note)\n');
  });

  test('rolls its Pods without end', async () => {
    const props = rendering(Deployment, ({ backup }) => ({
      spec: workloadSpec({ nodeSelector: backup && { at: randomUUID() } }),
    }));
    expect(await finding(props, ['spec.backup'])).toMatchObject({
      law: 'rest',
      message: expect.stringMatching(/goes on writing: .*apply Deployment s \(.*nodeSelector/),
    });
  });

  test('is the second of a kept CRD with no conditions, and throws on a bound that only the CRD states', async () => {
    const size = { type: 'integer', minimum: 1, maximum: 77 };
    const crd = crdWith(
      object({ spec: object({ size }), status: object({ phase: text }) }),
      { status: {} },
      'Kept',
    );
    const kind = externalKind<any>({ group: crd.spec.group, version: 'v1', ...crd.spec.names });
    const main = defineController(kind, { writesStatus: true, ...rendering(ConfigMap, () => ({})) });
    const second = defineController(kind, {
      name: 'second',
      writesStatus: false,
      uses: { settings: defineSettings({ most: z.int() }) },
      reconcile({ spec }, { settings }) {
        if (spec.size > settings.most) throw new Error('no room');
      },
    });
    const options = {
      operator: operatorOf(main, { controllers: [main, second] }),
      resource: { ...site, apiVersion: kind.apiVersion, kind: 'Kept' },
      given: crd,
      settings: { most: 76 },
    };
    const error = await finding({ reconcile() {} }, fields, {}, options);
    expect([error.law, specsOf(error)]).toEqual(['no throw', [{ size: 77 }]]);
  });

  test('leaves a label on its Namespace, which each life gets as it was', async () => {
    const labelling = (removes: boolean) => ({
      uses: { namespaces: access(Namespace, 'read', 'patch') },
      async reconcile({ metadata, spec }: any, { namespaces }: any) {
        const home = namespaces.get(metadata.namespace);
        if (!home) return waiting('NamespaceMissing');
        await namespaces.edit(home, ({ metadata: { labels } }: any) => {
          if (spec.backup) labels.backup = 'true';
          else if (removes) delete labels.backup;
        });
      },
    });
    const error = await finding(labelling(false), ['spec.backup']);
    expect(error.message).toContain('metadata.labels.backup is "true", and should be absent');
    await trySpecs(Site, labelling(true), {
      steps: 2,
      skip: fields.filter((field) => field !== 'spec.backup'),
    });
  });

  test("leaves a mark in the status of another's resource", async () => {
    const props = {
      uses: { gadgets: access(Gadget, 'read', 'status') },
      async reconcile({ spec }: any, { gadgets }: any) {
        if (spec.backup)
          await gadgets.editStatus(gadgets.get('g'), (draft: any) => (draft.status = { note: 'saved' }));
      },
    };
    const operator = operatorOf(defineController(Site, props), { kinds: [Gadget] });
    await expect(trySpecs(Site, props, { skip: ['spec.text'] }, { operator, given: gadget })).rejects.toThrow(
      'Gadget g: status.note is "saved", and should be absent',
    );
  });

  test('stays refused', async () => {
    function reconcile({ spec, status }: any) {
      if (spec.replicas === 0 || status?.conditions?.some(({ reason }: any) => reason === 'NoReplicas'))
        throw new TerminalError('NoReplicas', 'Give one or more');
    }
    const error = await finding({ reconcile }, ['spec.replicas']);
    expect([error.law, specsOf(error)]).toEqual(['recovery', [{ replicas: 0 }, {}]]);
  });

  test('takes what its cache lacks for absent, once and for all', async () => {
    const reconcile = ({ status }: any, { maps }: any) => ({
      note: status?.note ?? (maps.get('one') ? 'found' : 'none'),
    });
    const error = await finding({ uses: maps, reconcile }, [], {}, { given: source('one') });
    expect(error.message).toMatch(
      /when its cache of configmaps is stale: A stale view[^]*status.note is "none", and should be "found"/,
    );
  });

  test('takes a resource that was created again for the old one', async () => {
    const seen = new Map();
    async function reconcile(self: any, { maps }: any) {
      const { namespace, uid, generation } = self.metadata;
      if (
        self.spec.backup &&
        seen.get(namespace)?.generation >= generation &&
        seen.get(namespace).uid !== uid
      )
        return;
      await keepMap(
        self,
        maps,
        { ownerReferences: ownedBy(self) },
        { text: JSON.stringify(self.spec.backup ?? '') },
      );
      seen.set(namespace, { generation, uid });
    }
    const error = await finding({ uses: maps, reconcile }, ['spec.backup'], { steps: 0 });
    expect(error.message).toMatch(/deleted and created again[^]*ConfigMap g is missing/);
  });
});

test.each([
  [{ skip: ['spec.host'] }, 'Site has no field spec.host;'],
  [{ values: { 'spec.text': [] } }, 'give spec.text a list of one or more values'],
  [{ steps: -1 }, 'steps is -1'],
  [{ seed: 0.5 }, 'seed is 0.5'],
])('it refuses %j', async (explore, message) => {
  await expect(check({ reconcile: () => undefined }, explore)).rejects.toThrow(message);
});
