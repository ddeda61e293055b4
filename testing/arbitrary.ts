// Random values that a CRD schema accepts.
import fc, { type Arbitrary } from 'fast-check';
import { canonical, childPath, NOTES, type Schema } from '../src/kind/openapi.js';
import { withDefaults } from '../src/kind/validate/defaults.js';
import type { Format } from '../src/kind/validate/formats.js';
import { validate } from '../src/kind/validate/validate.js';
import { messageOf } from '../src/util/errors.js';
import { editable } from '../src/util/frozen.js';

/** Values to draw from, by a field's path: `spec.host`, `spec.rules[].host` or `spec.hosts.*`. */
export type Samples = Readonly<Record<string, readonly unknown[]>>;

const maxRefusals = 2000;
const dates = fc.date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true });
const text = fc.oneof(fc.string(), fc.string({ unit: 'grapheme' }));

const isbn10 = fc.constantFrom('0000000000', '123456789X');
const isbn13 = fc.constantFrom('9780000000002', '978-1-23-456789-7');

const formats: Record<Format, Arbitrary<string>> = {
  bsonobjectid: fc.stringMatching(/^[0-9a-f]{24}$/),
  byte: fc.base64String({ minLength: 4 }),
  cidr: fc.tuple(fc.ipV4(), fc.nat(32)).map((parts) => parts.join('/')),
  creditcard: fc.constantFrom('4111111111111111', '5555 5555 5555 4444'),
  date: dates.map((date) => date.toISOString().slice(0, 10)),
  'date-time': dates.map((date) => `${date.toISOString().slice(0, 19)}Z`),
  duration: fc.stringMatching(/^[1-9][0-9]?(ms|s|m|h)$/),
  email: fc.emailAddress(),
  hexcolor: fc.stringMatching(/^#([0-9a-fA-F]{3}){1,2}$/),
  hostname: fc.domain(),
  ipv4: fc.ipV4(),
  ipv6: fc.ipV6(),
  isbn: fc.oneof(isbn10, isbn13),
  isbn10,
  isbn13,
  mac: fc.stringMatching(/^[0-9a-f]{2}(:[0-9a-f]{2}){5}$/),
  password: text,
  rgbcolor: fc.tuple(fc.nat(255), fc.nat(255), fc.nat(255)).map((parts) => `rgb(${parts.join()})`),
  ssn: fc.stringMatching(/^[0-9]{3}-[0-9]{2}-[0-9]{4}$/),
  uri: fc.webUrl(),
  uuid: fc.uuid(),
  uuid3: fc.uuid({ version: 3 }),
  uuid4: fc.uuid({ version: 4 }),
  uuid5: fc.uuid({ version: 5 }),
};

function cannot(path: string, why: string): Error {
  return new Error(`Cannot make up a value for ${path} (${why}); give some in samples: { '${path}': [...] }`);
}

function strings({ format = '', pattern, minLength, maxLength }: Schema, path: string): Arbitrary<string> {
  try {
    return (
      (formats as Partial<Record<string, Arbitrary<string>>>)[format] ??
      (pattern ? fc.stringMatching(new RegExp(pattern)) : fc.oneof(fc.string({ minLength, maxLength }), text))
    );
  } catch (error) {
    throw cannot(path, messageOf(error));
  }
}

function numbers({ type, format, minimum, maximum, multipleOf }: Schema): Arbitrary<number> {
  const widest = format === 'int32' ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER;
  const [min, max] = [minimum ?? -widest, maximum ?? widest];
  const step = multipleOf ?? (type === 'number' ? undefined : 1);
  if (!step) return fc.double({ min, max, noNaN: true });
  const within = { min: BigInt(Math.ceil(min / step)), max: BigInt(Math.floor(max / step)) };
  return fc.bigInt(within).map((count) => Number(count) * step);
}

function objects(schema: Schema, path: string, samples: Samples, sparse: boolean): Arbitrary<unknown> {
  const { properties, additionalProperties, required = [], minProperties, maxProperties } = schema;
  const keys = fc.stringMatching(/^[a-z][-a-z0-9.]{0,8}$/);
  if (additionalProperties) {
    const values = arbitraryOf(additionalProperties, `${path}.*`, samples, sparse);
    return fc.dictionary(keys, values, {
      minKeys: minProperties,
      maxKeys: maxProperties ?? (sparse ? 2 : undefined),
    });
  }
  if (schema['x-kubernetes-embedded-resource'])
    return text.map((value) => ({ apiVersion: 'v1', kind: 'ConfigMap', data: { value } }));
  if (!properties) return fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });

  const fields = Object.entries(properties).map(
    ([key, field]) => [key, arbitraryOf(field, childPath(path, key), samples, sparse)] as const,
  );
  const record = (needed: readonly string[], banned: readonly string[]): Arbitrary<object> =>
    fc.record(Object.fromEntries(fields.filter(([key]) => !banned.includes(key))), {
      requiredKeys: [...new Set(needed)],
    });
  if (sparse) {
    const names = Object.keys(properties);
    return fc.subarray(names, { maxLength: Math.min(names.length, 3) }).chain((chosen) =>
      record(
        [...required, ...chosen],
        names.filter((key) => !required.includes(key) && !chosen.includes(key)),
      ),
    );
  }
  // Random choice would seldom pick the fields of just one branch, or just one field of a group.
  const branches = (schema.oneOf ?? schema.anyOf ?? []).map((branch) =>
    record(
      [...required, ...(branch.required ?? [])],
      branch.not?.anyOf?.flatMap((other) => other.required ?? []) ?? [],
    ),
  );
  const choices = (schema[NOTES]?.groups ?? []).flatMap(({ fields: group }) =>
    group.map((chosen) =>
      record(
        [...required, chosen],
        group.filter((key) => key !== chosen),
      ),
    ),
  );
  return fc.oneof(record(required, []), ...branches, ...choices);
}

function candidates(schema: Schema, path: string, samples: Samples, sparse: boolean): Arbitrary<unknown> {
  const listed = samples[path] ?? schema.enum;
  if (listed) return fc.constantFrom(...listed);
  if (schema['x-kubernetes-int-or-string']) return fc.oneof(fc.nat(), strings(schema, path));
  switch (schema.type) {
    case 'string':
      return strings(schema, path);
    case 'integer':
    case 'number':
      return numbers(schema);
    case 'boolean':
      return fc.boolean();
    case 'array': {
      const { items = {}, minItems = 0, maxItems = Infinity } = schema;
      const item = arbitraryOf(items, `${path}[]`, samples, sparse);
      const length = { minLength: minItems, maxLength: Math.min(maxItems, minItems + (sparse ? 2 : 4)) };
      const isSet = schema['x-kubernetes-list-type'] === 'set';
      return isSet ? fc.uniqueArray(item, { ...length, selector: canonical }) : fc.array(item, length);
    }
    case 'object':
      return objects(schema, path, samples, sparse);
    default:
      return fc.jsonValue({ maxDepth: 2 }).filter((value) => value !== null);
  }
}

/** `filter`, but one that nothing passes ends in `failure` where fast-check would try for ever. */
export function filterOrFail<T>(
  values: Arbitrary<T>,
  keep: (value: T) => boolean,
  failure: () => Error,
): Arbitrary<T> {
  let refused = 0;
  return values.filter((value) => {
    refused = keep(value) ? 0 : refused + 1;
    if (refused > maxRefusals) throw failure();
    return refused === 0;
  });
}

/**
 * Values that `schema` accepts, CEL aside, with their defaults filled in.
 * @param sparse - sets few fields, as inside Kubernetes' own types: a Pod template would otherwise have thousands.
 */
export function arbitraryOf(
  schema: Schema,
  path: string,
  samples: Samples,
  sparse = false,
): Arbitrary<unknown> {
  const plain = candidates(schema, path, samples, sparse || !!schema[NOTES]?.builtIn);
  const values = schema.nullable ? fc.option(plain) : plain;
  return filterOrFail(
    values.map((value) => withDefaults(schema, editable(value), path)),
    (value) => validate(schema, value, path).length === 0,
    () => cannot(path, 'its schema refuses all that were tried'),
  );
}
