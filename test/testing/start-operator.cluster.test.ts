import * as kit from 'cdk8s-operator-kit';
import { checkController, markReady, startOperator } from 'cdk8s-operator-kit/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { whyReport } from '../cli/why/support.js';
import { operator as tuned } from '../controller/tuned.js';
import { usePlane } from '../support/plane.js';
import { add, Gadget, gadget, operatorOf, podTemplate, workloadSpec } from './gadget.js';

const plane = usePlane({ audit: true });

const children = new Map<kit.Kind, object>([
  [kit.Deployment, { ...workloadSpec(), replicas: 3 }],
  [kit.StatefulSet, { ...workloadSpec(), serviceName: 'g' }],
  [kit.DaemonSet, workloadSpec()],
  [kit.ReplicaSet, workloadSpec()],
  [kit.Job, { template: podTemplate({ restartPolicy: 'Never' }) }],
  [kit.Pod, podTemplate().spec],
  [
    kit.PersistentVolumeClaim,
    { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  ],
  [kit.Service, { type: 'LoadBalancer', ports: [{ port: 80 }] }],
]);
const controller = kit.defineController(Gadget, {
  owns: [...children.keys()],
  render(scope) {
    for (const [kind, spec] of children) add(scope, kind, 'g', { spec });
  },
});
const webhook = kit.defineWebhook(Gadget, {
  failurePolicy: 'Fail',
  default: ({ spec }) => void (spec.text = spec.text.trim()),
  validate({ spec }, request) {
    if (spec.text === 'rude') request.refuse('spec.text', 'mind your words');
  },
});
const operator = operatorOf(controller, { webhooks: [webhook] });

async function start() {
  const running = await startOperator(plane, operator);
  onTestFinished(running.stop);
  const namespace = await plane.namespace();
  return { running, namespace, gadgets: running.client.resource(Gadget, namespace) };
}

test('it runs as its ServiceAccount, and markReady finishes every rollout of one namespace', async () => {
  const { running, namespace, gadgets } = await start();
  const elsewhere = running.client.resource(Gadget, await plane.namespace());
  const reason = async (at = gadgets) => (await at.get('g')).status?.conditions?.[0]?.reason;
  for (const at of [gadgets, elsewhere]) {
    await at.create(gadget);
    await expect.poll(() => reason(at)).toBe('Progressing');
  }
  await markReady(plane, namespace);
  await expect.poll(reason).toBe('Reconciled');
  expect(await reason(elsewhere)).toBe('Progressing');
  await markReady(plane);
  await expect.poll(() => reason(elsewhere)).toBe('Reconciled');

  // Not counted in the audit log, where an earlier request can appear late.
  const request = vi.fn(plane.request);
  await markReady({ request } as typeof plane);
  expect(new Set(request.mock.calls.map(([method]) => method))).toEqual(new Set(['GET']));
  const jobWriter = async () =>
    (await plane.auditLog()).find(
      ({ verb, resource, namespace: at }) => verb === 'patch' && resource === 'jobs' && at === namespace,
    )?.user;
  await expect.poll(jobWriter).toBe('system:serviceaccount:gadgets-system:gadgets-controller-manager');
  expect(running.logs).toContainEqual(
    expect.objectContaining({ msg: 'Created', object: `Job ${namespace}/g` }),
  );
});

test('its webhooks are called from the first request on, and not after it stops', async () => {
  const { running, namespace, gadgets } = await start();
  const rude = { ...gadget, spec: { text: ' rude ' } };
  await expect(gadgets.create(rude)).rejects.toThrow('mind your words');
  await running.stop();
  const path = `/apis/${Gadget.apiVersion}/namespaces/${namespace}/gadgets?dryRun=All`;
  expect(await plane.request('POST', path, rude)).toMatchObject({ spec: { text: ' rude ' } });
});

test('one operator does not run twice on a control plane', async () => {
  await start();
  await expect(checkController(plane, { operator, resource: gadget })).rejects.toThrow(
    'Operator gadgets already runs on this control plane; await its stop() first',
  );
});

test('a connection is opened with settings from the environment, unless the test replaces it', async () => {
  const db = kit.defineConnection({
    flags: { 'gadget-db': kit.z.string() },
    open: ({ flags }) => ({ name: flags['gadget-db'] }),
  });
  const connected = operatorOf(
    kit.defineController(Gadget, { uses: { db }, reconcile: (_self, { db }) => ({ note: db.name }) }),
    { name: 'connected' },
  );
  const connections = { db: { name: 'replaced' } };
  await expect(startOperator(plane, connected)).rejects.toThrow('gadget-db');
  await expect(startOperator(plane, connected, { connections: { bd: {} } })).rejects.toThrow('named "bd"');
  expect((await checkController(plane, { operator: connected, resource: gadget, connections })).crashes).toBe(
    1,
  );

  vi.stubEnv('GADGET_DB', 'opened');
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [options, note] of [
    [{ connections }, 'replaced'],
    [{}, 'opened'],
  ] as const) {
    const running = await startOperator(plane, connected, options);
    onTestFinished(running.stop);
    const gadgets = running.client.resource(Gadget, await plane.namespace());
    await gadgets.create(gadget);
    await expect.poll(async () => (await gadgets.get('g')).status?.note).toBe(note);
    await running.stop();
  }
});

test('settings reach the controllers and the webhooks', async () => {
  const running = await startOperator(plane, tuned, { settings: { image: 'a', tier: 'large' } });
  onTestFinished(running.stop);
  const namespace = await plane.namespace();
  await running.client.resource(Gadget, namespace).create(gadget);
  await expect
    .poll(async () => (await running.client.resource(kit.ConfigMap, namespace).find('g'))?.data)
    .toEqual({ image: 'a', copies: '1', text: 'large' });
  const report = await whyReport(running.client, 'gadget/g', { namespace });
  expect(report.operator).toMatchObject({
    state: 'unknown',
    message: expect.stringContaining('outside the cluster'),
  });
  await running.stop();
  await expect(
    checkController(plane, { operator: tuned, resource: gadget, settings: { copies: 1.5 } }),
  ).rejects.toThrow('--copies or COPIES');
});
