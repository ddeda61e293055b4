import { existsSync } from 'node:fs';
import { checkController, useControlPlane } from 'cdk8s-operator-kit/testing';
import { afterAll, beforeAll, test } from 'vitest';
import { __Descriptor__ } from '../../operators/__folder__/kind.js';
import { sample } from '../../operators/__folder__/sample.js';
import { operator } from '../../operators/operator.js';

const plane = useControlPlane({ beforeAll, afterAll });
const resource = { apiVersion: __Descriptor__.apiVersion, kind: __Descriptor__.kind, ...sample };
// What must exist first: the CRDs that "opkit import" keeps, and any Secret that the sample names.
const given = ['imports/crds'].filter((folder) => existsSync(folder));

// On a real API server, with the operator's own RBAC: it becomes ready, a second pass writes nothing, a crash
// after any write is recovered from, drift is put back, and deletion leaves nothing behind. Then every field of the
// spec is set, changed and removed, and each update must end as a new resource does.
test('the __Kind__ controller converges', () =>
  checkController(plane, {
    operator,
    resource,
    given,
    explore: {
      steps: 6,
      // #if cluster
      // A field that names other things needs values that exist.
      values: { 'spec.namespace': ['default', 'kube-public'] },
      // #end
    },
  }));
