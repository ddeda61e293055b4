import { randomUUID } from 'node:crypto';
import { access, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Agent, request as send } from 'undici';
import { issueCertificate, type KeyPair } from '../util/certificate.js';
import { isRecord } from '../util/json.js';
import { reserveAddress, type Address } from './address.js';
import { auditPolicy, readAuditLog } from './audit.js';
import { findBinaries, type Binaries } from './binaries.js';
import { createCredentials, lifetimeMs, renderKubeconfig } from './credentials.js';
import { createNamespace, installCrds } from './fixtures.js';
import { runProgram } from './run-program.js';
import { Sandbox, type Daemon } from './sandbox.js';
import type { ControlPlane, ControlPlaneOptions, ServiceAccountName } from './types.js';

// No workload controller: with no kubelet it could only report failure, over the status that a test has set.
const controllers = [
  'garbagecollector',
  'namespace',
  'serviceaccount',
  'clusterrole-aggregation',
  'pvc-protection',
  'root-ca-cert-publisher',
];

// Sockets in the private folder, so etcd needs no port and no other user can reach it. etcd insists on the
// form host:port, and takes it as a file name.
export const etcdSocket = 'localhost:2379';
const etcdPeerUrl = 'unix://localhost:2380';
export const etcdUrl = `unix://${etcdSocket}`;
/** A restore from a snapshot needs the same. */
export const etcdMemberFlags = [
  '--data-dir=etcd',
  `--initial-advertise-peer-urls=${etcdPeerUrl}`,
  `--initial-cluster=default=${etcdPeerUrl}`,
];

/**
 * Starts etcd, kube-apiserver and kube-controller-manager on loopback, with RBAC on. They end, and their files
 * are removed, on `stop()` or when this process ends in any way.
 */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const found = options.binaries ?? (await findBinaries());
  const binaries = options.controllerManager === false ? { ...found, controllerManager: undefined } : found;
  const address = await reserveAddress();
  let sandbox: Sandbox | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopping ??= Promise.resolve(sandbox?.close()).finally(() => address.release()));
  try {
    sandbox = new Sandbox();
    const restartEtcd = await startEtcd(sandbox, binaries.etcd);
    return { ...(await startKubernetes(sandbox, address, binaries, options)), restartEtcd, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function startEtcd(sandbox: Sandbox, program: string): Promise<ControlPlane['restartEtcd']> {
  const start = async (): Promise<Daemon> => {
    const daemon = sandbox.start(program, [
      ...etcdMemberFlags,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${etcdPeerUrl}`,
      '--unsafe-no-fsync',
    ]);
    await daemon.waitFor(() => access(join(sandbox.dir, etcdSocket)));
    return daemon;
  };
  let etcd = await start();
  return async (whileDown) => {
    await etcd.kill();
    // etcd does not bind over the socket that it left behind.
    await rm(join(sandbox.dir, etcdSocket));
    await whileDown();
    etcd = await start();
  };
}

async function startKubernetes(
  sandbox: Sandbox,
  address: Address,
  binaries: Binaries,
  options: ControlPlaneOptions,
): Promise<Omit<ControlPlane, 'stop' | 'restartEtcd'>> {
  const credentials = await createCredentials(sandbox);
  const url = `https://127.0.0.1:${address.port}`;
  const ca = credentials.authority.cert;
  const request = requester(url, ca, credentials.adminToken);
  const writeKubeconfig = (login: string | KeyPair, namespace?: string): string =>
    sandbox.write(`kubeconfig-${randomUUID().slice(0, 8)}`, renderKubeconfig(url, ca, login, namespace));
  const kubeconfig = writeKubeconfig(credentials.adminToken);
  const auditFile = join(sandbox.dir, 'audit.jsonl');

  const apiServerFlags = [
    ...credentials.flags,
    `--etcd-servers=${etcdUrl}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${address.port}`,
    '--endpoint-reconciler-type=none',
    `--service-cluster-ip-range=${address.servicePrefix}.0.0/16`,
    '--authorization-mode=RBAC',
    '--allow-privileged',
    '--profiling=false',
    // Both admission plugins need a controller: one to create the default ServiceAccount, one to remove a finalizer.
    ...(binaries.controllerManager
      ? []
      : ['--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection']),
    ...(options.audit
      ? [
          `--audit-policy-file=${sandbox.write('audit-policy.json', auditPolicy)}`,
          `--audit-log-path=${auditFile}`,
          '--audit-log-maxsize=100000',
        ]
      : []),
    ...(options.apiServerFlags ?? []),
  ];
  const startApiServer = async (): Promise<Daemon> => {
    const daemon = sandbox.start(binaries.apiServer, apiServerFlags);
    await daemon.waitFor(() => request('GET', '/readyz'));
    await daemon.waitFor(() => request('GET', '/api/v1/namespaces/default'));
    await daemon.waitFor(() => request('GET', '/api/v1/namespaces/kube-system'));
    return daemon;
  };
  const startControllers = async (program: string): Promise<Daemon> => {
    const daemon = sandbox.start(program, [
      `--kubeconfig=${writeKubeconfig(credentials.controllerToken)}`,
      `--controllers=${controllers.join(',')}`,
      `--root-ca-file=${credentials.caFile}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ]);
    await awaitGarbageCollector(daemon, request);
    await daemon.waitFor(() => request('GET', '/api/v1/namespaces/default/serviceaccounts/default'));
    return daemon;
  };

  let apiServer = await startApiServer();
  let controllerManager = binaries.controllerManager
    ? await startControllers(binaries.controllerManager)
    : undefined;
  const { gitVersion } = await request<{ gitVersion: string }>('GET', '/version');

  const tokenFor = async ({ namespace, name }: ServiceAccountName): Promise<string> => {
    const [where, who] = [namespace, name].map(encodeURIComponent);
    const path = `/api/v1/namespaces/${where}/serviceaccounts/${who}/token`;
    const spec = { expirationSeconds: lifetimeMs / 1000 };
    return (await request<{ status: { token: string } }>('POST', path, { spec })).status.token;
  };
  const tryKubectl: ControlPlane['tryKubectl'] = (args, { input, kubeconfig: file = kubeconfig } = {}) => {
    const body = Array.isArray(input) ? { apiVersion: 'v1', kind: 'List', items: input } : input;
    return runProgram(binaries.kubectl, args, {
      input: typeof body === 'object' ? JSON.stringify(body) : body,
      // The user's own cache and preferences stay out of it.
      env: { ...process.env, KUBECONFIG: file, KUBECACHEDIR: join(sandbox.dir, 'cache'), KUBERC: 'off' },
    });
  };

  const plane: Omit<ControlPlane, 'stop' | 'restartEtcd'> = {
    kubeconfig,
    url,
    version: /\d+\.\d+\.\d+/.exec(gitVersion)?.[0] ?? gitVersion,
    ca,
    token: credentials.adminToken,
    binaries,
    request,
    tryKubectl,
    async kubectl(args, kubectlOptions) {
      const { code, stdout, stderr } = await tryKubectl(args, kubectlOptions);
      if (code !== 0)
        throw new Error(`kubectl ${args.join(' ')} ended with exit code ${code}: ${stderr.trim()}`);
      return stdout;
    },
    namespace: (prefix = 'test') => createNamespace(plane, prefix),
    installCrds: (...crds) => installCrds(plane, crds),
    async kubeconfigFor(account) {
      return writeKubeconfig(await tokenFor(account), account.namespace);
    },
    async kubeconfigForUser({ name, group }) {
      const props = { commonName: name, organization: group, lifetimeMs };
      return writeKubeconfig(await issueCertificate(credentials.authority, props));
    },
    async inClusterEnv(account) {
      const files = { token: await tokenFor(account), 'ca.crt': ca, namespace: account.namespace };
      const folder = `account-${randomUUID().slice(0, 8)}`;
      await mkdir(join(sandbox.dir, folder));
      for (const [name, content] of Object.entries(files)) sandbox.write(join(folder, name), content);
      return {
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: String(address.port),
        OPKIT_SERVICE_ACCOUNT_DIR: join(sandbox.dir, folder),
      };
    },
    async restartApiServer(whileDown) {
      await apiServer.kill();
      try {
        await whileDown?.();
      } finally {
        apiServer = await startApiServer();
      }
    },
    async restartControllerManager() {
      if (!binaries.controllerManager) {
        throw new Error('This control plane runs no kube-controller-manager; check plane.binaries first');
      }
      await controllerManager?.kill();
      controllerManager = await startControllers(binaries.controllerManager);
    },
    async auditLog() {
      if (!options.audit)
        throw new Error('This control plane keeps no audit log; start it with { audit: true }');
      // A request is logged just after it is answered. A round trip lets the latest ones reach the file.
      await request('GET', '/readyz');
      return (await readAuditLog(auditFile)).filter((entry) => entry.uri !== '/readyz');
    },
  };
  return plane;
}

/** Creates an object whose owner is gone and waits for its deletion: the only sign, in every version, that garbage collection runs. */
async function awaitGarbageCollector(daemon: Daemon, request: ControlPlane['request']): Promise<void> {
  const configMaps = '/api/v1/namespaces/kube-system/configmaps';
  const uid = randomUUID();
  const name = `opkit-orphan-${uid}`;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'opkit-absent', uid }];
  await request('POST', configMaps, { metadata: { name, ownerReferences } });
  await daemon.waitFor(async () => {
    const { items } = await request<{ items: unknown[] }>(
      'GET',
      `${configMaps}?fieldSelector=metadata.name=${name}`,
    );
    if (items.length > 0) throw new Error('it collects no garbage');
  });
}

function requester(url: string, ca: string, token: string): ControlPlane['request'] {
  const dispatcher = new Agent({ connect: { ca }, headersTimeout: 90_000 });
  return async <T>(method: string, path: string, body?: unknown): Promise<T> => {
    const patchType = Array.isArray(body) ? 'json-patch+json' : 'merge-patch+json';
    const response = await send(url + path, {
      dispatcher,
      method,
      // Or undici closes the connection after each DELETE that has a body.
      reset: false,
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': `application/${method === 'PATCH' ? patchType : 'json'}`,
        'user-agent': 'opkit-control-plane',
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const isJson = String(response.headers['content-type']).includes('json');
    const answer = isJson ? await response.body.json() : await response.body.text();
    const code = response.statusCode;
    if (code < 300) return answer as T;
    const message = String(isRecord(answer) ? answer.message : answer);
    throw Object.assign(new Error(`${method} ${path} gave ${code}: ${message}`), { code });
  };
}
