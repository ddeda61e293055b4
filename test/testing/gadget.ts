import { ApiObject } from 'cdk8s';
import { defineKind, defineOperator, z } from 'cdk8s-operator-kit';
import type { Construct } from 'constructs';

export const Gadget = defineKind({
  group: 'test.opkit.dev',
  version: 'v1',
  kind: 'Gadget',
  spec: z.object({ text: z.string().default('hello'), extra: z.boolean().default(false) }),
  status: z.object({ note: z.string().optional() }),
});

export const gadget = { apiVersion: Gadget.apiVersion, kind: 'Gadget', metadata: { name: 'g' }, spec: {} };

export const operatorOf = (controller: any, more = {}) =>
  defineOperator({ name: 'gadgets', controllers: [controller], ...more });

export function add(scope: Construct, { apiVersion, kind }: any, name: string, body: any = {}) {
  new ApiObject(scope, `${kind}-${name}`, {
    apiVersion,
    kind,
    ...body,
    metadata: { name, ...body.metadata },
  });
}

export function podTemplate(spec = {}) {
  return {
    metadata: { labels: { app: 'g' } },
    spec: { containers: [{ name: 'main', image: 'g:1' }], ...spec },
  };
}

export function workloadSpec(pod = {}) {
  return { selector: { matchLabels: { app: 'g' } }, template: podTemplate(pod) };
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => [
  { apiVersion, kind, name, uid },
];

/** Keeps one ConfigMap by hand, and correctly but for `metadata`. */
export async function keepMap(
  self: any,
  maps: any,
  metadata: object = { ownerReferences: ownedBy(self) },
  data: object = { text: self.spec.text },
) {
  const found = maps.get('g');
  if (found) await maps.edit(found, (draft: any) => void (draft.data = data));
  else await maps.create({ metadata: { name: 'g', ...metadata }, data });
}
