import fc from 'fast-check';
import { internalsOf, type CustomKind } from '../src/kind/define.js';
import { canonical, childPath } from '../src/kind/openapi.js';
import { admit, admitStatus } from '../src/kind/validate/admit.js';
import { convert, versionsOf } from '../src/kind/versions.js';
import type { KubeObject } from '../src/kube/kind.js';
import { messageOf } from '../src/util/errors.js';
import { isRecord } from '../src/util/json.js';
import { arbitraryOf, filterOrFail, type Samples } from './arbitrary.js';

type Body = KubeObject & { spec?: unknown; status?: unknown };

export interface RoundTripOptions {
  /** How many objects to try for each pair of versions, each way. @default 200 */
  readonly runs?: number;
  /** The same seed tries the same objects. @default 1 */
  readonly seed?: number;
  /** Values for the fields that cannot be generated, by path: `{ 'spec.rules[].host': ['a.example'] }`. */
  readonly samples?: Samples;
  /** Leaves out objects that could not be stored, such as those that a CEL rule refuses. @default - all count */
  readonly where?: (object: KubeObject & Record<string, unknown>) => boolean;
}

/**
 * Checks on random objects that converting from each version of `kind` to each other gives a valid object, and
 * that converting back loses nothing.
 * @throws with the field at fault and the smallest object that shows it.
 */
export function checkRoundTrips(kind: CustomKind, options: RoundTripOptions = {}): void {
  const { runs: numRuns = 200, seed = 1, samples = {}, where = () => true } = options;
  const versions = versionsOf(kind);
  if (versions.length < 2) throw new Error(`${kind.kind} has one version; pass what withVersion returns`);
  if (!(numRuns >= 1)) throw new Error(`runs is ${numRuns}; use 1 or more`);
  for (const from of versions) {
    const { root, status } = internalsOf(from).schemas();
    const metadata = { name: 'sample', labels: { team: 'a' }, annotations: { note: 'kept' } };
    const parts = fc.record(
      {
        metadata: fc.constantFrom({ name: metadata.name }, metadata),
        spec: arbitraryOf(root.properties?.spec ?? {}, 'spec', samples),
        status: arbitraryOf(status, 'status', samples),
      },
      { requiredKeys: ['metadata', 'spec'] },
    );
    const objects = filterOrFail(
      parts.map((rest) => ({ apiVersion: from.apiVersion, kind: from.kind, ...rest })),
      where,
      () => new Error(`"where" refuses every ${kind.kind} ${from.version} that was tried; give samples`),
    );
    for (const to of versions.filter((other) => other !== from)) {
      const property = fc.property(objects, (object) => roundTrip(object, to));
      const { failed, counterexample, errorInstance } = fc.check(property, { numRuns, seed });
      if (!failed) continue;
      throw new Error(
        `${kind.kind} ${from.version} to ${to.version} and back: ${messageOf(errorInstance)}\n` +
          `The object: ${JSON.stringify(counterexample?.[0])}`,
        { cause: errorInstance },
      );
    }
  }
}

function roundTrip(object: Body, via: CustomKind): void {
  const there: Body = convert(via, object, via.apiVersion);
  const [issue] = [...admit(via, there).issues, ...admitStatus(via, there.status ?? {}).issues];
  if (issue) throw new Error(`in ${via.version}, ${issue.message}`);
  const back: Body = convert(via, there, object.apiVersion);
  compare(object.spec, back.spec, 'spec');
  compare(object.status ?? {}, back.status ?? {}, 'status');
  // A converter may add to these, to hold what the other version cannot.
  for (const map of ['labels', 'annotations'] as const) {
    for (const [key, value] of Object.entries(object.metadata[map] ?? {}))
      compare(value, back.metadata[map]?.[key], childPath(`metadata.${map}`, key));
  }
}

function compare(before: unknown, after: unknown, path: string): void {
  if (canonical(before) === canonical(after)) return;
  if (isRecord(before) && isRecord(after)) {
    for (const key of Object.keys({ ...before, ...after }))
      compare(before[key], after[key], childPath(path, key));
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    before.forEach((item, index) => compare(item, after[index], `${path}[${index}]`));
  const [was, is] = [before, after].map((value) => JSON.stringify(value) ?? 'unset');
  throw new Error(`${path} was ${was} and came back ${is}`);
}
