import { rmSync } from 'node:fs';
import { App } from 'cdk8s';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { expect, onTestFinished, test } from 'vitest';
import { ConfigMap } from '../../src/kube/built-in.js';
import { needProgram } from '../support/needs.js';
import { operator, Site } from './charted/operators/operator.js';
import { nodeImage, until, useCluster } from './harness/cluster.js';
import { inRegistry } from './harness/images.js';
import { output, root } from './harness/programs.js';

const cluster = useCluster('charted', { podSecurity: 'restricted' });

// It pushes an image of its own, which only the sealed node's registry takes.
test.runIf(cluster.sealed)(
  "cdk8s's Include and Helm render children from the image, and leave no files",
  async (context) => {
    const image = `charted:${Date.now()}`;
    const cwd = `${root}test/e2e/charted`;
    onTestFinished(() => rmSync(`${cwd}/build`, { recursive: true, force: true }));
    const flags = [
      `--base=${inRegistry(nodeImage)}`,
      `--tag=${inRegistry(image)}`,
      `--helm=${needProgram(context, 'helm')}`,
    ];
    await output('env', [
      `--chdir=${cwd}`,
      process.execPath,
      '--import=tsx',
      `${root}cli/main.ts`,
      'image',
      '--builder=crane',
      '--push',
      ...flags,
    ]);

    const { namespace } = cluster;
    const props = { operator, image, namespace, watchNamespaces: [namespace] };
    const objects = new OperatorChart(new App(), 'operator', props)
      .toJson()
      .filter(({ kind }) => kind !== 'Namespace');
    await cluster.apply(objects);
    onTestFinished(async () => void (await cluster.kubectl(['delete', '--wait=false', '-f', '-'], objects)));

    const sites = cluster.resource(Site);
    const dataOf = async (name: string) => (await cluster.resource(ConfigMap).get(name)).data;
    await until('the CRD', () => sites.create({ metadata: { name: 'shop' }, spec: { greeting: 'hello' } }));
    await cluster.settles(Site, 'shop');
    expect([await dataOf('fixed'), await dataOf('shop-site')]).toEqual([
      { from: 'a file' },
      { greeting: 'hello' },
    ]);

    await sites.patch('shop', { merge: { spec: { greeting: '' } } });
    await until("Helm's error", async () =>
      JSON.stringify((await sites.get('shop')).status).includes('a greeting is needed'),
    );
    await sites.patch('shop', { merge: { spec: { greeting: 'welcome' } } });
    await cluster.settles(Site, 'shop');
    expect(await dataOf('shop-site')).toEqual({ greeting: 'welcome' });
    const leftovers = () =>
      cluster.exec('deployment/charted-controller-manager', 'find', '/dev/shm', '/tmp', '-mindepth', '1');
    await expect.poll(leftovers).toBe('');
  },
);
