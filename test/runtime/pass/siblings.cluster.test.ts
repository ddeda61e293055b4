import {
  access,
  ConfigMap,
  defineController,
  defineKind,
  defineOperator,
  waiting,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';
import { expect, test } from 'vitest';
import { installOperator, startOperator } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { group, workspace } from '../fixtures.js';

const plane = usePlane();
const Outer = defineKind({
  group,
  version: 'v1',
  kind: 'Outer',
  spec: z.object({ more: z.string().optional() }),
});
const Stamp = defineKind({ group, version: 'v1', kind: 'Stamp', spec: z.object({}) });
let stamped = false;
const operator = defineOperator({
  name: 'siblings',
  controllers: [
    defineController(Outer, {
      owns: [ConfigMap],
      render(scope, { metadata: { name }, spec }) {
        new Manifest(scope, 'map', ConfigMap, { metadata: { name }, data: { a: '1', more: spec.more! } });
      },
    }),
    defineController(Stamp, {
      uses: { maps: access(ConfigMap, 'read', 'patch') },
      async reconcile({ metadata: { name } }, { maps }) {
        const map = maps.get(name);
        if (!map) return waiting('MapMissing');
        if (!stamped) await maps.edit(map, (draft) => (draft.data!.token = 'once'));
        stamped = true;
      },
    }),
  ],
});

test("a child keeps what the operator's own edit added, when its rendering gains a field", async () => {
  await startOperator(plane, operator, await installOperator(plane, operator));
  const { create, settles, patch, get } = await workspace(plane);
  await create(Outer, 'x', { spec: {} });
  await settles(Outer, 'x');
  await create(Stamp, 'x', { spec: {} });
  await settles(Stamp, 'x');
  await patch(Outer, 'x', { spec: { more: '2' } });
  await settles(Outer, 'x');
  expect((await get(ConfigMap, 'x')).data).toEqual({ a: '1', more: '2', token: 'once' });
});
