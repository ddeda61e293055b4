import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  Deployment,
  ready,
  Service,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { childrenOf, endpointOf } from '../../workload.js';

export const App = defineKind({
  group: 'bench.example.com',
  version: 'v1',
  kind: 'App',
  spec: z.object({
    image: z.string().min(1).max(255),
    replicas: z.int32().min(0).default(1),
    message: z.string().max(1024),
  }),
  status: z.object({ endpoint: z.string().optional() }),
});

const upgraded = process.env.BENCH_UPGRADED === 'true';

const controller = defineController(App, {
  owns: [ConfigMap, Service, Deployment],
  render(scope, app) {
    const { configMap, service, deployment } = childrenOf(app, upgraded);
    new Manifest(scope, 'config', ConfigMap, configMap);
    new Manifest(scope, 'service', Service, service);
    new Manifest(scope, 'deployment', Deployment, deployment);
    return { endpoint: endpointOf(app) };
  },
});

/** The labels of the ConfigMap that every App reads in the measure `readers`. */
export const shared = { 'bench.example.com/shared': 'true' };

const reader = defineController(App, {
  uses: { configMaps: access(ConfigMap, 'read') },
  reconcile: (_app, { configMaps }) =>
    ready({ endpoint: configMaps.list({ labelSelector: { matchLabels: shared } })[0]?.data?.endpoint }),
});

export const operator = defineOperator({
  name: 'bench',
  controllers: [process.env.BENCH_READERS === 'true' ? reader : controller],
});
