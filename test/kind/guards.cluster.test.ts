// The rights that fields demand, on an operator that has no webhook of its own.
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import {
  ConfigMap,
  defineKind,
  defineOperator,
  defineWebhook,
  Deployment,
  Namespace,
  Pod,
  RoleBinding,
  schema,
  Secret,
  withVersion,
  z,
} from '../../src/index.js';
import { internalsOf } from '../../src/kind/define.js';
import { demandsOf } from '../../src/kind/guards/demands.js';
import { withDefaults } from '../../src/kind/validate/defaults.js';
import { startOperator as startForTest } from '../../testing/start-operator.js';
import { installOperator, until, type Account } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { serviceAddress, startReplica } from '../runtime/webhooks/site.js';
import { store, writerAs, writerIn } from '../runtime/webhooks/writers.js';

const group = 'guards.example.com';
const sixteen = 'abcdefghijklmnop';
const secrets = z.array(schema.nameOf(Secret));

const App = defineKind({
  group,
  version: 'v1',
  kind: 'App',
  spec: z.object({
    note: z.string().optional(),
    replicas: z.int().default(1),
    image: schema.image().default('app:1'),
    token: schema.secretKeyRef({ key: 'token' }).optional(),
    sinks: z
      .array(z.object({ url: z.string(), auth: z.object({ secret: schema.nameOf(Secret) }).optional() }))
      .optional(),
    pools: schema
      .mapList(
        z.array(
          z.object({
            name: z.string(),
            size: z.int().optional(),
            template: schema.podTemplate().optional(),
            secrets: secrets.optional(),
          }),
        ),
        'name',
      )
      .optional(),
    'by-zone': z
      .record(z.string(), z.object({ namespace: schema.priorityClassName().nullable().optional() }))
      .optional(),
    licence: z
      .object({ host: z.string().optional(), from: schema.nameOf(Secret).default('licence') })
      .prefault({}),
    extra: schema
      .requires(schema.freeForm(), 'get', ConfigMap, { at: 'maps[*]', name: 'name', namespace: 'in' })
      .optional(),
    peer: schema.objectRef(ConfigMap).optional(),
    volumes: z.array(schema.k8s('Volume')).optional(),
    nodes: schema.nodeSelector().optional(),
    objects: z.array(schema.embedded()).optional(),
    target: schema.nameOf(Deployment, 'patch').optional(),
    limits: schema
      .requires(z.object({ a: z.int(), b: z.array(z.string()) }), 'create', Pod)
      .default({ a: 1, b: ['x'] }),
  }),
  status: z.object({ replicas: z.int().optional() }),
  scale: { spec: 'spec.replicas', status: 'status.replicas' },
});

const Tenant = defineKind({
  group,
  version: 'v1',
  kind: 'Tenant',
  scope: 'Cluster',
  spec: z.object({ secrets }),
});

const Job = withVersion(
  defineKind({ group, version: 'v2', kind: 'Job', spec: z.object({ image: schema.image().optional() }) }),
  {
    version: 'v1',
    spec: z.object({ run: z.string().optional() }),
    toHub: ({ spec }) => ({ spec: { image: spec.run } }),
    fromHub: ({ spec }) => ({ spec: { run: spec.image } }),
  },
);

const operator = defineOperator({ name: 'guards', controllers: [], kinds: [App, Tenant, Job] });
const editor = ['guards-app-editor-role', 'guards-job-editor-role'];
const plane = usePlane({ controllerManager: false, crowd: false });
let account: Account;
let ns: string;
let bare: Awaited<ReturnType<typeof writerIn>>;

plane.beforeAll(async () => {
  account = await installOperator(plane, operator);
  ns = await plane.namespace();
  bare = await writerIn(plane, ns, editor);
  await until(async () => (await bare.create(App, { image: 'mine' })).includes('failed calling webhook'));
  await store(plane, App, ns, 'stored', {
    image: 'theirs',
    token: { name: 'a' },
    sinks: [{ url: 'https://a', auth: { secret: 'b' } }, { url: 'https://open' }],
    pools: [{ name: 'one', template: { spec: {} } }],
  });
  await store(plane, App, ns, 'steering', { target: 'web' });
});

describe('while the operator is down', () => {
  test('a writer who sets no such field, or only its default, is admitted', async () => {
    expect(await bare.create(App, { note: 'a', sinks: [{ url: 'https://open' }] })).toBe('');
    expect(await bare.create(App, { image: 'app:1', limits: { a: 1, b: ['x'] } })).toBe('');
    const edits = [
      ({ spec }: any) => Object.assign(spec, { note: 'b', replicas: 3 }),
      ({ spec }: any) => (spec.pools[0].size = 3),
      ({ spec }: any) => spec.sinks.reverse(),
      ({ spec }: any) => (spec.sinks[1].url = 'https://other'),
      ({ spec }: any) => [delete spec.token, delete spec.image, spec.sinks.shift()],
      ({ metadata }: any) => Object.assign(metadata, { finalizers: ['a.b/c'], annotations: { a: 'b' } }),
    ];
    for (const edit of edits) expect(await bare.update(App, 'stored', edit), String(edit)).toBe('');
  });

  test('any other is refused, by a webhook named for the field and the right', async () => {
    expect(await bare.create(Job, { image: 'mine' })).toContain(
      `"spec.image.needs-create-pods.v2.jobs.${group}"`,
    );
    expect(await bare.create(App, { token: { name: 'a' } })).toContain('"spec.token.needs-get-secrets.');
    expect(await bare.update(App, 'steering', ({ spec }) => (spec.replicas = 2), '/scale')).toContain(
      '"scale.spec.target.needs-patch-deployments.',
    );
  });

  test('a holder is admitted: by name for sixteen in a field, and for any number with the right to all', async () => {
    const pools = (names: string[]) => ({ pools: [{ name: 'one', secrets: names }] });
    const some = await writerIn(plane, ns, editor, [['get', Secret, ...sixteen]]);
    for (const names of [sixteen, sixteen + sixteen])
      expect(await some.create(App, pools([...names]))).toBe('');
    for (const names of [
      ...[...sixteen].map((each) => sixteen.replace(each, 'x')),
      `${sixteen}x`,
      'aaaaax'.padStart(32, 'a'),
      'x'.padStart(33, 'a'),
    ])
      expect(await some.create(App, pools([...names]))).toContain('needs-get-secrets');
    const all = await writerIn(plane, ns, editor, [
      ['get', Secret],
      ['get', ConfigMap],
      ['patch', Deployment],
    ]);
    const many = Array.from({ length: 200 }, (_, index) => `s${index}`);
    expect(await all.create(App, { ...pools(many), extra: { maps: many.map((name) => ({ name })) } })).toBe(
      '',
    );
    expect(
      await all.create(App, { extra: { maps: many.map((name) => ({ name, in: 'default' })) } }),
    ).toContain('needs-get-configmaps');
    await all.grant([['get', ConfigMap]], 'default');
    const far = many.map((name) => ({ name, in: 'default' }));
    expect(await all.create(App, { extra: { maps: far } })).toBe('');
    expect(await all.create(App, { extra: { maps: [...far, { name: 'a', in: 'other' }] } })).toContain(
      'needs-get-configmaps',
    );
    expect(await all.update(App, 'steering', ({ spec }) => (spec.replicas = 2), '/scale')).toBe('');
  });

  test('the operator itself needs no right', async () => {
    await plane.kubectl([
      'create',
      'clusterrolebinding',
      'own',
      `--clusterrole=${editor[0]}`,
      `--user=${account.user}`,
    ]);
    const own = writerAs(await plane.kubeconfigFor(account), ns);
    await expect.poll(() => own.create(App, { image: 'mine', token: { name: 'a' } })).toBe('');
  });

  test('the API server and the operator agree on what a write demands', async () => {
    const of = fc.constantFrom;
    const some = (fields: Record<string, fc.Arbitrary<unknown>>, requiredKeys: string[] = []) =>
      fc.record(fields, { requiredKeys, noNullPrototype: true });
    const few = (item: fc.Arbitrary<unknown>) => fc.array(item, { maxLength: 2 });
    const name = of('held', 'other');
    const fields = {
      note: of('a', 'b'),
      image: of('app:1', 'mine', ''),
      token: some({ name, key: of('a', 'b') }, ['name']),
      sinks: few(some({ url: of('a', 'b', ''), auth: some({ secret: name }, ['secret']) }, ['url'])),
      pools: fc.uniqueArray(
        some({ name: of('a', 'b'), size: of(1, 2), template: of({}, { a: [1] }), secrets: few(name) }, [
          'name',
        ]),
        { selector: (pool) => pool.name, maxLength: 2 },
      ),
      'by-zone': some({ a: some({ namespace: of('high', 'low', null) }), 'b.c': of({ namespace: 'high' }) }),
      licence: some({ host: of('a', 'b'), from: of('licence', 'held') }),
      extra: some({
        maps: fc.oneof(
          of<unknown>('text', {}, [1], [{ name: 1 }]),
          few(some({ name, in: of<unknown>(ns, 'default', '', 1) })),
        ),
      }),
      peer: some({ name, namespace: of(ns, 'default') }, ['name']),
      volumes: few(
        fc.oneof(
          of({ name: 'a', emptyDir: {} }, { name: 'a', hostPath: { path: '/' } }),
          name.map((secretName) => ({ name: 'a', secret: { secretName } })),
        ),
      ),
      nodes: of({}, { 'control-plane': '' }),
      target: name,
      limits: of({ a: 1, b: ['x'] }, { a: 1, b: [] }),
    };
    const change = fc.oneof(
      ...Object.entries(fields).map(([key, value]) =>
        fc.tuple(of(key), fc.option<unknown, undefined>(value, { nil: undefined })),
      ),
    );
    const writer = await writerIn(plane, ns, editor, [
      ['get', Secret, 'held'],
      ['get', ConfigMap, 'held'],
      ['patch', Deployment, 'held'],
    ]);
    const { guards, object: root } = internalsOf(App).schemas();
    const verdicts: boolean[] = [];
    const cases = fc.sample(fc.tuple(some(fields), fc.array(change, { minLength: 10, maxLength: 10 })), {
      seed: Number(process.env.OPKIT_SEED ?? 1),
      numRuns: 25,
    });
    for (const [index, [spec, changes]] of cases.entries()) {
      const stored = await store(plane, App, ns, `case-${index}`, spec);
      for (const [nth, [key, value]] of changes.entries()) {
        const old = nth < 8 ? stored : undefined;
        const next = { ...old?.spec, [key]: value };
        const object = withDefaults(root, { spec: next }, '') as object;
        const isRefused = guards
          .flatMap((guard) => [...demandsOf(guard, object, old)])
          .some((demand) => demand.name !== 'held' || (demand.namespace ?? ns) !== ns);
        const answer = await (old
          ? writer.update(App, old.metadata.name, (each) => (each.spec = next))
          : writer.create(App, next));
        expect(answer, JSON.stringify({ old: old?.spec, key, value })).toMatch(
          isRefused ? /failed calling webhook/ : /^$/,
        );
        verdicts.push(isRefused);
      }
    }
    for (const verdict of [true, false])
      expect(verdicts.filter((each) => each === verdict).length).toBeGreaterThan(50);
  });
});

describe.runIf(process.platform === 'linux')('while it runs', () => {
  plane.beforeAll(async () => {
    const address = await serviceAddress(plane, account);
    replica = await startReplica(await plane.kubeconfigFor(account), operator, { address });
    await until(async () => (await bare.create(App, { image: 'mine' })).includes('lacks a right'));
    await until(async () => (await bare.create(Job.versions.v1, { run: 'mine' })).includes('lacks a right'));
  });
  let replica: Awaited<ReturnType<typeof startReplica>>;
  afterAll(() => replica?.stop());

  test('a refusal names the writer, each field and its right', async () => {
    const refusal = await bare.create(App, {
      pools: [{ name: 'a', template: {} }],
      peer: { name: 'map', namespace: 'default' },
    });
    expect(refusal).toContain(
      `system:serviceaccount:${ns}:writer-0 lacks a right: spec.pools[0].template needs create pods in namespace ${ns}. ` +
        'spec.peer needs get configmaps "map" in namespace default',
    );
  });

  test('whoever says where a named object goes needs the right to it', async () => {
    const writer = await writerIn(plane, ns, editor, [['create', Pod]]);
    expect(await writer.update(App, 'stored', ({ spec }) => (spec.sinks[0].url = 'https://mine'))).toContain(
      'spec.sinks[0].auth.secret needs get secrets "b"',
    );
    const newImage = () => writer.update(App, 'stored', ({ spec }) => (spec.image = 'mine'));
    expect(await newImage()).toContain(
      `spec.image needs get secrets "a" in namespace ${ns}, which spec.token names`,
    );
    expect(await writer.create(App, { licence: { host: 'mine' } })).toContain('get secrets "licence"');
    await writer.grant([['get', Secret, 'a', 'b', 'licence']]);
    expect(await newImage()).toBe('');
  });

  test('a right to change an object covers the whole spec, also through the scale subresource', async () => {
    const needs = `spec needs patch deployments.apps "web" in namespace ${ns}, which spec.target names`;
    expect(await bare.update(App, 'steering', ({ spec }) => (spec.note = 'a'))).toContain(needs);
    // The webhook reads the resource, which an operator with a controller for it may do.
    await plane.kubectl([
      'create',
      'clusterrolebinding',
      'read',
      '--clusterrole=guards-app-viewer-role',
      `--user=${account.user}`,
    ]);
    await expect
      .poll(() => bare.update(App, 'steering', ({ spec }) => (spec.replicas = 0), '/scale'))
      .toContain(needs);
    expect(await bare.update(App, 'stored', ({ spec }) => (spec.replicas = 0), '/scale')).toBe('');
  });

  test('more than sixteen names in a field are checked one by one', async () => {
    const writer = await writerIn(plane, ns, editor, [['get', Secret, ...sixteen, 'q']]);
    expect(await writer.create(App, { pools: [{ name: 'one', secrets: [...sixteen, 'q'] }] })).toBe('');
    expect(await writer.create(App, { pools: [{ name: 'one', secrets: [...sixteen, 'x'] }] })).toContain(
      'spec.pools[0].secrets[16] needs get secrets "x"',
    );
  });

  test('an embedded object needs the right to create it, wherever it says that it goes', async () => {
    const writer = await writerIn(plane, ns, editor, [
      ['create', ConfigMap],
      ['create', Namespace],
      ['create', RoleBinding],
      ['get', Secret, 'licence'],
    ]);
    const embed = ({ apiVersion, kind }: { apiVersion: string; kind: string }, namespace?: string) =>
      writer.create(App, { objects: [{ apiVersion, kind, metadata: { name: 'a', namespace } }] });
    expect(await embed(ConfigMap)).toBe('');
    expect(await embed(ConfigMap, 'default')).toContain('needs create configmaps in namespace default');
    expect(await embed(Pod)).toContain(`spec.objects[0] needs create pods in namespace ${ns}`);
    expect(await embed(Namespace, ns)).toContain('needs create namespaces at the cluster scope');
    for (const kind of [RoleBinding, { apiVersion: 'v1', kind: 'List' }])
      expect(await embed(kind)).toContain('needs create *.* at the cluster scope');
  });

  test('a version that declares nothing is no way round', async () => {
    expect(await bare.create(Job.versions.v1, { run: 'mine' })).toContain('spec.image needs create pods');
    expect(await bare.create(Job.versions.v1, {})).toBe('');
  });

  test('a cluster-scoped kind needs the right in the whole cluster', async () => {
    const writer = await writerIn(plane, ns, [], [['get', Secret]]);
    await plane.kubectl([
      'create',
      'clusterrolebinding',
      'tenants',
      '--clusterrole=guards-tenant-editor-role',
      '--group=system:serviceaccounts',
    ]);
    await expect
      .poll(() => writer.create(Tenant, { secrets: ['a'] }))
      .toContain('spec.secrets[0] needs get secrets "a" at the cluster scope');
    expect(await writer.create(Tenant, { secrets: [] })).toBe('');
    expect(await writerAs(plane.kubeconfig, ns).create(Tenant, { secrets: ['a'] })).toBe('');
  });
});

test('under startOperator, what a mutating webhook makes of a write is judged', async () => {
  const Task = defineKind({
    group,
    version: 'v1',
    kind: 'Task',
    spec: z.object({ short: z.string().optional(), image: schema.image().optional() }),
  });
  const expand = defineWebhook(Task, { default: ({ spec }) => void (spec.image ??= spec.short) });
  const running = await startForTest(
    plane,
    defineOperator({ name: 'tasks', controllers: [], webhooks: [expand] }),
  );
  try {
    const writer = await writerIn(plane, ns, ['tasks-task-editor-role']);
    expect(await writer.create(Task, { short: 'mine' })).toContain('spec.image needs create pods');
    expect(await writer.create(Task, {})).toBe('');
  } finally {
    await running.stop();
  }
});
