import { Testing } from 'cdk8s';
import { ConfigMap, defineController, defineOperator, Deployment, Secret } from 'cdk8s-operator-kit';
import { OperatorChart } from 'cdk8s-operator-kit/constructs';
import { describe, expect, test } from 'vitest';
import { compareManifests } from '../../src/check/compare.js';
import { Gadget } from '../testing/gadget.js';

const nothing = () => undefined;
const controller = (props: object = {}, kind: any = Gadget) =>
  defineController(kind, { owns: [Deployment, Secret], render: nothing, finalize: nothing, ...props });
const other = controller({ owns: [Secret], finalize: undefined }, ConfigMap);

function dist(controllers: any[], watchNamespaces?: string[]) {
  const operator = defineOperator({ name: 'gadgets', controllers, kinds: [Gadget] });
  return Testing.synth(
    new OperatorChart(Testing.app(), 'operator', { operator, image: 'a:1', watchNamespaces }),
  );
}

const findings = (before: any[], after: any[]) =>
  compareManifests(before, after)
    .filter(({ level }) => level !== 'right')
    .map(({ level, subject, message }) => `${level} ${subject}: ${message}`);

describe.each([
  ['a summary', undefined],
  ['a summary in each namespace', ['a', 'b']],
])('against %s', (_, namespaces) => {
  const change = (before: any[], after: any[]) => findings(dist(before, namespaces), dist(after, namespaces));

  test('the same controllers, or ones that do more, get no warning', () => {
    expect(change([controller(), other], [other, controller()])).toEqual([]);
    expect(change([controller({ owns: [], finalize: undefined })], [controller(), other])).toEqual([]);
  });

  test('a kind that is dropped from owns', () => {
    expect(change([controller()], [controller({ owns: [Secret] })])).toEqual([
      expect.stringMatching(/^warning .* owns deployments\.apps.*keep the kind in "owns"/),
    ]);
  });

  test('a finalize that is dropped', () => {
    expect(change([controller()], [controller({ finalize: undefined })])).toEqual([
      expect.stringMatching(/^warning gadgets\.test\.opkit\.dev: .*"finalize".*lifted with no clean-up/),
    ]);
  });

  test('a controller that goes, and leaves its finalizer', () => {
    expect(change([controller({ owns: [] }), other], [other])).toEqual([
      expect.stringContaining('status changed its default'),
      expect.stringMatching(/^warning gadgets\.test\.opkit\.dev: .*nothing will lift its finalizer/),
    ]);
  });
});

test('a dropped kind is told also when another controller still owns it', () => {
  expect(findings(dist([controller(), other]), dist([controller({ owns: [Deployment] }), other]))).toEqual([
    expect.stringMatching(/^warning gadgets\.test\.opkit\.dev: its controller no longer owns secrets;/),
  ]);
});

test.each(['{', '[]', '{"a":{"owns":"b"}}'])('a summary of %s is refused by name', (text) => {
  const objects = dist([controller()]);
  const role = objects.find(({ metadata }) => metadata.name === 'gadgets-manager-role');
  role.metadata.annotations['opkit.dev/controllers'] = text;
  expect(() => findings(objects, dist([controller()]))).toThrow(
    'ClusterRole gadgets-manager-role: its annotation opkit.dev/controllers is not as',
  );
});
