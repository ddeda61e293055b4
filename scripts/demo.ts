// Elasticsearch sizing from end to end, on a local control plane: no cluster and no Docker.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import type { CustomResourceDefinition } from 'kubernetes-types/apiextensions/v1.js';
import { operator } from '../operators/operator.js';
import { objectPath } from '../src/client/paths.js';
import { startControlPlane } from '../src/control-plane/control-plane.js';
import { awaitServed } from '../src/control-plane/fixtures.js';
import type { ControlPlane } from '../src/control-plane/types.js';
import { until } from '../src/control-plane/until.js';
import { routeWebhooks } from '../src/control-plane/webhook-route.js';
import { planWebhooks } from '../src/controller/webhook-plan.js';
import { parseFlags } from '../src/runtime/manager/flags.js';
import { createLog } from '../src/runtime/manager/log.js';
import { Manager } from '../src/runtime/manager/manager.js';
import { messageOf } from '../src/util/errors.js';
import { writeYaml } from '../src/util/yaml/write.js';
import { eckCrds } from './eck-crds.js';

const account = { namespace: 'opkit-system', name: 'opkit-controller-manager' };
const cluster = '/apis/elasticsearch.k8s.elastic.co/v1/namespaces/default/elasticsearches/search';

const step = (title: string): void => console.log(`\n== ${title}`);

async function kubectl(plane: ControlPlane, ...args: string[]): Promise<string> {
  console.log(`$ kubectl ${args.map((arg) => (/^[-\w./=]+$/.test(arg) ? arg : `'${arg}'`)).join(' ')}`);
  return (await plane.kubectl(args)).trimEnd();
}

/** Waits until the operator has given the Elasticsearch this much memory, and prints it. */
async function showCluster(plane: ControlPlane, memory: string): Promise<void> {
  const { spec } = await until(`Elasticsearch default/search to get ${memory} of memory`, async () => {
    const found = await plane.request<{ spec: object }>('GET', cluster);
    return JSON.stringify(found.spec).includes(`"memory":"${memory}"`) && found;
  });
  console.log(writeYaml({ spec }).trimEnd());
}

async function install(plane: ControlPlane): Promise<void> {
  step("Install ECK's CRDs. ECK itself does not run, so no Pod starts");
  const input = await eckCrds('3.5.0');
  console.log((await plane.kubectl(['apply', '--server-side', '-f', '-'], { input })).trimEnd());

  step('Install the operator');
  console.log(`${(await kubectl(plane, 'apply', '-f', 'dist')).split('\n').length} objects created`);
  // `kubectl wait` fails on a CRD that has no conditions yet.
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  await awaitServed(plane, (await plane.request<{ items: CustomResourceDefinition[] }>('GET', crds)).items);
}

async function resize(plane: ControlPlane): Promise<void> {
  step('Apply the sample');
  console.log(await kubectl(plane, 'apply', '-f', 'dist/samples/elasticsearch.k8s.yaml'));
  step('The Elasticsearch before');
  await showCluster(plane, '4Gi');

  step('Change its memory');
  const patch = JSON.stringify({ spec: { elastic_configuration: { memory: '8Gi' } } });
  console.log(await kubectl(plane, 'patch', 'mycustomresource1', 'search', '--type=merge', '-p', patch));
  step('The Elasticsearch after');
  await showCluster(plane, '8Gi');
}

async function demo(keep: boolean): Promise<void> {
  step('Start a local control plane');
  const plane = await startControlPlane();
  try {
    console.log(`Kubernetes ${plane.version} at ${plane.url}`);
    await install(plane);

    step(`Run the operator as ServiceAccount ${account.namespace}/${account.name}`);
    const webhooks = await routeWebhooks(plane);
    // The webhook Service has no Pod, so the API server is pointed at this process.
    for (const { kind, name } of planWebhooks(operator, operator.name).callers) {
      const path = objectPath(kind, undefined, name);
      await plane.request('PUT', path, webhooks.point(await plane.request<object>('GET', path)));
    }
    const flags = parseFlags(operator, [
      `--kubeconfig=${await plane.kubeconfigFor(account)}`,
      '--health-probe-bind-address=0',
      ...webhooks.args,
    ]);
    const manager = new Manager({ operator, flags, log: await createLog('warn') });
    const running = manager.run();
    try {
      await Promise.race([running, resize(plane)]);
      if (!keep) return;
      const interrupted = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
      step('It stays up until Ctrl-C. In another terminal:');
      console.log(`export KUBECONFIG=${plane.kubeconfig}\n${plane.binaries.kubectl} get mycustomresource1`);
      await Promise.race([running, interrupted]);
    } finally {
      manager.stop();
      await running.finally(webhooks.release);
    }
  } finally {
    await plane.stop();
  }
}

const { keep } = new Command('npm run demo --')
  .description('Resizes an Elasticsearch through the operator, on a local control plane.')
  .option('--keep', 'stay up afterwards, and print the KUBECONFIG to use', false)
  .parse()
  .opts<{ keep: boolean }>();

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
try {
  // npm takes the flag for itself in "npm run demo --keep".
  await demo(keep || process.env.npm_config_keep === 'true');
} catch (error) {
  console.error(`The demo failed: ${messageOf(error)}`);
  process.exit(1);
}
