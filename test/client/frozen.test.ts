import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deepFreeze, freezeLike } from '../../src/util/frozen.js';

const isFrozen = (value: any): boolean =>
  typeof value !== 'object' || !value || (Object.isFrozen(value) && Object.values(value).every(isFrozen));

test('sharing changes neither object, not even the order of keys, and leaves all frozen', () => {
  // So few keys and values that parts are often equal, or nearly.
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 0, '0', false), tie('map'), tie('list')),
    list: fc.array(tie('value'), { maxLength: 2 }),
    map: fc.dictionary(fc.constantFrom('a', '0', '__proto__', 'length'), tie('value'), { maxKeys: 3 }),
  }));
  const json = map.map((value) => JSON.stringify(value));
  fc.assert(
    fc.property(json, json, (text, other) => {
      const like = deepFreeze(JSON.parse(other));
      const value = freezeLike(JSON.parse(text), like);
      expect([JSON.stringify(value), JSON.stringify(like), isFrozen(value)]).toEqual([text, other, true]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('equal parts are one, also inside parts that differ', () => {
  const make = (image: string) => ({ spec: { ports: [{ port: 80 }], image }, status: {} });
  const like = deepFreeze(make('a'));
  const value = freezeLike(make('b'), like);
  expect(value.spec.ports).toBe(like.spec.ports);
  expect(value.status).toBe(like.status);
  expect(value.spec.image).toBe('b');
});

test('objects nested thousands deep do not overflow the stack', () => {
  const deep = () => JSON.parse(`${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`);
  expect(Object.isFrozen(freezeLike(deep(), deepFreeze(deep())).a)).toBe(true);
});
