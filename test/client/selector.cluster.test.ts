import { ConfigMap, isApiError, type Selector } from 'cdk8s-operator-kit/client';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileSelector } from '../../src/kube/selector.js';
import { usePlane } from '../support/plane.js';
import { names, open } from './fixtures.js';

const plane = usePlane({ controllerManager: false, crowd: false });

const keys = ['a', 'b', 'in', 'notin', 'constructor', 'opkit.dev/a', 'A_b.c'];
const values = ['', 'x', 'y', 'in', '1', '007', '20', '9007199254740993', '9223372036854775808'];
const mostly = (good: string[], bad: string[]) =>
  fc.oneof(
    { arbitrary: fc.constantFrom(...good), weight: 20 },
    { arbitrary: fc.constantFrom(...bad), weight: 1 },
  );
const key = mostly(keys, ['', '-a', 'a..b/c', 'a/b/c', 'A/b', 'k'.repeat(64)]);
const value = mostly([...values, '9007199254740992'], ['-1', 'x y', 'x=y', 'x,b', '(', 'é', 'v'.repeat(64)]);
const gap = mostly(['', '', ' ', '\t', ' \n '], ['\u00a0']);
const spaced = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc
    .tuple(...parts.flatMap((part) => [gap, typeof part === 'string' ? fc.constant(part) : part]))
    .map((all) => all.join(''));
const joined = (part: fc.Arbitrary<string>) => fc.array(part, { maxLength: 3 }).map((all) => all.join(','));

const term = fc.oneof(
  spaced(mostly(['', '!'], ['!!']), key),
  spaced(key, mostly(['=', '==', '!=', '<', '>'], ['>=', '===']), value),
  spaced(key, mostly([' in', ' notin'], ['in', ' IN']), '(', joined(spaced(value)), ')'),
);
const structured = fc.record({
  matchLabels: fc.dictionary(key, value, { maxKeys: 1 }),
  matchExpressions: fc.array(
    fc.oneof(
      fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
      fc.record({
        key,
        operator: fc.constantFrom('In', 'NotIn'),
        values: fc.array(value, { minLength: 1, maxLength: 3 }),
      }),
    ),
    { maxLength: 2 },
  ),
});

async function setup() {
  const configMaps = open({ kubeconfig: plane.kubeconfig }).resource(ConfigMap, await plane.namespace());
  const labelSets = fc.sample(fc.dictionary(fc.constantFrom(...keys), fc.constantFrom(...values)), {
    seed: 1,
    numRuns: 30,
  });
  const objects = await Promise.all(
    labelSets.map((labels, index) => configMaps.create({ metadata: { name: `map-${index}`, labels } })),
  );
  const ours = (selector: Selector) => {
    try {
      const matches = compileSelector(selector);
      return names(objects.filter(({ metadata }) => matches(metadata.labels)));
    } catch {
      return 'refused';
    }
  };
  const theirs = (labelSelector: Selector) =>
    configMaps
      .list({ labelSelector })
      .then(names, (error) => (isApiError(error, 'BadRequest') ? 'refused' : error));
  return { objects, ours, theirs };
}

test('a selector in kubectl’s syntax picks, or is refused, as on the API server', async () => {
  const { objects, ours, theirs } = await setup();
  const outcomes = { refused: 0, some: 0 };
  const property = fc.asyncProperty(joined(term), async (selector) => {
    // The server's parser trips over "(a,,)" but not "(a,,,)". A lister reads both.
    fc.pre(!/,\s*,\s*\)/.test(selector));
    const verdict = await theirs(selector);
    expect(ours(selector)).toEqual(verdict);
    if (verdict === 'refused') outcomes.refused++;
    else if (verdict.length % objects.length > 0) outcomes.some++;
  });
  await fc.assert(property, { seed: 1, numRuns: 600 });
  expect(Math.min(outcomes.refused, outcomes.some)).toBeGreaterThan(60);
});

test('a LabelSelector means on the server what its fields say, and no value can add a term', async () => {
  const { objects, ours, theirs } = await setup();
  const property = fc.asyncProperty(structured, async (selector) => {
    const terms: { key: string; operator: string; values?: string[] }[] = [
      ...Object.entries(selector.matchLabels).map(([key, value]) => ({
        key,
        operator: 'In',
        values: [value],
      })),
      ...selector.matchExpressions,
    ];
    const known = [...values, '9007199254740992'];
    if (
      !terms.every(
        (each) => keys.includes(each.key) && (each.values ?? []).every((text) => known.includes(text)),
      )
    )
      return void expect(ours(selector)).toBe('refused');
    const wanted = objects.filter(({ metadata: { labels = {} } }) =>
      terms.every(({ key, operator, values }) => {
        const present = Object.hasOwn(labels, key) && (values?.includes(labels[key]!) ?? true);
        return present === ['In', 'Exists'].includes(operator);
      }),
    );
    expect([ours(selector), await theirs(selector)]).toEqual([names(wanted), names(wanted)]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
