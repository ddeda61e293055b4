// What two runs of a controller must agree on.
import { isDeepStrictEqual } from 'node:util';
import { hashAnnotation, ownerAnnotation } from '../../src/controller/ownership.js';
import { groupKindOf } from '../../src/kube/groups.js';
import { describeObject, type StoredObject } from '../../src/kube/kind.js';
import { appliedAnnotation } from '../../src/kube/marks.js';
import { leavesOf, withValue, type FieldPath } from '../field-path.js';
import type { Fixture } from './fixture.js';

/** The objects that a check follows, by their path in the API. */
export type Objects = ReadonlyMap<string, StoredObject>;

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
const allotted = /^(clusterIPs?|nodePort|healthCheckNodePort|.*generation)$/i;
const times = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g;
const epochTimes = /\b(\d{10})(\d{3})?\b/g;

function timeless(leaf: unknown): unknown {
  const isRecent = (seconds: number): boolean => Math.abs(seconds - Date.now() / 1000) < 86_400;
  if (typeof leaf === 'number') return isRecent(leaf) || isRecent(leaf / 1000) ? 'a time' : leaf;
  if (typeof leaf !== 'string' || leaf.length < 10) return leaf;
  return leaf
    .replace(times, 'a time')
    .replace(epochTimes, (text, seconds) => (isRecent(+seconds) ? 'a time' : text));
}

/** It says that it outlives its resource: a volume claim does, and what is annotated opkit.dev/keep. */
export function isKept({ metadata }: StoredObject): boolean {
  return !!metadata.annotations?.[ownerAnnotation];
}

/** What is wrong after the deletion of the resource at `path`. `created` has the paths of what the operator made. */
export function leftBehind(
  objects: Objects,
  path: string,
  created: ReadonlyMap<string, unknown>,
  ignore: readonly string[],
): string | undefined {
  const self = objects.get(path);
  if (self) return `It is still held by ${self.metadata.finalizers?.join(', ') ?? 'the server'}`;
  const alive = new Set([...objects.values()].map(({ metadata }) => metadata.uid));
  const left = [...objects]
    .filter(([at, object]) => created.has(at) && !isKept(object) && !isIgnored(ignore, object.kind))
    .map(([, object]) => object)
    // A given object has children too, if the operator has a controller for it.
    .filter(({ metadata }) => !metadata.ownerReferences?.some(({ uid }) => alive.has(uid)));
  return left.length > 0 ? `It left behind ${left.map(describeObject).join(', ')}` : undefined;
}

/** `objects` with only the status that is the operator's work: the resource's, and any that `editStatus` can reach. */
export function withOwnStatus(objects: Objects, resourcePath: string, { uses }: Fixture): Objects {
  const kinds = uses.filter(({ verbs }) => verbs.includes('status')).map(({ kind }) => groupKindOf(kind));
  return new Map(
    [...objects].map(([path, object]) => {
      const isOwn = path === resourcePath || kinds.includes(groupKindOf(object));
      return [path, isOwn ? object : withValue(object, ['status'], undefined)];
    }),
  );
}

/**
 * The state that a step should end in, learned from two undisturbed runs. What those disagree on, such as a
 * generated password or name, may have any value.
 */
export class Expected {
  private readonly stablePaths: ReadonlySet<string>;
  private readonly unstableKinds: ReadonlySet<string>;
  private readonly facts: ReadonlyMap<string, Fact>;
  private readonly varying: ReadonlySet<string>;

  constructor(
    runs: readonly [Objects, Objects],
    private readonly ignore: readonly string[],
    /** That of another spec. What varies there does so here too, if the two values look alike. */
    like?: Expected,
  ) {
    this.stablePaths = new Set([...runs[0].keys()].filter((path) => runs[1].has(path)));
    const unstable = [...runs[1]].filter(([path]) => !this.stablePaths.has(path));
    this.unstableKinds = new Set(unstable.map(([, { kind }]) => kind));
    this.facts = this.factsOf(runs[1]);
    const lengthIn = ({ facts }: Expected, key: string): number => String(facts.get(key)?.value).length;
    this.varying = new Set([
      ...(runs[0] === runs[1] ? [] : differing(this.factsOf(runs[0]), this.facts)),
      ...[...(like?.varying ?? [])].filter((key) => lengthIn(like as Expected, key) === lengthIn(this, key)),
    ]);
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
      const [shown, due] = contrasted(have?.value, want?.value).map((text) =>
        object.startsWith('Secret ') && text !== 'absent' ? '[redacted]' : text,
      );
      return [`${object}: ${field} is ${shown}, and should be ${due}`];
    });
    return [...new Set(lines)].slice(0, 10).join('\n') || undefined;
  }

  /** An object whose name changes from run to run goes by its kind, its name's prefix and a number. */
  private namesOf(objects: Objects): Map<string, string> {
    const counts = new Map<string, number>();
    return new Map(
      [...objects].map(([path, { kind, metadata }]) => {
        const isStable = this.stablePaths.has(path) || !this.unstableKinds.has(kind);
        const name = `${kind} ${isStable ? metadata.name : `${metadata.generateName ?? ''}*`}`;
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
      for (const [at, leaf] of leavesOf(comparable(stored))) {
        if (isIgnored(this.ignore, stored.kind, at) || at.some((key) => allotted.test(String(key)))) continue;
        const field = at.join('.');
        facts.set(`${object} ${field}`, { object, field, value: timeless(leaf) });
      }
    }
    return facts;
  }
}

/** Both, without the objects on which they agree. */
export function withoutEqual(a: Objects, b: Objects): [Objects, Objects] {
  const isEqual = ([path, object]: [string, StoredObject]): boolean => {
    const other = b.get(path);
    return !!other && isDeepStrictEqual(comparable(object), comparable(other));
  };
  const equal = new Set([...a].filter(isEqual).map(([path]) => path));
  const rest = (objects: Objects): Objects => new Map([...objects].filter(([path]) => !equal.has(path)));
  return [rest(a), rest(b)];
}

/** Two values as short texts, which start near the first place where they differ. */
function contrasted(...values: [unknown, unknown]): string[] {
  const [a = '', b = ''] = values.map((value) => (value === undefined ? 'absent' : JSON.stringify(value)));
  const start = Math.max(0, a.split('').findIndex((letter, index) => letter !== b[index]) - 40);
  return [a, b].map((text) => (start > 0 ? '…' : '') + text.slice(start, start + 100));
}

function differing(a: ReadonlyMap<string, Fact>, b: ReadonlyMap<string, Fact>): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key)?.value !== b.get(key)?.value);
}

function comparable(object: StoredObject & { status?: { conditions?: unknown } }): object {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = object.metadata;
  const listed = Array.isArray(object.status?.conditions)
    ? (object.status.conditions as { type: string }[])
    : [];
  const conditions = Object.fromEntries(listed.map((condition) => [condition.type, condition]));
  return {
    ...object,
    status: { ...object.status, conditions },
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
