import { Helm, Include } from 'cdk8s';
import { ConfigMap, defineController, defineKind, defineOperator, z } from 'cdk8s-operator-kit';

export const Site = defineKind({
  group: 'charted.example.com',
  version: 'v1',
  kind: 'Site',
  spec: z.object({ greeting: z.string() }),
});

const controller = defineController(Site, {
  owns: [ConfigMap],
  render(scope, { metadata: { name, namespace }, spec }) {
    new Include(scope, 'fixed', { url: 'operators/assets/fixed.yaml' });
    new Helm(scope, 'site', { chart: 'operators/assets/site', releaseName: name, namespace, values: spec });
  },
});

export const operator = defineOperator({ name: 'charted', controllers: [controller] });
