// Where the operator under development runs: on a control plane of its own, or against someone's cluster.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type Client } from '../../src/client/client.js';
import { resyncGarbageCollector } from '../../src/control-plane/garbage-collector.js';
import { startControlPlane } from '../../src/control-plane/control-plane.js';
import { ensureNamespace } from '../../src/control-plane/fixtures.js';
import { routeWebhooks } from '../../src/control-plane/webhook-route.js';
import { Deployment } from '../../src/kube/built-in.js';
import { isCrd } from '../../src/kube/groups.js';
import { readManifests } from '../../src/manifests/read.js';
import { stringify } from '../../src/util/exact-json.js';
import { markReady } from '../../testing/ready.js';
import type { ClusterOptions } from '../cluster-options.js';
import { refuseIfDeployed } from '../deploy/running.js';
import { guardsIn } from '../guards.js';
import * as installation from '../installation.js';
import { applicable, createNamespaces } from '../ownership.js';
import type { Build } from './build.js';

export interface Site {
  /** With the developer's rights. */
  readonly client: Client;
  /** More flags for the operator. */
  readonly args: readonly string[];
  /** Whether nobody else has a claim on what is in it. */
  readonly disposable: boolean;
  /** What to apply for `build`. Throws if it must not run here. */
  prepare(build: Build): Promise<installation.ProjectObject[]>;
  /** Called after each apply. */
  applied?(): Promise<void>;
  /** Gives workloads the status that a kubelet's work would lead to. */
  markReady?(): Promise<void>;
  close(): Promise<void>;
}

export async function localSite(root: string, say: (message: string) => void): Promise<Site> {
  const plane = await startControlPlane();
  try {
    const route = await routeWebhooks(plane);
    const client = connect({ kubeconfig: plane.kubeconfig });
    say(`Kubernetes ${plane.version} runs on this machine, with no Pods. In another terminal:`);
    console.log(`export KUBECONFIG=${plane.kubeconfig}`);
    say(`Its kubectl is ${plane.binaries.kubectl}`);
    const imported = join(root, 'imports/crds');
    return {
      client,
      args: route.args,
      disposable: true,
      async prepare({ objects, webhookConfigurations }) {
        // A chart's Roles may be in namespaces that it does not create.
        for (const name of new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? [])))
          await ensureNamespace(plane, name);
        const foreign = existsSync(imported) ? await readManifests(imported) : [];
        const own = new Set(objects.filter(isCrd).map(({ metadata }) => metadata.name));
        return [
          ...foreign.map(({ object }) => object).filter(({ metadata }) => !own.has(metadata.name)),
          ...[...objects, ...webhookConfigurations].map(route.point),
        ];
      },
      applied: () => resyncGarbageCollector(plane),
      markReady: () => markReady(plane),
      async close() {
        route.release();
        await client.close();
        await plane.stop();
      },
    };
  } catch (error) {
    await plane.stop();
    throw error;
  }
}

export function namedSite({ kubeconfig, context }: ClusterOptions, say: (message: string) => void): Site {
  const client = connect({ kubeconfig, context });
  const cluster = installation.clusterName(client);
  say(`Using ${cluster}. The CRDs and the RBAC stay there afterwards; "opkit undeploy" removes them`);
  return {
    client,
    // Keeps a second developer, or a Deployment that is scaled up again, from writing at the same time.
    args: ['--leader-elect'],
    disposable: false,
    async prepare({ account: { namespace }, deployment, objects, webhookConfigurations }) {
      const deployed = await client.resource(Deployment, namespace).find(deployment);
      if (deployed && deployed.spec?.replicas !== 0) {
        throw new Error(
          `The operator is deployed in ${cluster}, and would have its CRDs and rights changed under it. ` +
            `First run: kubectl --context ${client.context} -n ${namespace} scale deployment/${deployment} --replicas=0`,
        );
      }
      // It may be in another namespace, as under OLM.
      await refuseIfDeployed(client, deployment.replace(/-controller-manager$/, ''), []);
      const own = await applicable(client, objects, {});
      await createNamespaces(client, objects);
      if (webhookConfigurations.length > 0 || stringify(objects).includes('"conversionReviewVersions"'))
        say('That cluster cannot call this machine, so no webhook runs, for admission or for conversion');
      return [...own, ...(await guardsIn(client, webhookConfigurations))];
    },
    close: () => client.close(),
  };
}
