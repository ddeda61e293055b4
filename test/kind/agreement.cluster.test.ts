import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defineKind, schema, z, type CustomKind } from '../../src/index.js';
import { admit } from '../../src/kind/validate/admit.js';
import { FORMATS, type Format } from '../../src/kind/validate/formats.js';
import { deepFreeze } from '../../src/util/frozen.js';
import { usePlane } from '../support/plane.js';
import { fields, objectOf } from './arbitraries.js';
import { objectOfKind, verdict } from './server.js';

const plane = usePlane({ controllerManager: false });
const seed = Number(process.env.OPKIT_SEED ?? 1);

/** Asks the server and our validator about each spec. Gives how many passed, and where the two differ. */
async function compare(kind: CustomKind, specs: unknown[], strict = false) {
  const differences: string[] = [];
  let passed = 0;
  await Promise.all(
    specs.map(async (spec) => {
      const theirs = await verdict(plane, kind, spec, strict ? 'Strict' : 'Ignore');
      const { value, issues } = admit(kind, deepFreeze(objectOfKind(kind, spec)), { strict });
      if (!theirs.refusal) passed++;
      if (
        theirs.refusal ? issues.length > 0 : issues.length === 0 && isDeepStrictEqual(value.spec, theirs.spec)
      )
        return;
      // A known difference: the server takes any list for a string that has a format.
      if (issues[0] && issues.every(({ message }) => message.endsWith('is a list; use a string'))) return;
      differences.push(JSON.stringify({ spec, theirs, ours: issues[0]?.message ?? value.spec }));
    }),
  );
  return { passed, differences };
}

test('the API server accepts each generated CRD, and judges and defaults values as we do', async () => {
  // Several fields share a CRD, because the server is slow to start serving one.
  const samples = fc.sample(fc.array(fields, { minLength: 12, maxLength: 12 }), { seed, numRuns: 12 });
  const kinds = samples.map((group, index) => {
    const cases = group.map((field) => objectOf({ field }));
    const spec = z.object(Object.fromEntries(cases.map(({ type }, n) => [`case${n}`, type.optional()])));
    return {
      cases,
      kind: defineKind({ group: 'random.example.com', version: 'v1', kind: `Random${index}`, spec }),
    };
  });
  await plane.installCrds(...kinds.map(({ kind }) => kind.crd()));

  let [passed, total] = [0, 0];
  const differences = [];
  for (const { kind, cases } of kinds) {
    const { properties } = kind.crd().spec.versions[0]!.schema!.openAPIV3Schema!.properties!.spec!;
    for (const [n, { values }] of cases.entries()) {
      const specs = fc
        .sample(values, { seed: seed + n, numRuns: 16 })
        .map((value) => ({ [`case${n}`]: value }));
      const result = await compare(kind, specs, n % 3 === 0);
      if (result.differences[0])
        differences.push(`${result.differences[0]} ${JSON.stringify(properties![`case${n}`])}`);
      passed += result.passed;
      total += specs.length;
    }
  }
  expect(differences).toEqual([]);
  // Agreement means little unless both verdicts are common.
  expect(passed / total).toBeGreaterThan(0.25);
  expect(passed / total).toBeLessThan(0.85);
});

const EXAMPLES: Record<Format, string[]> = {
  bsonobjectid: ['507f1f77bcf86cd799439011'],
  byte: ['aGVsbG8=', 'aGk+', 'aA=='],
  cidr: ['10.0.0.0/8', '010.0.0.1/32', 'fe80::/64'],
  creditcard: ['4111 1111 1111 1111', '378282246310005'],
  date: ['2028-02-29', '2030-12-31'],
  'date-time': ['2030-01-31T23:59:59Z', '2030-01-31t12:00:00.25+01:00'],
  duration: ['1h30m', '3 days', '0', '-1.5s'],
  email: ['ann@example.com', 'a.b+c@x', 'Ann <ann@example.com>', '"a b"@example.com'],
  hexcolor: ['#ff8800', 'abc'],
  hostname: ['example.com', 'localhost', 'redis-0.cache.svc', 'my-host', 'a-b', 'bücher.de'],
  ipv4: ['192.168.0.1', '01.2.3.255', '::ffff:1.2.3.4'],
  ipv6: ['::1', '2001:db8::ff00:42:8329', '::ffff:1.2.3.4'],
  isbn: ['0321751043', '978-0321751041'],
  isbn10: ['0-8044-2957-X'],
  isbn13: ['978 0321751041'],
  mac: ['00:1a:2b:3c:4d:5e', '00-1A-2B-3C-4D-5E', '001a.2b3c.4d5e'],
  password: ['anything'],
  rgbcolor: ['rgb(255, 136,0)'],
  ssn: ['111-22-3333'],
  uri: ['https://u:p@example.com:8443/a%20b?c=d#e', '/path', 'mailto:a@b'],
  uuid: ['123e4567-e89b-12d3-a456-426614174000'],
  uuid3: ['123e4567-e89b-32d3-a456-426614174000'],
  uuid4: ['123e4567-e89b-42d3-a456-426614174000'],
  uuid5: ['123e4567e89b52d3a456426614174000'],
};

test('the two agree on every string format, for examples and for slips of one key', async () => {
  const formats = Object.keys(FORMATS) as Format[];
  const spec = z.object(Object.fromEntries(formats.map((name) => [name, schema.format(name).optional()])));
  const kind = defineKind({ group: 'random.example.com', version: 'v1', kind: 'Formatted', spec });
  await plane.installCrds(kind.crd());

  const differences = [];
  for (const name of formats) {
    const slips = fc
      .tuple(fc.constantFrom(...EXAMPLES[name]), fc.nat(), fc.nat(1), fc.constantFrom('', ...'09aZ -.:/@%_'))
      .map(
        ([text, at, cut, key]) =>
          text.slice(0, at % (text.length + 1)) + key + text.slice((at % (text.length + 1)) + cut),
      );
    const texts = ['', ...EXAMPLES[name], ...fc.sample(slips, { seed, numRuns: 40 })];
    const result = await compare(
      kind,
      texts.map((text) => ({ [name]: text })),
    );
    expect(result.passed, name).toBeGreaterThan(0);
    differences.push(...result.differences);
  }
  expect(differences).toEqual([]);
});
