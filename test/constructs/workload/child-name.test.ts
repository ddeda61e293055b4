import { childName } from 'cdk8s-operator-kit/constructs';
import fc from 'fast-check';
import { expect, test } from 'vitest';

// Clusters hold these.
test.for([
  ['shop', 'shop'],
  ['a'.repeat(52), 'a'.repeat(52)],
  ['a'.repeat(53), `${'a'.repeat(41)}-abe346a725`],
  ['www.example.com', 'www-example-com-80fc0fb926'],
  ['2048', 'x2048-bfa0ec8bdf'],
])('%s gives %s', ([name, child]) => expect(childName(name!)).toBe(child));

test('every name gives a label that suits a StatefulSet and a Service, and that no other name gives', () => {
  const part = fc.stringMatching(/^[a1]([-a1]{0,40}[a1])?$/, { size: 'medium' });
  const name = fc.array(part, { minLength: 1, maxLength: 5 }).map((parts) => parts.join('.'));
  const names = new Set(
    fc.sample(name, { seed: 1, numRuns: 1000 }).flatMap((each) => [each, childName(each)]),
  );
  const children = [...names].map(childName);
  expect(children.filter((child) => !/^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$/.test(child))).toEqual([]);
  expect(new Set(children).size).toBe(names.size);
});
