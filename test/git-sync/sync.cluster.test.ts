// The bundle, started as GitSync's Pod would start it, between a real Git server and the API server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { sign } from '@octokit/webhooks-methods';
import { Chart, Testing } from 'cdk8s';
import { apply } from 'cdk8s-operator-kit/apply';
import { ConfigMap, Deployment } from 'cdk8s-operator-kit/client';
import { GitSync, type GitSyncProps } from 'cdk8s-operator-kit/constructs';
import pino from 'pino';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { bundle } from '../../cli/bundle.js';
import { Remote } from '../../src/git-sync/remote.js';
import { Syncer } from '../../src/git-sync/syncer.js';
import { needs } from '../support/needs.js';
import { usePlane } from '../support/plane.js';
import { serveRepository } from './git-server.js';
import { configMap, deployment, folderOf, lookUp, opkit, root, secret, useClient } from '../apply/support.js';

needs('git');
const plane = usePlane({ controllerManager: false });
const client = useClient(plane);
const app = mkdtempSync(join(tmpdir(), 'opkit-app-'));
plane.beforeAll(() => bundle(root, app));
afterAll(() => rmSync(app, { recursive: true, force: true }));

const secrets = { token: 'hunter2-token', hook: 'hunter2-hook' };
const hooked = { webhookSecret: { name: 'git', key: 'hook' }, interval: '24h' };

async function startPod(props: Pick<GitSyncProps, 'repository'> & Partial<GitSyncProps>) {
  const [home, shop] = [await plane.namespace('ops'), await plane.namespace('shop')];
  await plane.request('PATCH', `/api/v1/namespaces/${home}`, {
    metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  });
  const chart = new Chart(Testing.app(), 'chart', { namespace: home });
  const account = new GitSync(chart, 'sync', {
    image: 'opkit:1',
    kinds: [ConfigMap, Deployment],
    namespaces: [shop],
    ...props,
  });
  await apply(client(), chart);
  const { spec } = (await lookUp(plane, `/apis/apps/v1/namespaces/${home}/deployments/git-sync`)).spec
    .template;
  await plane.request('POST', `/api/v1/namespaces/${home}/pods`, { metadata: { name: 'admitted' }, spec });

  // The kubelet's part: Secrets become files, and the ServiceAccount a token.
  const [{ command, args, volumeMounts, readinessProbe }] = spec.containers;
  const disk = folderOf({});
  for (const { name, mountPath } of volumeMounts) {
    for (const { key, path } of spec.volumes.find((each: any) => each.name === name).secret?.items ?? []) {
      folderOf({ [join(mountPath, path)]: `${secrets[key as 'hook']}\n` }, disk);
    }
  }
  const child = spawn(
    process.execPath,
    [
      join(app, basename(command[1])),
      ...args.map((arg: string) => arg.replace('=/etc/', `=${disk}/etc/`)),
      '--webhook-bind-address=127.0.0.1:0',
      '--status-bind-address=127.0.0.1:0',
    ],
    // With no PATH there is no git and no kubectl.
    { env: { ...(await plane.inClusterEnv(account)), PATH: '' }, stdio: ['ignore', 'pipe', 'inherit'] },
  );
  const exited = once(child, 'close');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  const logs: any[] = [];
  createInterface({ input: child.stdout }).on('line', (line) => logs.push(JSON.parse(line)));
  await expect.poll(() => logs.length).toBeGreaterThan(0);
  const [{ webhookPort, statusPort }] = logs;
  const ask = (path: string) => fetch(`http://127.0.0.1:${statusPort}${path}`);
  const status = async () => (await ask('/status')).json() as Promise<any>;
  return {
    shop,
    logs,
    webhookPort,
    status,
    ready: async () => (await ask(readinessProbe.httpGet.path)).ok,
    metrics: async () => (await ask('/metrics')).text(),
    applied: (commit: string) =>
      expect.poll(status).toMatchObject({ lastApplied: { commit }, lastError: null }),
    get: (name: string) => lookUp(plane, `/api/v1/namespaces/${shop}/configmaps/${name}`),
    stop: () => (child.kill('SIGTERM'), exited),
    /** Signed by GitHub's own library. Gives the status code. */
    async deliver(body = '{ "ref":  "refs/heads/main", "é": 1 }', headers = {}) {
      const response = await fetch(`http://127.0.0.1:${webhookPort}/webhook`, {
        method: 'POST',
        body,
        headers: {
          'x-github-event': 'push',
          'x-hub-signature-256': await sign(secrets.hook, body),
          ...headers,
        },
      });
      return response.status;
    },
  };
}

test('it applies a private repository at start and on a signed push, and prunes', async () => {
  const [repository, decoy] = [await serveRepository(secrets.token), await serveRepository()];
  const first = repository.commit({
    'app/a.yaml': configMap('a'),
    'app/more/b.yaml': configMap('b'),
    'app/web.json': deployment('web'),
    'c.yaml': configMap('c'),
  });
  const decoyCommit = decoy.commit({ 'app/decoy.yaml': configMap('decoy') });
  const pod = await startPod({
    repository: repository.url,
    ref: 'main',
    path: 'app',
    token: { name: 'git', key: 'token' },
    prune: true,
    ...hooked,
  });
  await pod.applied(first);
  expect((await pod.get('b')).metadata.managedFields).toMatchObject([
    { manager: 'my-github-webhook-controller', operation: 'Apply' },
  ]);
  expect(await pod.get('c')).toBeUndefined();

  const second = repository.commit({ 'app/a.yaml': configMap('a', { a: '2' }), 'app/more/b.yaml': null });
  for (const signature of ['', 'sha256=00', await sign('wrong', '{}'), await sign(secrets.hook, '{ }')]) {
    expect(await pod.deliver('{}', { 'x-hub-signature-256': signature })).toBe(401);
  }
  await expect
    .poll(() => pod.logs.find(({ msg }) => msg.startsWith('Refused a delivery: X-Hub-Signature-256')))
    .toMatchObject({ level: 'warn', from: '127.0.0.1', refused: 1 });
  expect(await pod.deliver('{}', { 'x-github-event': 'ping' })).toBe(200);
  expect((await pod.status()).lastApplied.commit).toBe(first);

  const payload = { after: decoyCommit, repository: { url: decoy.url, clone_url: decoy.url } };
  expect(await pod.deliver(JSON.stringify(payload, null, 1))).toBe(202);
  await pod.applied(second);
  expect([(await pod.get('a')).data, await pod.get('b'), decoy.downloads]).toEqual([
    { a: '2' },
    undefined,
    0,
  ]);

  const metrics = await pod.metrics();
  expect(metrics).toContain(`opkit_sync_applied_info{commit="${second}"} 1`);
  expect(metrics).toContain('opkit_sync_webhook_requests_total{code="401"} 4');
  expect((await fetch(`http://127.0.0.1:${pod.webhookPort}/status`)).status).toBe(404);
  expect(await pod.stop()).toEqual([0, null]);
  expect(JSON.stringify(pod.logs)).not.toContain('hunter2');
});

test('deliveries are answered during a run, and a burst of them makes one more, of the newest commit', async () => {
  const repository = await serveRepository();
  const version = (n: number) => repository.commit({ 'a.yaml': configMap('a', { n: `${n}` }) });
  const first = version(0);
  let release!: () => void;
  const gate = new Promise<void>((resolve) => (release = resolve));
  const pod = await startPod({ repository: repository.url, ...hooked });
  await pod.applied(first);

  repository.beforeDownload = () => gate;
  let newest = version(1);
  expect(await pod.deliver()).toBe(202);
  await expect.poll(() => repository.downloads).toBe(2);
  for (let n = 2; n <= 8; n++) {
    newest = version(n);
    expect(await pod.deliver()).toBe(202);
  }
  release();
  await pod.applied(newest);
  expect([(await pod.get('a')).data, repository.downloads]).toEqual([{ n: '8' }, 3]);
});

test('a bad commit changes nothing and is reported, until a good one comes', async () => {
  const repository = await serveRepository();
  const good = repository.commit({ 'a.yaml': configMap('a'), 'b.yaml': configMap('b') });
  const pod = await startPod({ repository: repository.url, prune: true, ...hooked });
  await pod.applied(good);

  const invalid = deployment('web');
  invalid.spec.replicas = -1;
  const rule = `add the rule {apiGroups: [""], resources: ["secrets"], verbs: ["get"]} to a Role in the namespace ${pod.shop}`;
  const faults: [files: any, links: any, message: string][] = [
    [{ 'bad.yaml': 'a: 1\na: 2' }, {}, 'bad.yaml:2: the key "a" is given twice'],
    [{ 'bad.yaml': invalid }, {}, 'spec.replicas'],
    [{ 'bad.yaml': secret('s', { a: 'b' }) }, {}, rule],
    [{ 'bad.yaml': configMap('far', {}, { namespace: 'default' }) }, {}, 'a Role in the namespace default'],
    [{}, { 'bad.yaml': '../outside.yaml' }, 'bad.yaml: a link leaves the repository'],
    [{ 'a.yaml': null }, {}, 'holds no objects'],
  ];
  for (const [files, links, message] of faults) {
    repository.git('reset', '--quiet', '--hard', good);
    const commit = repository.commit(
      { 'a.yaml': configMap('a', { a: 'new' }), 'b.yaml': null, ...files },
      links,
    );
    await pod.deliver();
    await expect.poll(pod.status).toMatchObject({
      lastApplied: { commit: good },
      lastError: { commit, message: expect.stringContaining(message) },
    });
    expect(await pod.metrics()).toContain(`opkit_sync_failing{commit="${commit}"} 1`);
    expect([(await pod.get('a')).data, (await pod.get('b')).data]).toEqual([{ a: '1' }, { a: '1' }]);
  }
  expect(await pod.ready()).toBe(true);

  const mended = repository.commit({ 'a.yaml': configMap('a', { a: 'new' }) });
  await pod.deliver();
  await pod.applied(mended);
  expect(await pod.metrics()).toContain('opkit_sync_failing 0');
});

test('with no secret it only polls, restores what is deleted, and outlasts an outage', async () => {
  const repository = await serveRepository();
  const first = repository.commit({ 'a.yaml': configMap('a') });
  const pod = await startPod({ repository: repository.url, interval: '1s' });
  expect(pod.webhookPort).toBeUndefined();
  await pod.applied(first);
  await plane.request('DELETE', `/api/v1/namespaces/${pod.shop}/configmaps/a`);
  await expect.poll(() => pod.get('a')).toBeDefined();
  expect(repository.downloads).toBe(1);

  repository.token = 'now needed';
  await expect
    .poll(pod.status)
    .toMatchObject({ lastError: { commit: null, message: expect.stringContaining('401') } });
  const second = repository.commit({ 'b.yaml': configMap('b') });
  repository.token = undefined;
  await pod.applied(second);
});

test('outside a Pod, an address with no host is loopback', async () => {
  const { url } = await serveRepository();
  const hook = join(folderOf({ hook: secrets.hook }), 'hook');
  const args = ['--webhook-bind-address=:0', '--status-bind-address=:0', `--webhook-secret-file=${hook}`];
  const child = spawn(process.execPath, [join(app, 'sync.js'), `--repository=${url}`, ...args], {
    env: { KUBECONFIG: plane.kubeconfig },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  expect(JSON.parse(line)).toMatchObject({ webhookHost: '127.0.0.1', statusHost: '127.0.0.1' });
});

test('opkit sync --once says by its exit code whether it worked', async () => {
  const repository = await serveRepository();
  repository.commit({ 'a.yaml': configMap('a') });
  const namespace = await plane.namespace();
  const args = ['sync', '--once', '--repository', repository.url, '-n', namespace];
  expect(await opkit(plane, [...args, '--path=absent'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no such file'),
  });
  expect(await opkit(plane, args)).toMatchObject({ code: 0 });
  expect(await lookUp(plane, `/api/v1/namespaces/${namespace}/configmaps/a`)).toBeDefined();
});

test('a Job gets no time to live, as the next poll would run it again', async () => {
  const repository = await serveRepository();
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'app:1' }] } };
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate' } };
  repository.commit({
    'job.json': JSON.stringify({ ...job, spec: { ttlSecondsAfterFinished: 0, template } }),
  });
  const namespace = await plane.namespace();
  const { code, stdout } = await opkit(plane, [
    'sync',
    '--once',
    '--repository',
    repository.url,
    '-n',
    namespace,
  ]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('gets no ttlSecondsAfterFinished')]);
  const { spec } = await lookUp(plane, `/apis/batch/v1/namespaces/${namespace}/jobs/migrate`);
  expect(spec.ttlSecondsAfterFinished).toBeUndefined();
});

test('a bad commit that is pushed during a run is not held against the one before it', async () => {
  const repository = await serveRepository();
  const good = repository.commit({ 'a.json': configMap('a') });
  const remote = new Remote({ repository: repository.url });
  const options = { namespace: await plane.namespace() };
  const syncer = new Syncer(client(), remote, options, pino({ enabled: false }));
  const { signal } = new AbortController();
  vi.spyOn(remote, 'head').mockResolvedValueOnce(await remote.head(signal));
  const bad = repository.commit({}, { 'b.json': 'nowhere.json' });
  await syncer.sync(signal);
  expect.soft(syncer.status.lastError).toMatchObject({ commit: bad });

  repository.git('reset', '--hard', good);
  await syncer.sync(signal);
  expect(syncer.status).toMatchObject({ lastApplied: { commit: good }, lastError: null });
});
