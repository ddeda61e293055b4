import { readFileSync } from 'node:fs';
import { access, ConfigMap, defineKind, defineOperator, defineWebhook, z } from 'cdk8s-operator-kit';
import { describe, expect, test } from 'vitest';
import { operator as reference } from '../../../operators/operator.js';
import { eckCrds } from '../../support/foreign-crds.js';
import {
  installDist,
  installOperator,
  root,
  settles,
  startOperator,
  until,
  type Account,
} from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { behindService } from './site.js';

const plane = usePlane({ controllerManager: false });
const apply = (input: object | string, ...args: string[]) =>
  plane.tryKubectl(['apply', '-f', '-', ...args], { input });

describe("an author's webhooks", () => {
  const Door = defineKind({
    group: 'test.example.com',
    version: 'v1',
    kind: 'Door',
    spec: z.object({ width: z.int(), colour: z.string().optional(), locked: z.boolean().optional() }),
  });
  const seen: any[] = [];
  const doors = defineWebhook(Door, {
    timeoutSeconds: 5,
    reinvocationPolicy: 'IfNeeded',
    default({ spec }) {
      spec.colour ??= 'red';
    },
    async validate({ metadata, spec }, request) {
      const { operation, old, dryRun, user } = request;
      seen.push({ name: metadata.name, operation, old: old?.spec, dryRun, user });
      if (metadata.name === 'throws') throw new Error('the hinge is off');
      if (metadata.name === 'hangs') await new Promise(() => {});
      if (spec.width > 200) request.refuse('spec.width', `is ${spec.width}; use at most 200`);
      if (spec.colour === 'plaid') request.refuse('spec.colour', 'is plaid; use one colour');
      if (old && spec.width < old.spec.width) request.refuse('spec.width', 'cannot shrink');
      if (spec.width < 60) request.warn('spec.width is narrow\nfor a door');
    },
    validateDelete({ spec }, request) {
      if (spec.locked) request.refuse('spec.locked', 'is true; unlock it first');
    },
  });
  const maps = defineWebhook(ConfigMap, {
    objectSelector: { matchLabels: { checked: 'yes' } },
    validate: (_map, request) => request.refuse('data', 'is not wanted'),
  });
  const Key = defineKind({
    group: Door.group,
    version: 'v1',
    kind: 'Key',
    spec: z.object({ door: z.string() }),
  });
  const keys = defineWebhook(Key, {
    operations: ['CREATE'],
    matchConditions: [{ name: 'not-master', expression: "object.metadata.name != 'master'" }],
    uses: { doors: access(Door, 'read'), keys: access(Key, 'read') },
    async validate({ spec }, request, { doors, keys }) {
      const [other] = await keys.list({ allNamespaces: true, where: (key) => key.spec.door === spec.door });
      if (other) request.refuse('spec.door', `already has the key ${other.metadata.name}`);
      if (!(await doors.get(spec.door))?.spec.width) request.refuse('spec.door', 'does not exist');
    },
  });
  const operator = defineOperator({ name: 'doors', controllers: [], webhooks: [doors, maps, keys] });
  const path = '/apis/test.example.com/v1/namespaces/default/doors';
  const door = (name: string, spec?: object, metadata = {}) => ({
    apiVersion: Door.apiVersion,
    kind: 'Door',
    metadata: { name, ...metadata },
    spec,
  });
  const answers = () => plane.request('POST', `${path}?dryRun=All`, door('probe', { width: 80 }));

  let account: Account;
  let running: Awaited<ReturnType<typeof startOperator>>;
  plane.beforeAll(async () => {
    account = await installOperator(plane, operator);
    // Another process holds the lease throughout, so all that follows is answered by a standby.
    const leader = await startOperator(plane, operator, account, { args: ['--leader-elect'] });
    await until(() => leader.logs.some(({ msg }) => msg === 'Starting the controllers'));
    const args = ['--leader-elect', await behindService(plane, account)];
    running = await startOperator(plane, operator, account, { args });
    await until(answers);
  });

  test('a standby fills in a default, and keeps one that is set', async () => {
    const create = (name: string, spec: object) => plane.request<any>('POST', path, door(name, spec));
    expect((await create('plain', { width: 80 })).spec).toEqual({ width: 80, colour: 'red' });
    expect((await create('blue', { width: 80, colour: 'blue' })).spec.colour).toBe('blue');
    expect(running.logs.map(({ msg }) => msg)).not.toContain('Starting the controllers');
  });

  test('a standby reads what is stored now, for just the operations and conditions that it asks for', async () => {
    const keysPath = path.replace(/doors$/, 'keys');
    const cut = (name: string, spec: object) =>
      plane.request('POST', keysPath, { apiVersion: Key.apiVersion, kind: 'Key', metadata: { name }, spec });
    await expect(cut('first', { door: 'front' })).rejects.toThrow('spec.door does not exist');
    await plane.request('POST', path, door('front', { width: 80 }));
    await cut('first', { door: 'front' });
    await expect(cut('second', { door: 'front' })).rejects.toThrow('already has the key first');
    await cut('master', { door: 'none' });
    await plane.request('PATCH', `${keysPath}/first`, { spec: { door: 'none' } });
  });

  test('kubectl shows each refused field', async () => {
    const { code, stderr } = await apply(door('wide', { width: 300, colour: 'plaid' }));
    expect(code).toBe(1);
    expect(stderr).toContain('spec.width: is 300; use at most 200');
    expect(stderr).toContain('spec.colour: is plaid; use one colour');
    await expect(plane.request('GET', `${path}/wide`)).rejects.toMatchObject({ code: 404 });
  });

  test('kubectl shows a warning, and the object is stored', async () => {
    expect(await apply(door('narrow', { width: 50 }))).toMatchObject({
      code: 0,
      stderr: 'Warning: spec.width is narrow for a door\n',
    });
  });

  test('an update comes with the old object', async () => {
    await plane.request('POST', path, door('grows', { width: 90 }));
    const resize = (width: number) => plane.request('PATCH', `${path}/grows`, { spec: { width } });
    await resize(100);
    expect(seen.at(-1)).toMatchObject({ operation: 'UPDATE', old: { width: 90 }, dryRun: false });
    await expect(resize(95)).rejects.toThrow('spec.width cannot shrink');
  });

  test('a dry run is defaulted and judged, says so, and stores nothing', async () => {
    const { stdout } = await apply(door('dry', { width: 80 }), '--dry-run=server', '-o=json');
    expect(JSON.parse(stdout).spec.colour).toBe('red');
    expect(seen.at(-1)).toMatchObject({ name: 'dry', operation: 'CREATE', old: undefined, dryRun: true });
    expect(seen.at(-1).user.groups).toContain('system:authenticated');
    await expect(plane.request('GET', `${path}/dry`)).rejects.toMatchObject({ code: 404 });
  });

  test('a deletion can be refused', async () => {
    await plane.request('POST', path, door('locked', { width: 80, locked: true }));
    await expect(plane.request('DELETE', `${path}/locked`)).rejects.toThrow('unlock it first');
    await plane.request('PATCH', `${path}/locked`, { spec: { locked: false } });
    await plane.request('DELETE', `${path}/locked`);
  });

  test('an object that a later rule refuses can still lose its finalizer', async () => {
    await plane.request('POST', path, door('aged', { width: 80 }, { finalizers: ['example.com/hold'] }));
    const { definition } = doors as any;
    const { validate } = definition;
    definition.validate = (_door: unknown, request: any) => request.refuse('spec', 'is out of date');
    try {
      await plane.request('DELETE', `${path}/aged`);
      await expect(plane.request('PATCH', `${path}/aged`, { spec: { width: 81 } })).rejects.toThrow(
        'of date',
      );
      await plane.request('PATCH', `${path}/aged`, { metadata: { finalizers: null } });
    } finally {
      definition.validate = validate;
    }
    await expect(plane.request('GET', `${path}/aged`)).rejects.toMatchObject({ code: 404 });
  });

  test("where default trips over a missing field, the schema's complaint is shown", async () => {
    await expect(plane.request('POST', path, door('empty'))).rejects.toThrow('spec: Required value');
  });

  test('a function that throws or hangs fails the request, and the next is answered', async () => {
    const create = (name: string) => plane.request('POST', path, door(name, { width: 80 }));
    await expect(create('throws')).rejects.toThrow('Door default/throws: validate failed: the hinge is off');
    await expect(create('hangs')).rejects.toThrow('failed calling webhook');
    await answers();
  });

  test("a built-in kind is judged by its labels, and never in the operator's own namespace", async () => {
    const create = (namespace: string, labels: object) =>
      plane.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, {
        metadata: { name: 'a', labels },
      });
    await expect(create('default', { checked: 'yes' })).rejects.toThrow('data is not wanted');
    await create('default', {});
    await create(account.namespace, { checked: 'yes' });
  });

  test('requests are counted', async () => {
    expect(await running.manager.metrics.registry.metrics()).toMatch(
      /webhook_requests_total\{webhook="\/mutate\/v1\/doors.test.example.com",code="200"\} [1-9]/,
    );
  });

  test('by default it fails closed', async () => {
    expect(await running.stop()).toBeUndefined();
    await expect(answers()).rejects.toThrow('failed calling webhook');
  });
});

describe("the reference operators' webhooks", () => {
  const sized = (name: string, cpu: string, memory: string) =>
    readFileSync(`${root}test/operators/elasticsearch/fixtures/elastic.yaml`, 'utf8')
      .replace('name: search', `name: ${name}`)
      .replace('cpu: 2\n', `cpu: ${cpu}\n`)
      .replace('memory: 4Gi\n', `memory: ${memory}\n`);
  const stack = (name: string, spec: object) => ({
    apiVersion: 'monitoring.cillian.website/v1',
    kind: 'MonitorStack',
    metadata: { name },
    spec,
  });
  const brokenConfig = { prometheus: { config: 'scrape_configs: [' } };

  let account: Account;
  plane.beforeAll(async () => {
    await plane.installCrds(...(await eckCrds('2.13.0')));
    account = await installDist(plane);
  });

  test('with no webhook server, as on a laptop, they fail open and the controllers refuse', async () => {
    expect((await apply(sized('laptop', '2', '4m'))).code).toBe(0);
    expect((await apply(stack('laptop', brokenConfig))).code).toBe(0);
    const running = await startOperator(plane, reference, account);
    const at = (api: string, plural: string) => `/apis/${api}/v1/namespaces/default/${plural}/laptop`;
    const { status } = await settles(plane, at('example.my.domain', 'mycustomresource1s'), 'InvalidSize');
    expect(status.conditions[0].message).toContain('did you mean 4Gi?');
    await expect
      .poll(
        async () =>
          (await plane.request<any>('GET', at('monitoring.cillian.website', 'monitorstacks'))).status,
      )
      .toMatchObject({ phase: 'Failed', message: expect.stringContaining('prometheus.config') });
    await running.stop();
  });

  describe('served', () => {
    plane.beforeAll(async () => {
      await startOperator(plane, reference, account, { args: [await behindService(plane, account)] });
      const dry = (input: string) => apply(input, '--dry-run=server');
      await until(async () => (await dry(sized('probe', '0.5', '4m'))).stderr.includes('did you mean'));
    });

    test.for([
      ['0.5', '500m'],
      ['2.007', '2007m'],
      ['2', 2],
      ['"0.5"', '0.5'],
    ] as const)('cpu: %s is stored as %s', async ([typed, stored]) => {
      const { stdout, stderr } = await apply(sized('cpu', typed, '4Gi'), '-o=json');
      expect(stderr).toBe('');
      expect(JSON.parse(stdout).spec.elastic_configuration.cpu).toBe(stored);
    });

    test('a server-side apply of cpu: 0.5 is mended too, and a second changes nothing', async () => {
      const applied = async () =>
        JSON.parse((await apply(sized('served', '0.5', '4Gi'), '--server-side', '-o=json')).stdout);
      for (const { metadata, spec } of [await applied(), await applied()])
        expect([metadata.generation, spec.elastic_configuration.cpu]).toEqual([1, '500m']);
    });

    test('memory: 4m is refused with the likely meaning', async () => {
      const { code, stderr } = await apply(sized('milli', '2', '4m'));
      expect(code).toBe(1);
      expect(stderr).toMatch(/spec.elastic_configuration.memory: is 4m, .* did you mean 4Gi\?/);
    });

    test('memory: 4G is stored with a warning', async () => {
      const { code, stderr } = await apply(sized('decimal', '2', '4G'));
      expect(code).toBe(0);
      expect(stderr).toMatch(/^Warning: spec.elastic_configuration.memory is 4G, .*7% less.*mean 4Gi\?/);
    });

    test('a Prometheus config or a dashboard that does not parse is refused', async () => {
      const grafana = { dashboards: [{ name: 'cut', json: '{"title": ' }] };
      const { code, stderr } = await apply(stack('broken', { ...brokenConfig, grafana }));
      expect(code).toBe(1);
      expect(stderr).toMatch(/spec\.prometheus\.config: /);
      expect(stderr).toMatch(/spec\.grafana\.dashboards\[0\]\.json: /);
    });

    test('a plain-text password draws a warning that does not repeat it', async () => {
      const { code, stderr } = await apply(stack('plain', { grafana: { adminPassword: 'hunter2' } }));
      expect(code).toBe(0);
      expect(stderr).toMatch(/^Warning: spec.grafana.adminPassword is plain text/);
      expect(stderr).not.toContain('hunter2');
      expect(await apply(stack('quiet', {}))).toMatchObject({ code: 0, stderr: '' });
    });

    test('what got in while they were down can still be labelled', async () => {
      const labelled = await plane.kubectl([
        'label',
        'mycustomresource1/laptop',
        'monitorstack/laptop',
        'a=b',
      ]);
      expect(labelled.match(/labeled/g)).toHaveLength(2);
    });
  });
});
