import { sign } from '@octokit/webhooks-methods';
import { Chart, Testing } from 'cdk8s';
import { GitSync } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { Redis } from '../../operators/redis/kind.js';
import { ConfigMap, Secret } from '../../src/kube/built-in.js';
import { gitImage, useCluster } from './harness/cluster.js';
import { serve } from './harness/serve.js';

const cluster = useCluster('git-sync', { podSecurity: 'restricted' });
const configMaps = cluster.resource(ConfigMap);

// Git's smart HTTP protocol is a thin wrapper around upload-pack.
const gitServer = `(request, response) => {
  const listing = request.method === 'GET';
  const args = ['upload-pack', '--stateless-rpc', ...(listing ? ['--advertise-refs'] : []), '/tmp/shop'];
  const git = require('node:child_process').spawn('git', args);
  response.setHeader('content-type', 'application/x-git-upload-pack-' + (listing ? 'advertisement' : 'result'));
  if (listing) response.write('001e# service=git-upload-pack\\n0000');
  request.pipe(git.stdin);
  git.stdout.pipe(response);
}`;

function commit(...objects: object[]) {
  const script = `git init -q -b main /tmp/shop; cd /tmp/shop; printf %s "$1" >shop.yaml; git add .
    git -c user.name=test -c user.email=test@example.com commit -qm change; git rev-parse HEAD`;
  return cluster.exec(
    'git',
    'sh',
    '-ec',
    script,
    'sh',
    objects.map((each) => JSON.stringify(each)).join('\n---\n'),
  );
}

/** Sends GitHub's push event to the Service, and gives the HTTP status. */
async function deliver(secret: string) {
  const headers = { 'x-github-event': 'push', 'x-hub-signature-256': await sign(secret, '{}') };
  const init = JSON.stringify({ method: 'POST', headers, body: '{}' });
  return cluster.exec(
    'git',
    'node',
    '-e',
    `fetch('http://git-sync:8080/webhook', ${init}).then((r) => console.log(r.status))`,
  );
}

test('Git sync applies a repository, and on a signed push updates and prunes', async () => {
  const settings = (name: string, colour: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name },
    data: { colour },
  });
  const cache = {
    apiVersion: Redis.apiVersion,
    kind: 'Redis',
    metadata: { name: 'cache' },
    spec: { resources: { requests: { cpu: '10m' } } },
  };
  const url = await serve(cluster, 'git', gitServer, { image: gitImage });
  const first = await commit(settings('shop', 'green'), settings('old', 'grey'), cache);

  await cluster.resource(Secret).create({ metadata: { name: 'github' }, stringData: { secret: 'shared' } });
  const chart = new Chart(Testing.app(), 'chart', { namespace: cluster.namespace });
  new GitSync(chart, 'sync', {
    repository: `${url}/shop.git`,
    image: cluster.image,
    kinds: [ConfigMap, Redis],
    webhookSecret: { name: 'github', key: 'secret' },
    prune: true,
    // So that only a delivery can bring the second commit.
    interval: '24h',
  });
  await cluster.apply(chart.toJson());
  const applied = async () => JSON.parse(await cluster.get('git-sync:status', '/status')).lastApplied?.commit;
  await expect.poll(applied).toBe(first);
  expect((await configMaps.get('old')).data).toEqual({ colour: 'grey' });
  await cluster.settles(Redis, 'cache');

  const second = await commit(settings('shop', 'red'), cache);
  await expect.poll(() => deliver('wrong')).toBe('401');
  expect(await applied()).toBe(first);
  expect(await deliver('shared')).toBe('202');
  await expect.poll(applied).toBe(second);
  expect((await configMaps.get('shop')).data).toEqual({ colour: 'red' });
  expect(await configMaps.find('old')).toBeUndefined();
});
