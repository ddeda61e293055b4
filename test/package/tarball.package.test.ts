import { dirname, join } from 'node:path';
import { publint } from 'publint';
import { expect, inject, onTestFinished, test } from 'vitest';
import { packageRoot } from '../../cli/package.js';
import { filesOf, read, scratch, write } from '../cli/support.js';
import { withoutCrowd } from '../support/crowd.js';
import { needProgram } from '../support/needs.js';
import { markReady } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { runDeployment, startRegistry } from './registry.js';
import { sh, start } from './shell.js';

const plane = usePlane();
const tarball = inject('tarball');
const unpacked = inject('unpacked');

test('publint has nothing to say', async () => {
  const { messages } = await publint({ pkgDir: unpacked, pack: false, strict: true, level: 'warning' });
  expect(messages).toEqual([]);
});

test('it holds the library, the template and the manual, and nothing else', () => {
  const wanted =
    /^(lib\/((cli|constructs|imports|src|testing)|operators\/(elasticsearch|shared))\/.*\.(js|d\.ts)|cli\/template\/.*|docs\/.*\.(md|svg)|package.json|.*README.md|CHANGELOG.md|LICENSE|Dockerfile|.dockerignore)$/;
  expect(Object.keys(filesOf(unpacked)).filter((path) => !wanted.test(path))).toEqual([]);
});

test('it depends on just what its code names', () => {
  const { dependencies, peerDependencies, name } = JSON.parse(read(unpacked, 'package.json'));
  const code = Object.values(filesOf(join(unpacked, 'lib'))).join('\n');
  // What `fromCli` resolves is cdk8s-cli's own copy, on purpose.
  const uses =
    /(?:^(?:import|export) [^;]*?from |^import |\bimport\(|(?<!fromCli)\.resolve\()['"]((?:@[\w-]+\/)?[\w-]+)['"/]/gm;
  const used = new Set([...code.matchAll(uses)].map(([, library]) => library));
  used.delete(name);
  // Projects have it as a dev dependency.
  used.delete('cdk8s-cli');
  // The PromQL parser's peers.
  if (used.has('@prometheus-io/lezer-promql')) used.add('@lezer/lr').add('@lezer/highlight');
  expect([...used].sort()).toEqual(Object.keys({ ...dependencies, ...peerDependencies }).sort());
});

test('a copy whose source is not known packs itself into a new project', async () => {
  const cwd = scratch();
  await sh(`node ${unpacked}/lib/cli/main.js init demo --domain example.com`, { cwd });
  const spec = JSON.parse(read(cwd, 'demo/package.json')).dependencies['cdk8s-operator-kit'];
  const list = (file: string) => sh(`tar -tf ${file} | sort`, { cwd: join(cwd, 'demo') });
  expect(await list(spec.replace(/^file:(?=vendor)/, ''))).toBe(await list(tarball));
});

test('the apply command, which the build joins into one file, works from the package', async () => {
  const cwd = scratch();
  write(cwd, { 'map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: packed }\n' });
  const command = `node ${unpacked}/lib/cli/main.js apply -f map.yaml`;
  const printed = await sh(`${command} && ${command}`, { cwd, env: { KUBECONFIG: plane.kubeconfig } });
  expect(printed).toBe('configmap/packed created\nconfigmap/packed unchanged\n');
});

/** Does what the nodes of a cluster would: runs the operator's Deployment, and has every workload become ready. */
function actAsNodes() {
  let active = true;
  const work = (async () => {
    let started = false;
    while (active) {
      const [deployment] = withoutCrowd<any>(
        (await plane.request<any>('GET', '/apis/apps/v1/deployments')).items,
      );
      const services = deployment && (await plane.kubectl(['get', 'services', '--all-namespaces']));
      if (!started && services?.includes('webhook'))
        started = Boolean(await runDeployment(plane, deployment));
      if (started) await markReady(plane);
      await new Promise((resolve) => setTimeout(resolve, 500));
    }
  })();
  return () => {
    active = false;
    return work;
  };
}

test('the tutorial works as it is written', async (context) => {
  needProgram(context, 'crane');
  const { host, base, noEngine } = await startRegistry();
  const home = scratch();
  const project = join(home, 'redis-operator');
  const env = { KIT: tarball, REGISTRY: host, KUBECONFIG: plane.kubeconfig };
  const options = { cwd: home, env, path: [noEngine, dirname(plane.binaries.kubectl)] };

  let printed = '';
  for (const [, info, code] of read(packageRoot, 'docs/tutorial.md').matchAll(/^```(.*)\n([^]*?)^```$/gm)) {
    if (info!.startsWith('ts file=')) {
      write(project, { [info!.slice('ts file='.length)]: code! });
    } else if (info === 'sh until-interrupted') {
      const job = start(['bash', '-c', code!], options);
      const kubeconfig = () => /KUBECONFIG=(\S+)/.exec(job.output())?.[1];
      await expect.poll(job.output, { timeout: 300_000 }).toMatch(/KUBECONFIG=/);
      const get = 'kubectl get redis';
      await expect
        .poll(() => sh(get, { ...options, env: { KUBECONFIG: kubeconfig() } }), {
          timeout: 300_000,
          interval: 1000,
        })
        .toMatch(/^cache +6380 +True /m);
      await job.interrupt();
    } else if (info !== 'text') {
      expect(info).toBe('sh');
      if (code!.includes('opkit image')) {
        // The one departure: the real base is not on loopback.
        write(project, { Dockerfile: read(project, 'Dockerfile').replace(/(?<=BASE=).*/, base) });
        onTestFinished(actAsNodes());
      }
      printed += await sh(code!, options);
      options.cwd = project;
    }
  }
  expect(JSON.parse(read(project, 'package.json')).dependencies['cdk8s-operator-kit']).toBe(
    `file:${tarball}`,
  );
  expect(printed).toContain('kind: StatefulSet');
  expect(read(project, 'docs/reference/redis.md')).toContain(
    '| `spec.port` | integer | `6379` | 6370 to 6380 |',
  );
  expect(printed).toMatch(/Tests +3 passed \(3\)/);
  expect(printed).toMatch(/^cache +6380 +True +cache.default.svc:6380 /m);
  expect(await plane.kubectl(['get', 'crds', '-o', 'name'])).toBe('');
});
