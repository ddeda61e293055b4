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

/** As version 0.1.0 wrote it: no summary, and `patch` on a controller's own kind only for `finalize`. */
function released(controllers: any[], watchNamespaces?: string[]) {
  const objects = dist(controllers, watchNamespaces);
  const plain = controllers.filter(({ definition }) => !definition.finalize).map(({ kind }) => kind.plural);
  for (const role of objects.filter(({ metadata }) => metadata.name === 'gadgets-manager-role')) {
    delete role.metadata.annotations;
    for (const rule of role.rules)
      if (plain.includes(rule.resources[0]))
        rule.verbs = rule.verbs.filter((verb: string) => verb !== 'patch');
  }
  return objects;
}

const findings = (before: any[], after: any[]) =>
  compareManifests(before, after)
    .filter(({ level }) => level !== 'right')
    .map(({ level, subject, message }) => `${level} ${subject}: ${message}`);

describe.each([
  ['a summary', dist, undefined],
  ['a summary in each namespace', dist, ['a', 'b']],
  ['rights alone', released, undefined],
  ['rights alone, in each namespace', released, ['a', 'b']],
])('against %s', (_, earlier, namespaces) => {
  const change = (before: any[], after: any[]) =>
    findings(earlier(before, namespaces), dist(after, namespaces));

  test('the same controllers, or ones that do more, get no warning', () => {
    expect(change([controller(), other], [other, controller()])).toEqual([]);
    expect(change([controller({ owns: [], finalize: undefined })], [controller(), other])).toEqual([]);
  });

  test('a kind that is dropped from owns', () => {
    expect(change([controller()], [controller({ owns: [Secret] })])).toEqual([
      expect.stringMatching(/^warning .* own(s|ed) deployments\.apps.*keep the kind in "owns"/),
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

test('a summary shows what rights cannot: a dropped kind that another controller still owns', () => {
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
