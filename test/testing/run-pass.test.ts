import { randomUUID } from 'node:crypto';
import {
  access,
  ConfigMap,
  defineConnection,
  defineController,
  defineKind,
  Deployment,
  Job,
  Namespace,
  PersistentVolumeClaim,
  ready,
  Secret,
  TerminalError,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { runPass } from 'cdk8s-operator-kit/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';

const App = defineKind({
  group: 'example.com',
  version: 'v1',
  kind: 'App',
  spec: z.object({ image: z.string().default('app:1'), note: z.string().max(8).optional() }),
  status: z.object({ said: z.string().optional() }),
});
const resource = { metadata: { name: 'web' } };
const job = (type: string) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate' },
  status: { conditions: [{ type, status: 'True', reason: 'Because' }] },
});
const kindsOf = ({ children }) => children.map(({ kind }) => kind);

const stepped = defineController(App, {
  owns: [Secret, ConfigMap, Job, Deployment],
  render(scope, { spec }, _uses, pass) {
    const password = pass.generated('login', 'password');
    const token = pass.generated('login', 'token', { make: randomUUID });
    new Manifest(scope, 'login', Secret, { metadata: { name: 'login' }, stringData: { password, token } });
    if (spec.note) new Manifest(scope, 'note', ConfigMap, { metadata: { name: 'note' }, data: { token } });
    const template = {
      spec: { containers: [{ name: 'app', image: spec.image, envFrom: [{ secretRef: { name: 'login' } }] }] },
    };
    const metadata = { name: 'migrate', annotations: { 'opkit.dev/recreate': 'true' } };
    pass.order(
      new Manifest(scope, 'job', Job, { metadata, spec: { template } }),
      new Manifest(scope, 'app', Deployment, { metadata: { name: 'app' }, spec: { selector: {}, template } }),
    );
    return { said: spec.image };
  },
});

describe('children', () => {
  test('a step is held until the test gives the one before it as finished', async () => {
    const first = await runPass(stepped, { resource });
    expect(first).toMatchObject({ state: 'waiting', reason: 'WaitingForStep', status: { said: 'app:1' } });
    expect(first.writes).toEqual([
      'create Secret default/login',
      'create Job default/migrate',
      'update status of App default/web',
    ]);

    for (const after of [first, undefined]) {
      const next = await runPass(stepped, { resource, after, children: [job('Complete')] });
      expect(kindsOf(next)).toEqual(['Deployment', 'Job', 'Secret']);
      expect(next.reason).toBe('Progressing');
    }
    const failed = await runPass(stepped, { resource, after: first, children: [job('Failed')] });
    expect(failed).toMatchObject({
      state: 'stuck',
      events: [expect.stringMatching(/^Warning StepFailed: /)],
    });
    expect(kindsOf(failed)).toEqual(['Job', 'Secret']);
  });

  test('a name and a status make a child ready, and a further pass writes nothing', async () => {
    const status = { observedGeneration: 1, updatedReplicas: 1, availableReplicas: 1 };
    const children = [
      job('Complete'),
      { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'app' }, status },
    ];
    const first = await runPass(stepped, { resource, children });
    expect(first.state).toBe('ready');
    expect(await runPass(stepped, { resource, after: first })).toEqual({ ...first, writes: [] });
  });

  test('a new template runs the Job again, while the next step stays as it was', async () => {
    const after = await runPass(stepped, { resource, children: [job('Complete')] });
    const next = await runPass(stepped, { resource: { ...resource, spec: { image: 'app:2' } }, after });
    expect(next.writes).toEqual([
      'delete Job default/migrate',
      'create Job default/migrate',
      'update status of App default/web',
    ]);
    expect(next).toMatchObject({ reason: 'WaitingForStep', status: { observedGeneration: 2 } });
    expect(next.children[0]).toEqual(after.children[0]);
  });

  test('what is no longer rendered is pruned', async () => {
    const after = await runPass(stepped, {
      resource: { ...resource, spec: { note: 'hi' } },
      children: [job('Complete')],
    });
    expect((await runPass(stepped, { resource, after })).writes).toContain('delete ConfigMap default/note');
  });

  test('a child that the test names is pruned too, unless it is a volume', async () => {
    const controller = defineController(App, { owns: [ConfigMap, PersistentVolumeClaim], render() {} });
    const children = ['ConfigMap', 'PersistentVolumeClaim'].map((kind) => ({
      apiVersion: 'v1',
      kind,
      metadata: { name: 'old' },
    }));
    expect(kindsOf(await runPass(controller, { resource, children }))).toEqual(['PersistentVolumeClaim']);
  });

  test("a given object with a child's name is someone else's", async () => {
    expect(await runPass(stepped, { resource, given: [job('Complete')] })).toMatchObject({
      state: 'refused',
      reason: 'NameTaken',
    });
  });

  test.each([false, true])(
    'the result is the same at any time, with showSecrets: %s',
    async (showSecrets) => {
      const options = {
        resource: { ...resource, spec: { note: 'hi' } },
        children: [job('Complete')],
        showSecrets,
      };
      const first = await runPass(stepped, options);
      vi.setSystemTime('2001-01-01');
      onTestFinished(() => void vi.useRealTimers());
      expect(await runPass(stepped, options)).toStrictEqual(first);

      const { password, token } = first.children.at(-1)!.stringData as any;
      expect([password, token]).toEqual(
        showSecrets ? [expect.stringMatching(/^[0-9a-f]{48}$/), '<generated>'] : ['***', '***'],
      );
      expect(first.children[0].data).toEqual({ token: '<generated>' });
      expect(JSON.stringify(first).replace(password, '')).not.toMatch(
        /uid|resourceVersion|Time|run-pass|[0-9a-f]{16}/,
      );
    },
  );

  test('a kept child of a cluster-scoped resource is a child too', async () => {
    const controller = defineController(Namespace, {
      owns: [PersistentVolumeClaim],
      render: (scope, { metadata }) =>
        void new Manifest(scope, 'data', PersistentVolumeClaim, {
          metadata: { name: 'data', namespace: metadata.name },
        }),
    });
    const { children, writes } = await runPass(controller, { resource });
    expect(writes).toEqual(['create PersistentVolumeClaim web/data']);
    expect(children).toMatchObject([{ metadata: { name: 'data', namespace: 'web' } }]);
  });
});

describe('acting', () => {
  const open = vi.fn(() => ({ send: (text: string) => text }));
  const acting = defineController(App, {
    uses: {
      mail: defineConnection({ open }),
      maps: access(ConfigMap, 'read', 'create', 'patch'),
      secrets: access(Secret, 'read'),
    },
    async reconcile({ spec }, { mail, maps, secrets }, pass) {
      if (spec.note === 'refuse') throw new TerminalError('No', 'Not that');
      const map = maps.get('seen');
      if (map) await maps.edit(map, (draft) => (draft.data = { ...draft.data, image: spec.image }));
      else await maps.create({ metadata: { name: 'seen' } });
      pass.requeueAfter(5000);
      pass.event('Normal', 'Sent', 'A letter');
      return ready({ said: mail.send(atob((await secrets.get('key'))?.data?.key ?? '')) });
    },
    finalize: (_self, { mail }) => (mail.send('bye') ? undefined : waiting('Unsent')),
  });
  const connections = { mail: { send: (text: string) => text.toUpperCase() } };

  test('reconcile reads what is given, and gets the replacement', async () => {
    const given = [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'seen' }, data: { a: 'b' } },
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { key: 'abc' } },
    ];
    const before = structuredClone(given);
    expect(
      await runPass(acting, {
        resource: { metadata: { name: 'web', namespace: 'shop' } },
        given,
        connections,
      }),
    ).toEqual({
      state: 'ready',
      reason: 'Reconciled',
      message: '',
      status: {
        said: 'ABC',
        observedGeneration: 1,
        conditions: [
          { type: 'Ready', status: 'True', reason: 'Reconciled', message: '', observedGeneration: 1 },
        ],
      },
      children: [],
      others: [
        { ...given[0], metadata: { name: 'seen', namespace: 'shop' }, data: { a: 'b', image: 'app:1' } },
      ],
      writes: [
        'add finalizer to App shop/web',
        'update ConfigMap shop/seen',
        'update status of App shop/web',
      ],
      events: ['Normal Sent: A letter'],
      requeueAfterMs: 5000,
    });
    expect(given).toEqual(before);
  });

  test('stringData that a handle writes is read back as data, and is not shown', async () => {
    const controller = defineController(App, {
      uses: { secrets: access(Secret, 'read', 'create', 'patch') },
      async reconcile(_self, { secrets }) {
        const made = await secrets.create({ metadata: { name: 'key' }, stringData: { a: 'hunter2' } });
        await secrets.edit(made, (draft) => (draft.stringData = { b: 'hunter3' }));
        return ready({ said: Object.keys((await secrets.get('key'))?.data ?? {}).join() });
      },
    });
    const result = await runPass(controller, { resource });
    expect(result.status?.said).toBe('a,b');
    expect(JSON.stringify(result)).not.toContain('hunter');
  });

  test('an edit of status is refused, as it is in a cluster', async () => {
    const controller = defineController(App, {
      uses: { apps: access(Deployment, 'read', 'patch', 'status') },
      async reconcile({ spec }, { apps }) {
        const edit = spec.note === 'edit' ? apps.edit : apps.editStatus;
        await edit(apps.get('theirs')!, (draft) => (draft.status = { replicas: 3 }));
      },
    });
    const given = [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'theirs' } }];
    expect((await runPass(controller, { resource, given })).others[0]?.status).toEqual({ replicas: 3 });
    await expect(
      runPass(controller, { resource: { ...resource, spec: { note: 'edit' } }, given }),
    ).rejects.toThrow('call editStatus');
  });

  test('a resource that is being deleted is finalized', async () => {
    const deleted = { metadata: { name: 'web', deletionTimestamp: '2026-01-01T00:00:00Z' } };
    const held = await runPass(acting, { resource: deleted, connections: { mail: { send: () => '' } } });
    expect(held).toMatchObject({ reason: 'Unsent', writes: ['update status of App default/web'] });
    const gone = await runPass(acting, { resource: deleted, connections, after: held });
    expect(gone).toMatchObject({ reason: 'Released', writes: ['remove finalizer from App default/web'] });
  });

  test('a refusal is a result, and an error rejects with its cause', async () => {
    expect(await runPass(acting, { resource: { ...resource, spec: { note: 'refuse' } } })).toMatchObject({
      state: 'refused',
      reason: 'No',
    });
    const cause = new Error('The post is on strike');
    const send = vi.fn(() => {
      throw cause;
    });
    await expect(runPass(acting, { resource, connections: { mail: { send } } })).rejects.toMatchObject({
      message: 'The pass for App default/web failed: The post is on strike',
      cause,
    });
  });

  test.each([
    [{}, 'does not open the connection mail; replace it in "connections"'],
    [{ connections: { post: {} } }, 'has no connection named "post"'],
    [{ resource: { ...resource, spec: { note: 'far too long' } } }, /App default\/web is invalid: spec.note/],
    [{ resource: { ...resource, spec: { imgae: 'x' } } }, /is invalid: .*spec.imgae/],
    [{ resource: { metadata: {} } }, 'needs apiVersion, kind and metadata.name'],
    [{ given: [job('Complete')] }, 'cannot see Job migrate'],
    [
      { children: [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' } }] },
      'does not own Secret default/key',
    ],
    [{ after: {} }, 'the very result of an earlier runPass'],
  ])('%j is refused', async (options, message) => {
    await expect(runPass(acting, { resource, ...options })).rejects.toThrow(message);
    expect(open).not.toHaveBeenCalled();
  });
});
