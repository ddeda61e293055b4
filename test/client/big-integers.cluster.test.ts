import { editable, externalKind } from 'cdk8s-operator-kit/client';
import { expect, test } from 'vitest';
import { widgets } from '../apply/support.js';
import { usePlane } from '../support/plane.js';
import { open } from './fixtures.js';

const plane = usePlane({ controllerManager: false });
const group = 'big.example.com';
const Widget = externalKind<any>({ group, version: 'v1', kind: 'Widget', plural: 'widgets' });
const id = 1234567890123456789n;
plane.beforeAll(() => plane.installCrds(widgets(group).crd));

/** Written and read by kubectl, so that the client is not its own witness. */
async function site() {
  const namespace = await plane.namespace();
  const create = (name: string) =>
    plane.kubectl(['create', '--validate=false', '-n', namespace, '-f', '-'], {
      input: `{apiVersion: ${group}/v1, kind: Widget, metadata: {name: ${name}}, spec: {id: ${id}}}`,
    });
  const stored = (name: string) =>
    plane.kubectl(['get', '--raw', `/apis/${group}/v1/namespaces/${namespace}/widgets/${name}`]);
  return { namespace, create, stored };
}

test('a get, a list and a watch give the exact integer, and an update keeps it', async () => {
  const { namespace, create, stored } = await site();
  const client = open({ kubeconfig: plane.kubeconfig });
  const resource = client.resource(Widget, namespace);
  await create('listed');
  const informer = client.informer(Widget, { namespace });
  await informer.synced();
  await create('watched');
  await expect.poll(() => informer.lister.list().map(({ spec }: any) => spec.id)).toEqual([id, id]);

  for (const read of [await resource.get('listed'), informer.lister.get('watched', namespace)]) {
    const copy: any = editable(read);
    copy.spec.more = true;
    await resource.update(copy);
    expect(await stored(copy.metadata.name)).toContain(`"spec":{"id":${id},"more":true}`);
  }
});
