import { X509Certificate } from 'node:crypto';
import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { Testing } from 'cdk8s';
import { defineKind, defineOperator, defineWebhook, withVersion, z } from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate, type KeyPair } from '../../../src/util/certificate.js';
import { foreignCrd } from '../../support/foreign-crds.js';
import { installOperator, until, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { balance, configurations, serviceAddress, startReplica } from './site.js';

const plane = usePlane({ controllerManager: false, audit: true });

/** An operator with all three kinds of webhook, each failing closed. */
function operatorOf(name: string) {
  const spec = z.object({ note: z.string().optional() });
  const hub = defineKind({ group: `${name}.example.com`, version: 'v1', kind: 'Note', spec });
  const same = (object: any) => ({ spec: object.spec });
  const kind = withVersion(hub, { version: 'v2', spec, toHub: same, fromHub: same });
  const webhook = defineWebhook(kind, {
    timeoutSeconds: 30,
    default: (draft) => void (draft.spec.note = 'seen'),
    validate() {},
  });
  return defineOperator({ name, controllers: [], webhooks: [webhook] });
}

async function install(name: string, props = {}) {
  const operator = operatorOf(name);
  const account = await installOperator(plane, operator, props);
  const kubeconfig = await plane.kubeconfigFor(account);
  const service = await serviceAddress(plane, account);
  const secretPath = `/api/v1/namespaces/${account.namespace}/secrets/${name}-webhook-certificate`;
  const callers = [
    `${configurations}/mutatingwebhookconfigurations/${name}-webhooks`,
    `${configurations}/validatingwebhookconfigurations/${name}-webhooks`,
    `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/notes.${name}.example.com`,
  ];
  const start = async (port: number, options = {}) => {
    const replica = await startReplica(kubeconfig, operator, { address: { ...service, port }, ...options });
    onTestFinished(replica.stop);
    return replica;
  };
  return {
    operator,
    account,
    kubeconfig,
    service,
    secretPath,
    callers,
    start,
    secret: async () => (await plane.request<any>('GET', secretPath)).data as Record<string, string>,
    bundles: () =>
      Promise.all(
        callers.map(async (path) => {
          const { webhooks, spec } = await plane.request<any>('GET', path);
          return (webhooks?.[0] ?? spec.conversion.webhook).clientConfig.caBundle as string | undefined;
        }),
      ),
    /** Passes through conversion and both admission webhooks. */
    async call() {
      const note = { apiVersion: `${name}.example.com/v2`, kind: 'Note', metadata: { name: 'a' }, spec: {} };
      const path = `/apis/${note.apiVersion}/namespaces/default/notes?dryRun=All`;
      return (await plane.request<any>('POST', path, note)).spec.note;
    },
    /** Two replicas that start together. The Service leads to those that are ready. */
    async startPair(timing: object) {
      const replicas = await Promise.all(
        [1, 2].map((offset) => start(service.port + offset, { timing: { drainMs: 600_000, ...timing } })),
      );
      const ready = () => replicas.filter((replica) => !replica.problem());
      onTestFinished(await balance(service, () => ready().map(({ port }) => port)));
      await until(() => ready().length === 2);
      // While it drains, a replica keeps no connection open, so every call has to pass a new handshake.
      for (const { host, port } of replicas) {
        const drain = get({ host, port, path: '/drain', rejectUnauthorized: false }).on('error', () => {});
        onTestFinished(() => void drain.destroy());
      }
      return replicas;
    },
  };
}

function servedBy({ host, port }: { host: string; port: number }): Promise<string> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host, port, rejectUnauthorized: false }, () => {
      resolve(socket.getPeerX509Certificate()!.serialNumber);
      socket.destroy();
    }).on('error', reject);
  });
}

const serialOf = (pem: string | Buffer) => new X509Certificate(pem).serialNumber;
const storedSerial = (data: Record<string, string>) => serialOf(Buffer.from(data['tls.crt'], 'base64'));

/** Calls without a pause until `done`. The first failure ends the test. */
async function callUntil(site: { call(): Promise<string> }, done: () => Promise<boolean>) {
  do expect(await site.call()).toBe('seen');
  while (!(await done()));
}

test('two replicas that start together share one certificate, and a second apply leaves it trusted', async () => {
  const site = await install('pair');
  const chart = Testing.synth(
    new OperatorChart(Testing.app(), 'a', { operator: site.operator, image: 'a:1' }),
  );
  const replicas = await site.startPair({ checkMs: 50 });
  const data = await site.secret();
  expect(Object.keys(data).sort()).toEqual(['ca.crt', 'tls.crt', 'tls.key']);
  expect(await Promise.all(replicas.map(servedBy))).toEqual([storedSerial(data), storedSerial(data)]);
  await expect.poll(site.bundles).toEqual(Array(3).fill(data['ca.crt']));
  await until(site.call);

  const before = await writesOf(plane, site.account);
  let applied = false;
  const again = (async () => {
    for (const mode of [['--server-side'], [], [], ['--server-side']])
      await plane.kubectl(['apply', ...mode, '-f', '-'], { input: chart });
  })().finally(() => (applied = true));
  await Promise.all([again, callUntil(site, async () => applied)]);
  expect(await writesOf(plane, site.account)).toEqual(before);
  expect(await site.secret()).toEqual(data);
  for (const { codes, logs } of replicas) {
    expect(new Set(codes)).toEqual(new Set([200]));
    expect(logs.filter(({ level }) => level === 'error')).toEqual([]);
    expect(JSON.stringify(logs)).not.toContain('PRIVATE KEY');
  }

  // kubectl replace does drop the bundle.
  await plane.request('PATCH', site.callers[0], [
    { op: 'remove', path: '/webhooks/0/clientConfig/caBundle' },
  ]);
  await expect.poll(site.bundles).toEqual(Array(3).fill(data['ca.crt']));
});

test('a certificate near its end is replaced with no failed request', async () => {
  const site = await install('aging');
  const day = 24 * 3_600_000;
  const earlier = await site.start(site.service.port, { timing: { lifetimeMs: day } });
  await until(site.call);
  await earlier.stop();
  const old = await site.secret();

  // To replicas that issue for a year, a day is near the end.
  const replicas = await site.startPair({ checkMs: 100, settleMs: 4_000 });
  const stages = new Set<string>();
  let data = old;
  await callUntil(site, async () => {
    data = await site.secret();
    stages.add(data['next-tls.crt'] ? 'announced' : data['previous-ca.crt'] ? 'switched' : 'alone');
    return stages.has('switched') && (await site.bundles()).every((bundle) => bundle === data['ca.crt']);
  });
  expect([...stages]).toEqual(expect.arrayContaining(['announced', 'switched', 'alone']));
  expect(data['ca.crt']).not.toBe(old['ca.crt']);
  expect(await Promise.all(replicas.map(servedBy))).toEqual([storedSerial(data), storedSerial(data)]);
  expect(await site.call()).toBe('seen');
  for (const { codes } of replicas) expect(codes.length).toBeGreaterThan(0);
});

test('a deleted Secret is made again, with a new key and no failed request', async () => {
  const site = await install('deleted');
  const replicas = await site.startPair({ checkMs: 100, settleMs: 4_000 });
  await until(site.call);
  const old = await servedBy(replicas[0]);
  await plane.request('DELETE', site.secretPath);
  await callUntil(site, async () => !(await Promise.all(replicas.map(servedBy))).includes(old));
  expect(await site.call()).toBe('seen');
  expect(await servedBy(replicas[1])).toBe(storedSerial(await site.secret()));
});

test("the operator can touch no other's configuration, CRD or Secret", async () => {
  const { account } = await install('narrow');
  const may = async (verb: string, group: string, resource: string, name?: string) => {
    const namespace = resource === 'secrets' ? account.namespace : undefined;
    const review = {
      spec: { user: account.user, resourceAttributes: { verb, group, resource, name, namespace } },
    };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await plane.request<any>('POST', path, review)).status.allowed;
  };
  for (const [group, resource, own] of [
    ['admissionregistration.k8s.io', 'mutatingwebhookconfigurations', 'narrow-webhooks'],
    ['admissionregistration.k8s.io', 'validatingwebhookconfigurations', 'narrow-webhooks'],
    ['apiextensions.k8s.io', 'customresourcedefinitions', 'notes.narrow.example.com'],
    ['', 'secrets', 'narrow-webhook-certificate'],
  ]) {
    await expect.poll(() => may('patch', group, resource, own)).toBe(true);
    expect(await may('delete', group, resource, own)).toBe(false);
    for (const verb of ['get', 'list', 'create', 'patch', 'update']) {
      expect([await may(verb, group, resource, 'other'), await may(verb, group, resource)]).toEqual([
        false,
        false,
      ]);
    }
  }
});

test("with cert-manager, its CRDs take the chart's objects, and changed files are served", async (context) => {
  const crds: any[] = [await foreignCrd(context, 'Certificate'), await foreignCrd(context, 'Issuer')];
  // Kubernetes 1.29 refuses this field, and nothing here selects by it.
  for (const { spec } of crds) for (const version of spec.versions) delete version.selectableFields;
  await plane.installCrds(...crds);
  const site = await install('managed', { certManager: true });
  const certificates = `/apis/cert-manager.io/v1/namespaces/${site.account.namespace}/certificates`;
  const { spec } = await plane.request<any>('GET', `${certificates}/managed-webhook`);

  // No cert-manager runs, so the test issues, injects and mounts as it and the kubelet would.
  const lifetimeMs = 3_600_000;
  const authority = await createAuthority({ commonName: 'authority', lifetimeMs });
  const issue = () => issueCertificate(authority, { commonName: 'a', hosts: spec.dnsNames, lifetimeMs });
  const value = Buffer.from(authority.cert).toString('base64');
  for (const caller of site.callers) {
    const { metadata, webhooks } = await plane.request<any>('GET', caller);
    expect(metadata.annotations['cert-manager.io/inject-ca-from']).toBe('managed-system/managed-webhook');
    const path = `${webhooks ? '/webhooks/0' : '/spec/conversion/webhook'}/clientConfig/caBundle`;
    await plane.request('PATCH', caller, [{ op: 'add', path, value }]);
  }
  const certDir = mkdtempSync(join(tmpdir(), 'opkit-test-'));
  onTestFinished(() => rmSync(certDir, { recursive: true }));
  for (const file of ['tls.crt', 'tls.key']) symlinkSync(`..data/${file}`, join(certDir, file));
  const mount = ({ cert, key }: KeyPair) => {
    const folder = join(certDir, serialOf(cert));
    mkdirSync(folder);
    writeFileSync(join(folder, 'tls.crt'), cert);
    writeFileSync(join(folder, 'tls.key'), key);
    symlinkSync(folder, join(certDir, '..new'));
    renameSync(join(certDir, '..new'), join(certDir, '..data'));
  };

  const replica = await site.start(site.service.port, { certDir, timing: { checkMs: 50 } });
  await expect.poll(replica.problem).toContain(certDir);
  const [first, second, third] = await Promise.all([issue(), issue(), issue()]);
  mount(first);
  await until(site.call);
  mount({ cert: second.cert, key: first.key });
  await expect.poll(() => replica.logs.at(-1).msg).toContain('the key is of another certificate');
  expect([replica.problem(), await servedBy(replica)]).toEqual([undefined, serialOf(first.cert)]);
  mount(third);
  await callUntil(site, async () => (await servedBy(replica)) === serialOf(third.cert));
  expect(await writesOf(plane, site.account)).toEqual([]);
});
