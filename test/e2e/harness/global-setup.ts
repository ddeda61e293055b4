import { readdirSync, readFileSync } from 'node:fs';
import type { TestProject } from 'vitest/node';
import { until } from '../../../src/control-plane/until.js';
import { inRegistry, pushStandIn } from './images.js';
import { opkit, output, root } from './programs.js';
import { nodeImage, standIns } from './stand-ins.js';
import { provisionVolumes } from './volumes.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** `manifests` is dist/ as it was applied, with `image` as the operator's. */
    e2e: { kubeconfig: string; sealed: boolean; image: string; manifests: string };
  }
}

const {
  OPKIT_E2E_KUBECONFIG: kubeconfig,
  OPKIT_E2E_IMAGE: named,
  OPKIT_E2E_KIND: kind,
  NODE_STATE: state,
} = process.env;

const kubectl = (args: string[], input?: string) =>
  output('kubectl', [`--kubeconfig=${kubeconfig}`, ...args], { input });

/** Builds the operator's image, puts it where the cluster finds it, and gives its name. */
async function deliverImage() {
  // A node never pulls a tag again.
  const image = named ?? `opkit:e2e-${Date.now()}`;
  if (state) {
    for (const standIn of standIns) await pushStandIn(standIn);
    await opkit(
      'image',
      '--builder=crane',
      `--base=${inRegistry(nodeImage)}`,
      `--tag=${inRegistry(image)}`,
      '--push',
    );
  } else if (named) {
    await opkit('image', `--tag=${image}`, '--push');
  } else {
    await opkit('image', '--builder=docker', `--tag=${image}`);
    await output('kind', ['load', 'docker-image', image, `--name=${kind}`]);
  }
  return image;
}

/** One image and one install of dist/ for the whole run. */
export default async function setup(project: TestProject) {
  if (!kubeconfig) throw new Error('Run these tests with "npm run test:e2e", which picks the cluster');
  const dist = readdirSync(`${root}dist`)
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => readFileSync(`${root}dist/${name}`, 'utf8'))
    .join('\n---\n');
  if (!state) {
    const found = await kubectl(['get', '--ignore-not-found', '-o=name', '-f', '-'], dist);
    if (found)
      throw new Error(`The tests install and remove the operator, and this cluster already has:\n${found}`);
  }
  const image = await deliverImage();
  const manifests = dist.replaceAll(/(?<=image: )opkit:\S+/g, image);
  const teardown = state
    ? await provisionVolumes(kubeconfig, state)
    : () => kubectl(['delete', '--ignore-not-found', '-f', '-'], manifests);
  try {
    await kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], manifests);
    await kubectl([
      'rollout',
      'status',
      '-n=opkit-system',
      'deployment/opkit-controller-manager',
      '--timeout=5m',
    ]);
    const sample = `${root}dist/samples/monitor-stack.k8s.yaml`;
    await until('the webhooks to answer', () => kubectl(['create', '--dry-run=server', '-f', sample]));
  } catch (error) {
    console.error(await kubectl(['describe', 'pods', '-n=opkit-system']));
    await teardown();
    throw error;
  }
  project.provide('e2e', { kubeconfig, sealed: Boolean(state), image, manifests });
  return async () => void (await teardown());
}
