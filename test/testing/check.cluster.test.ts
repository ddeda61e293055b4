import { randomUUID } from 'node:crypto';
import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  Deployment,
  Namespace,
  PersistentVolumeClaim,
  RoleBinding,
  Secret,
  Service,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { checkController } from 'cdk8s-operator-kit/testing';
import * as kplus from 'cdk8s-plus-28';
import { describe, expect, test, vi } from 'vitest';
import { usePlane } from '../support/plane.js';
import { add, Gadget, gadget, keepMap, operatorOf, ownedBy, workloadSpec } from './gadget.js';

vi.setConfig({ testTimeout: 600_000 });
const plane = usePlane();
const check = (props: any, options = {}, on = plane) =>
  checkController(on, {
    operator: operatorOf(defineController(Gadget, props)),
    resource: gadget,
    patienceMs: 1000,
    ...options,
  });

const uses = { maps: access(ConfigMap, 'read', 'create', 'patch', 'delete') };

describe('a sound controller passes', () => {
  test('with a workload, a generated password, a kept volume and a child that an update prunes', async () => {
    const report = await check(
      {
        owns: [ConfigMap, Secret, Deployment, Service, PersistentVolumeClaim],
        render(scope: any, { spec }: any, _: any, pass: any) {
          const password = pass.child(Secret, 'g')?.data.password ?? btoa(randomUUID());
          add(scope, Secret, 'g', { data: { password } });
          add(scope, Service, 'g', { spec: { selector: { app: 'g' }, ports: [{ name: 'web', port: 80 }] } });
          add(scope, Deployment, 'g', {
            spec: workloadSpec({ volumes: [{ name: 'a', secret: { secretName: 'g' } }] }),
          });
          add(scope, PersistentVolumeClaim, 'g', {
            spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
          });
          if (!spec.extra) add(scope, ConfigMap, 'g', { data: { text: spec.text } });
        },
      },
      { update: { spec: { extra: true } } },
    );
    expect(report.writes).toEqual(
      expect.arrayContaining(['PATCH deployments/g', 'DELETE configmaps/g', 'PUT gadgets/g/status']),
    );
    expect(report.crashes).toBeGreaterThanOrEqual(8);
    expect(report.drifts).toEqual(
      expect.arrayContaining([
        'deleted Secret g',
        expect.stringMatching(/^changed \d of the fields of Deployment g/),
      ]),
    );
  });

  test("with cdk8s-plus's ConfigMap and Secret, whose `immutable` could never be unset again", async () => {
    function render(scope: any) {
      new kplus.ConfigMap(scope, 'map', { metadata: { name: 'g' }, data: { a: 'b' } });
      new kplus.Secret(scope, 'secret', { metadata: { name: 'g' }, stringData: { a: 'b' } });
    }
    expect((await check({ owns: [ConfigMap, Secret], render })).drifts.toSorted()).toEqual([
      'changed 1 of the fields of ConfigMap g',
      'changed 1 of the fields of Secret g',
      'deleted ConfigMap g',
      'deleted Secret g',
    ]);
  });

  test('with keys of list items changed, and exclusive fields swapped', async () => {
    const container = {
      name: 'main',
      image: 'g:1',
      ports: [{ name: 'http', containerPort: 80 }],
      env: [
        { name: 'A', value: 'a' },
        { name: 'B', valueFrom: { secretKeyRef: { name: 'g', key: 'b' } } },
      ],
      readinessProbe: { httpGet: { port: 80 } },
      livenessProbe: { exec: { command: ['true'] } },
      volumeMounts: [{ name: 'scratch', mountPath: '/tmp' }],
    };
    const volumes = [
      { name: 'scratch', emptyDir: {} },
      { name: 'keys', secret: { secretName: 'g' } },
    ];
    function render(scope: any) {
      add(scope, Service, 'g', { spec: { type: 'ClusterIP', ports: [{ name: 'http', port: 80 }] } });
      const spec = { ...workloadSpec({ containers: [container], volumes }), strategy: { type: 'Recreate' } };
      add(scope, Deployment, 'g', { spec });
    }
    const given = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'g' }, stringData: { b: 'b' } };
    const uses = { secrets: access(Secret, 'read') };
    const { drifts } = await check({ owns: [Service, Deployment], uses, render }, { given });
    expect(drifts.map((text) => text.replace(/spec\.template\.spec\.(containers\.0\.)?/, ''))).toEqual(
      expect.arrayContaining([
        'changed spec.ports.0.port in Service g',
        'changed spec.type to NodePort in Service g',
        ...[
          'changed name',
          'changed ports.0.containerPort',
          'changed env.1.name',
          'changed volumeMounts.0.mountPath',
          'changed spec.strategy.type to RollingUpdate',
          'swapped env.0.value for valueFrom',
          'swapped env.1.valueFrom for value',
          'swapped readinessProbe.httpGet for exec',
          'swapped livenessProbe.exec for httpGet',
          'swapped volumes.0.emptyDir for configMap',
          'swapped volumes.1.secret for emptyDir',
        ].map((edit) => `${edit} in Deployment g`),
      ]),
    );
  });

  test('with a finalizer, a generated name and an object that it is given', async () => {
    const mine = (maps: any) => maps.list({ labelSelector: 'copy' });
    const report = await check(
      {
        uses,
        async reconcile(_: any, { maps }: any) {
          const { data } = maps.get('source');
          const [copy] = mine(maps);
          const labels = { copy: 'yes' };
          if (!copy) await maps.create({ metadata: { generateName: 'copy-', labels }, data });
          else
            await maps.edit(copy, (draft: any) =>
              Object.assign(draft, { data }, { metadata: { ...draft.metadata, labels } }),
            );
        },
        async finalize(_: any, { maps }: any) {
          for (const copy of mine(maps)) await maps.delete(copy);
        },
      },
      { given: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'source' }, data: { a: 'b' } } },
    );
    expect(report.writes).toEqual([
      'PATCH gadgets/g',
      'POST configmaps',
      'PUT gadgets/g/status',
      'DELETE ' + report.writes[3]!.match(/configmaps\/copy-\w+/),
      'PATCH gadgets/g',
    ]);
    expect(report.crashes).toBe(5);
  });

  test('for a built-in kind, which has no Ready condition', async () => {
    const controller = defineController(ConfigMap, {
      owns: [Secret],
      render(scope, { metadata, data }) {
        if (metadata.name === 'plain') add(scope, Secret, 'hidden', { stringData: data });
      },
    });
    const resource = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'plain' }, data: { a: 'b' } };
    const update = { data: { a: 'c' } };
    expect(await checkController(plane, { operator: operatorOf(controller), resource, update })).toEqual({
      writes: ['PATCH secrets/hidden', 'PATCH secrets/hidden'],
      crashes: 2,
      drifts: ['changed 1 of the fields of Secret hidden', 'deleted Secret hidden'],
      sensitive: [],
    });
  });
});

describe('it catches a controller that', () => {
  test('never becomes ready', async () => {
    await expect(check({ reconcile: () => waiting('Dreaming', 'of sheep') })).rejects.toThrow(
      /Gadget check-\w+\/g fails the check of convergence. After its creation:\nIt is not ready, for Dreaming: of sheep/,
    );
  });

  test('throws after an update', async () => {
    const reconcile = ({ spec }: any) => {
      if (spec.extra) throw new Error('no extras');
    };
    await expect(check({ reconcile }, { update: { spec: { extra: true } } })).rejects.toThrow(
      /convergence. After its update:[^]*Its last error: no extras/,
    );
  });

  test('needs more than its RBAC', async () => {
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'system:node' };
    const render = (scope: any) => add(scope, RoleBinding, 'g', { roleRef });
    await expect(check({ owns: [RoleBinding], render })).rejects.toThrow(
      /convergence[^]*Its RBAC is not enough: .*gadgets-controller-manager.*attempting to grant/,
    );
  });

  test.each([
    [
      'a child',
      'PATCH secrets/g',
      (scope: any) => add(scope, Secret, 'g', { stringData: { a: randomUUID() } }),
    ],
    ['its status', 'PUT gadgets/g/status', () => ({ note: randomUUID() })],
  ])('writes %s on every pass', async (_, write, render) => {
    await expect(check({ owns: [Secret], render })).rejects.toThrow(
      `fails the check of second pass.\nNothing had changed, but a restarted operator sent ${write}`,
    );
  });

  test('takes its first write for proof of its second', async () => {
    async function reconcile(self: any, { maps }: any) {
      if (maps.get('first') && !self.status?.note) return undefined;
      for (const name of ['first', 'second']) {
        if (!maps.get(name)) await maps.create({ metadata: { name, ownerReferences: ownedBy(self) } });
      }
      return { note: 'made' };
    }
    await expect(check({ uses, reconcile })).rejects.toThrow(
      'fails the check of crash recovery. After a crash that followed write 1, POST configmaps:\nGadget g: status.note is absent, and should be "made"\nConfigMap second is missing',
    );
  });

  test('knows what it made only from its status', async () => {
    async function reconcile(self: any, { maps }: any) {
      if (maps.list().some(({ metadata }: any) => metadata.name === self.status?.note)) return undefined;
      const made = await maps.create({ metadata: { generateName: 'g-', ownerReferences: ownedBy(self) } });
      return { note: made.metadata.name };
    }
    await expect(check({ uses, reconcile })).rejects.toThrow(
      /crash recovery. After a crash that followed write 1[^]*ConfigMap g-\* \(2\) should not exist/,
    );
  });

  test('leaves a changed field, and shows no secret in saying so', async () => {
    async function reconcile(self: any, { secrets }: any) {
      const metadata = { name: 'g', ownerReferences: ownedBy(self) };
      if (!(await secrets.get('g'))) await secrets.create({ metadata, stringData: { key: 'hunter2' } });
    }
    const props = { uses: { secrets: access(Secret, 'read', 'create') }, reconcile };
    await expect(check(props)).rejects.toThrow(
      'fails the check of drift. After the check changed 1 of the fields of Secret g:\nSecret g: data.key is [redacted], and should be [redacted]',
    );
    expect((await check(props, { ignore: ['Secret.data'] })).drifts).toEqual(['deleted Secret g']);
  });

  test('renders whatever port it finds in its child', async () => {
    function render(scope: any, _self: any, _uses: any, pass: any) {
      const port = pass.child(Service, 'g')?.spec.ports[0].port ?? 80;
      add(scope, Service, 'g', { spec: { ports: [{ name: 'http', port, targetPort: 'http' }] } });
    }
    await expect(check({ owns: [Service], render })).rejects.toThrow(
      'drift. After the check changed spec.ports.0.port in Service g:\nService g: spec.ports.0.port is 81, and should be 80',
    );
  });

  test('does not make again what was deleted', async () => {
    async function reconcile(self: any, { maps }: any) {
      if (!self.status || maps.get('g')) await keepMap(self, maps);
    }
    await expect(check({ uses, reconcile })).rejects.toThrow(
      'fails the check of drift. After the check deleted ConfigMap g:\nConfigMap g is missing',
    );
  });

  test('leaves an object behind', async () => {
    await expect(
      check({ uses, reconcile: (self: any, { maps }: any) => keepMap(self, maps, {}) }),
    ).rejects.toThrow(
      /fails the check of deletion. After its deletion:\nIt left behind ConfigMap check-\w+\/g/,
    );
  });

  test('never lets the resource go, and the check still cleans up', async () => {
    await expect(check({ reconcile: () => undefined, finalize: () => waiting('Clinging') })).rejects.toThrow(
      'fails the check of deletion. After its deletion:\nIt is still held by opkit.dev/gadgets',
    );
    expect(await plane.kubectl(['get', 'gadgets', '-A', '-o', 'name'])).toBe('');
  });
});

test.each([
  [{ resource: [] }, '"resource" holds 0 objects'],
  [{ resource: [gadget, { ...gadget, metadata: { name: 'h' } }] }, '"resource" holds 2 objects'],
  [
    { resource: { ...gadget, kind: 'Gizmo' } },
    'no controller for test.opkit.dev/v1 Gizmo g; it has test.opkit.dev/v1 Gadget',
  ],
  [{ resource: { ...gadget, spec: { text: 1 } } }, 'spec.text'],
  [{ patienceMs: NaN }, 'patienceMs is NaN'],
])('it refuses %j', async (options, message) => {
  await expect(check({ reconcile: () => undefined }, options)).rejects.toThrow(message);
});

describe('with no controller manager, as from the envtest archive', () => {
  const bare = usePlane({ controllerManager: false });

  test('it collects the children itself, also of a cluster-scoped resource', async () => {
    const Tenant = defineKind({
      group: Gadget.group,
      version: 'v1',
      kind: 'Tenant',
      scope: 'Cluster',
      spec: z.object({}),
    });
    const controller = defineController(Tenant, {
      owns: [Namespace],
      render: (scope) => add(scope, Namespace, 'tenant', { metadata: { labels: { team: 'a' } } }),
    });
    const resource = { ...gadget, kind: 'Tenant' };
    const { drifts } = await checkController(bare, { operator: operatorOf(controller), resource });
    expect(drifts).toEqual(['changed 1 of the fields of Namespace tenant', 'deleted Namespace tenant']);
  });

  test('it still sees what has no owner', async () => {
    const reconcile = (self: any, { maps }: any) => keepMap(self, maps, {});
    await expect(check({ uses, reconcile }, {}, bare)).rejects.toThrow('It left behind ConfigMap');
  });
});
