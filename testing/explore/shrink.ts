import fc, { Arbitrary, Value, type Stream } from 'fast-check';
import { canonical } from '../../src/kind/openapi.js';
import { differingPaths, valueAt, withValue, type FieldPath } from '../field-path.js';
import type { History, Resource } from './fields.js';

/** Outer ones first, as removing those removes the most. */
function placesIn(value: unknown, path: FieldPath): FieldPath[] {
  if (typeof value !== 'object' || value === null) return [];
  const inner = Object.keys(value).map((key) => [...path, Array.isArray(value) ? Number(key) : key]);
  return [...inner, ...inner.flatMap((each) => placesIn(valueAt(value, each.slice(-1)), each))];
}

/** With a step less, with an edit undone, or with a field less. */
function* smallerThan(history: History, sample: Resource): Generator<History> {
  if (history.length > 1) for (const index of history.keys()) yield history.toSpliced(index, 1);
  const change = (path: FieldPath, value: unknown, test: (each: Resource) => boolean = () => true): History =>
    history.map((each) =>
      test(each) && valueAt(each, path.slice(0, -1)) ? withValue(each, path, value) : each,
    );
  yield change(['metadata', 'name'], sample.metadata.name);
  for (const resource of history) {
    const { apiVersion, kind, metadata, ...body } = resource;
    for (const path of placesIn(body, [])) if (path.length > 1) yield change(path, undefined);
  }
  for (const resource of history) {
    const isIt = (each: Resource): boolean => canonical(each) === canonical(resource);
    for (const other of [...history, sample]) {
      for (const path of differingPaths(resource, other)) {
        const value = valueAt(other, path);
        yield change(path, value);
        if (other === sample) yield change(path, value, isIt);
      }
    }
  }
}

class Histories extends Arbitrary<History> {
  constructor(
    private readonly found: History,
    private readonly sample: Resource,
  ) {
    super();
  }

  generate(): Value<History> {
    return new Value(this.found, undefined);
  }

  canShrinkWithoutContext(_value: unknown): _value is History {
    return true;
  }

  shrink(history: History): Stream<Value<History>> {
    const size = (each: History): number => {
      const edits = each.flatMap((resource, index) =>
        differingPaths(each[index - 1] ?? this.sample, resource),
      );
      return 1000 * each.length + 2 * placesIn(each, []).length + edits.length;
    };
    return fc
      .stream(smallerThan(history, this.sample))
      .filter((each) => size(each) < size(history))
      .map((each) => new Value(each, undefined));
  }
}

/** Asks `fails` of ever smaller forms of `found`, each time going on from one for which it says yes. */
export async function shrink(
  found: History,
  sample: Resource,
  fails: (history: History) => Promise<boolean>,
): Promise<void> {
  const tried = new Set<string>();
  const holds = async (history: History): Promise<boolean> => {
    if (history === found) return false;
    const isNew = tried.size < tried.add(canonical(history)).size;
    // What goes wrong with a smaller history in another way must not hide what has been found.
    return !(isNew && (await fails(history).catch(() => false)));
  };
  await fc.check(fc.asyncProperty(new Histories(found, sample), holds), { numRuns: 1 });
}
