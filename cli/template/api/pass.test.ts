import { runPass } from 'cdk8s-operator-kit/testing';
import { expect, test } from 'vitest';
import { __prefix__Controller } from '../../operators/__folder__/controller.js';
import { sample } from '../../operators/__folder__/sample.js';

// These need no cluster. After a change that you meant, "npm test -- --update" writes the snapshot anew.
test('the sample gets a Deployment and a Service', async () => {
  const result = await runPass(__prefix__Controller, { resource: sample });

  expect(result.children).toMatchObject([{ kind: 'Deployment', spec: { replicas: 1 } }, { kind: 'Service' }]);
  expect(result.status?.endpoint).toBe('__sample__.default.svc:8080');
  expect(result).toMatchSnapshot();
});

test('it is ready once its Deployment has rolled out', async () => {
  const first = await runPass(__prefix__Controller, { resource: sample });
  expect(first.state).toBe('waiting');

  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
  const metadata = { name: '__sample__', namespace: 'default' };
  const children = [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata, status }];
  const second = await runPass(__prefix__Controller, { resource: sample, children, after: first });
  expect(second.state).toBe('ready');
  expect(second.writes).toEqual(['update status of __Kind__ __key__']);
});
