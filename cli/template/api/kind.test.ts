import { startOperator, useControlPlane } from 'cdk8s-operator-kit/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { __Descriptor__ } from '../../operators/__folder__/kind.js';
import { sample } from '../../operators/__folder__/sample.js';
import { operator } from '../../operators/operator.js';

const plane = useControlPlane({ beforeAll, afterAll });

test('a real API server takes the __Kind__ CRD and its sample', async () => {
  const running = await startOperator(plane, operator);
  onTestFinished(() => running.stop());

  const created = await running.client.resource(__Descriptor__, await plane.namespace()).create(sample);
  expect(created).toMatchObject(sample);
});
