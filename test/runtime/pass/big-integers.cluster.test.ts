import { defineController, defineKind, defineOperator, externalKind, schema, z } from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { expect, onTestFinished, test } from 'vitest';
import { widgets } from '../../apply/support.js';
import { installOperator, startOperator, writesOf } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { group, workspace } from '../fixtures.js';

const plane = usePlane({ audit: true, controllerManager: false });
const Widget = externalKind<any>({
  group: 'big.example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
});
const Release = defineKind({
  group,
  version: 'v1',
  kind: 'Release',
  spec: z.object({ values: schema.freeForm() }),
});
const controller = defineController(Release, {
  owns: [Widget],
  render(scope, { metadata: { name }, spec }) {
    new Manifest(scope, 'widget', Widget, { metadata: { name }, spec: spec.values });
  },
});
const operator = defineOperator({ name: 'releases', controllers: [controller] });

test('an integer beyond 2^53 reaches the child exactly, and a change of its last digit too', async () => {
  await plane.installCrds(widgets(Widget.group).crd);
  const account = await installOperator(plane, operator);
  const { namespace, path, create, settles } = await workspace(plane);
  // Through kubectl, which does not round.
  const set = (id: string) =>
    plane.kubectl([
      'patch',
      'release/a',
      '-n',
      namespace,
      '--type=merge',
      `-p={"spec":{"values":{"id":${id}}}}`,
    ]);
  const stored = () => plane.kubectl(['get', '--raw', path(Widget, 'a')]);
  const start = async () => {
    const running = await startOperator(plane, operator, account);
    onTestFinished(() => running.stop());
    return running;
  };
  await create(Release, 'a', { spec: { values: {} } });
  const first = await start();
  for (const id of ['1234567890123456789', '1234567890123456788']) {
    await set(id);
    await settles(Release, 'a');
    expect(await stored()).toContain(`"spec":{"id":${id}}`);
  }

  await first.settled();
  await first.stop();
  const { length } = await writesOf(plane, account);
  await (await start()).settled();
  expect(await writesOf(plane, account)).toHaveLength(length);
});
