import fc from 'fast-check';
import { expect, test } from 'vitest';
import { denialIn, shorten } from '../../../operators/elasticsearch/denial.js';
import { compareVersions } from '../../../operators/elasticsearch/version.js';
import { cause, denial, field, values } from './denials.js';

test.each(Object.entries(values))('puts the cause first in a denial of ECK %s', (_, value) => {
  const text = `admission webhook "eck" denied the request: ${denial(`${field}: Invalid value: ${value}: ${cause}`)}`;
  expect(denialIn(text)).toBe(`${cause} (${field})`);
});

test('gives each cause once, with its fields', () => {
  const text = denial(
    'spec.version: Invalid value: "8.1.0": Downgrades are not supported',
    'spec.nodeSets: Required value: needs a master, at least one',
    'spec.nodeSets[0].config: Forbidden: reserved',
    'spec.nodeSets[1].name: Duplicate value: "a"',
    'spec.nodeSets[1].config: Forbidden: reserved',
  );
  expect(denialIn(text)).toBe(
    'Downgrades are not supported (spec.version); needs a master, at least one (spec.nodeSets); ' +
      'reserved (spec.nodeSets[0].config, spec.nodeSets[1].config); Duplicate value (spec.nodeSets[1].name)',
  );
});

test('no value, whatever it holds, reaches the message', () => {
  const value = fc.oneof(fc.jsonValue(), fc.constant({ a: ', spec.a: Forbidden: b' }));
  fc.assert(
    fc.property(value, (each) => {
      expect(denialIn(denial(`${field}: Invalid value: ${JSON.stringify(each)}: no`))).toBe(`no (${field})`);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('other text is no denial, and is shortened to its start and its end', () => {
  expect(denialIn('connection refused')).toBeUndefined();
  const short = shorten(`while updating:\n${'😀'.repeat(3000)}: exceeded quota`);
  expect(short.length).toBeLessThanOrEqual(500);
  expect(short).toMatch(/^while updating: 😀+…😀+: exceeded quota$/u);
});

test('versions are ordered by number', () => {
  const ordered = ['7.17.28', '8.9.0', '8.19.0-rc2', '8.19.0-rc10', '8.19.0', '8.19.19', '10.0.0'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
  expect(compareVersions('8.1.0', '8.1.0')).toBe(0);
});
