// What two runs of a controller must agree on.
import { hashAnnotation } from '../../src/controller/ownership.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { appliedAnnotation } from '../../src/kube/marks.js';
import { isRecord } from '../../src/util/json.js';

/** The objects that a check follows, by their path in the API. */
export type Objects = ReadonlyMap<string, StoredObject>;
export type FieldPath = readonly (string | number)[];

/** Every string, number and boolean in `value`, and where it is. */
export function leavesOf(value: unknown, path: FieldPath = []): [FieldPath, unknown][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, [...path, index]));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
  return value === undefined || value === null ? [] : [[path, value]];
}

/** Whether `ignore` names the kind, this field of it, or a field that holds this one. */
export function isIgnored(ignore: readonly string[], kind: string, path: FieldPath = []): boolean {
  const full = `${[kind, ...path].join('.')}.`;
  return ignore.some((entry) => full.startsWith(`${entry}.`));
}

interface Fact {
  readonly object: string;
  readonly field: string;
  readonly value: unknown;
}

// The server picks these, and two runs may get the same by chance.
const allotted = /^(clusterIPs?|nodePort|healthCheckNodePort|observedGeneration)$/;
const times = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g;

/**
 * The state that a step should end in, learned from two undisturbed runs. What those disagree on, such as a
 * generated password or name, may have any value.
 */
export class Expected {
  private readonly stablePaths: ReadonlySet<string>;
  private readonly facts: ReadonlyMap<string, Fact>;
  private readonly varying: ReadonlySet<string>;

  constructor(
    runs: readonly [Objects, Objects],
    private readonly resourcePath: string,
    private readonly ignore: readonly string[],
  ) {
    this.stablePaths = new Set([...runs[0].keys()].filter((path) => runs[1].has(path)));
    const [first, second] = [this.factsOf(runs[0]), this.factsOf(runs[1])];
    this.facts = second;
    this.varying = new Set(differing(first, second));
  }

  /** Whether this field of the object at `path` was the same in both runs, and is not ignored. */
  isFixed(objects: Objects, path: string, field: FieldPath): boolean {
    const key = `${this.namesOf(objects).get(path)} ${field.join('.')}`;
    return this.facts.has(key) && !this.varying.has(key);
  }

  /** How `objects` differs from what is expected, if it does. */
  mismatch(objects: Objects, { status = true } = {}): string | undefined {
    const found = this.factsOf(objects);
    const lines = differing(this.facts, found).flatMap((key) => {
      const [want, have] = [this.facts.get(key), found.get(key)];
      const { object, field } = (want ?? have) as Fact;
      if (this.varying.has(key) || (!status && field.startsWith('status.'))) return [];
      if (!found.has(`${object} kind`)) return [`${object} is missing`];
      if (!this.facts.has(`${object} kind`)) return [`${object} should not exist`];
      const show = (fact?: Fact): string =>
        !fact
          ? 'absent'
          : object.startsWith('Secret ')
            ? '[redacted]'
            : JSON.stringify(fact.value).slice(0, 100);
      return [`${object}: ${field} is ${show(have)}, and should be ${show(want)}`];
    });
    return [...new Set(lines)].slice(0, 10).join('\n') || undefined;
  }

  /** An object whose name changes from run to run goes by its kind, its name's prefix and a number. */
  private namesOf(objects: Objects): Map<string, string> {
    const counts = new Map<string, number>();
    return new Map(
      [...objects].map(([path, { kind, metadata }]) => {
        const name = `${kind} ${this.stablePaths.has(path) ? metadata.name : `${metadata.generateName ?? ''}*`}`;
        const count = (counts.get(name) ?? 0) + 1;
        counts.set(name, count);
        return [path, count > 1 ? `${name} (${count})` : name];
      }),
    );
  }

  private factsOf(objects: Objects): Map<string, Fact> {
    const facts = new Map<string, Fact>();
    for (const [path, object] of this.namesOf(objects)) {
      const stored = objects.get(path) as StoredObject;
      for (const [at, leaf] of leavesOf(comparable(stored, path === this.resourcePath))) {
        if (isIgnored(this.ignore, stored.kind, at) || at.some((key) => allotted.test(String(key)))) continue;
        const [field, value] = [
          at.join('.'),
          typeof leaf === 'string' ? leaf.replace(times, 'a time') : leaf,
        ];
        facts.set(`${object} ${field}`, { object, field, value });
      }
    }
    return facts;
  }
}

function differing(a: ReadonlyMap<string, Fact>, b: ReadonlyMap<string, Fact>): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key)?.value !== b.get(key)?.value);
}

/** Only the resource's status is the controller's work. */
function comparable(
  object: StoredObject & { status?: { conditions?: unknown } },
  withStatus: boolean,
): object {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = object.metadata;
  const listed = Array.isArray(object.status?.conditions)
    ? (object.status.conditions as { type: string }[])
    : [];
  const conditions = Object.fromEntries(listed.map((condition) => [condition.type, condition]));
  return {
    ...object,
    status: withStatus ? { ...object.status, conditions } : undefined,
    metadata: {
      labels,
      // It says nothing that the fields do not, and would bring back those that are left out.
      annotations: { ...annotations, [hashAnnotation]: undefined, [appliedAnnotation]: undefined },
      finalizers: finalizers?.toSorted(),
      ownerReferences: ownerReferences?.map(({ kind, name }) => ({ kind, name })),
      deletionTimestamp,
    },
  };
}
