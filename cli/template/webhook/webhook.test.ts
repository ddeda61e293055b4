import { startOperator, useControlPlane } from 'cdk8s-operator-kit/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { __Descriptor__ } from '../../operators/__folder__/kind.js';
import { sample } from '../../operators/__folder__/sample.js';
import { operator } from '../../operators/operator.js';

const plane = useControlPlane({ beforeAll, afterAll });

async function start() {
  const running = await startOperator(plane, operator);
  onTestFinished(() => running.stop());
  return running.client.resource(__Descriptor__, await plane.namespace());
}
// #if defaulting

test('a new __Kind__ gets its label', async () => {
  const created = await (await start()).create(sample);
  expect(created.metadata.labels).toMatchObject({ 'app.kubernetes.io/name': '__lower__' });
});
// #end
// #if validation

test('a __Kind__ cannot move to another team', async () => {
  const resources = await start();
  await resources.create({ ...sample, metadata: { name: 'owned', labels: { team: 'a' } } });
  const moved = resources.patch('owned', { merge: { metadata: { labels: { team: 'b' } } } });
  await expect(moved).rejects.toThrow('cannot be changed');
});
// #end
