import fc, { Arbitrary, Value, type Stream } from 'fast-check';
import { canonical } from '../../src/kind/openapi.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import { differingPaths, valueAt, withValue, type FieldPath } from '../field-path.js';
import type { History, Resource } from './fields.js';
import { longRun } from './finding.js';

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

/** Cuts each long run of a letter, wherever `history` has it, to the least length that fails. */
async function shortenRuns(history: History, fails: (history: History) => Promise<boolean>): Promise<void> {
  let text = stringify(history);
  for (const run of new Set(text.match(longRun))) {
    const cutTo = (length: number): string =>
      text.replace(longRun, (each) => (each === run ? run.slice(0, length) : each));
    let [passing, failing] = [0, run.length];
    while (failing - passing > 1) {
      const length = Math.floor((passing + failing) / 2);
      if (await fails(parse(cutTo(length)))) failing = length;
      else passing = length;
    }
    text = cutTo(failing);
  }
}

/** Asks `fails` of ever smaller forms of `found`, each time going on from one for which it says yes. */
export async function shrink(
  found: History,
  sample: Resource,
  fails: (history: History) => Promise<boolean>,
): Promise<void> {
  const tried = new Set<string>();
  let smallest = found;
  const failsToo = async (history: History): Promise<boolean> => {
    if (history === found) return true;
    const isNew = tried.size < tried.add(canonical(history)).size;
    // What goes wrong with a smaller history in another way must not hide what has been found.
    if (isNew && (await fails(history).catch(() => false))) smallest = history;
    return smallest === history;
  };
  const holds = async (history: History): Promise<boolean> => !(await failsToo(history));
  await fc.check(fc.asyncProperty(new Histories(found, sample), holds), { numRuns: 1 });
  await shortenRuns(smallest, failsToo);
}
