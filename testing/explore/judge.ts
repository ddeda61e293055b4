// Plays a history, and holds what came of it against the laws. It needs no expected output: a new resource is the oracle.
import { LRUCache } from 'lru-cache';
import { controllerOf, hashAnnotation, ownerAnnotation } from '../../src/controller/ownership.js';
import { deletesVolumes, isVolume } from '../../src/converge/volumes.js';
import { canonical } from '../../src/kind/openapi.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { Expected, isIgnored, isKept, withoutEqual, type Objects } from '../check/state.js';
import { valueAt, withValue, type FieldPath } from '../field-path.js';
import {
  claimsIn,
  dataKeysIn,
  deletedVolume,
  generatedPart,
  mayRename,
  textAt,
  type DataKey,
} from './data.js';
import type { Resource } from './fields.js';
import type { Finding, Law } from './finding.js';
import type { Settled, World } from './world.js';

export interface Step {
  readonly resource: Resource;
  readonly outcome: Settled;
  /** The resource was deleted, and created again as this. */
  readonly isRecreated?: boolean;
}

/** It ends before the first spec that the API server refused. */
export interface Run {
  readonly steps: readonly Step[];
  readonly deletion?: Settled;
  /** The one after which the operator has crashed. */
  readonly write?: string;
}

export interface JudgeProps {
  readonly ignore: readonly string[];
  /** Whether the resource has made-up values that only the API server can validate, once they are in a child. */
  readonly isGuess: (resource: Resource) => boolean;
  /** Whether a new resource with this outcome has got as far as it can here. */
  readonly isComplete: (outcome: Settled) => boolean;
  readonly hint: (text: string) => void;
}

type Breach = readonly [Law, string];

/** The runs of one spec as a new resource. What two of them disagree on is generated or allotted. */
interface Fresh {
  readonly runs: Run[];
  expected?: Expected;
}

const refusedChild =
  /is invalid|strict decoding|typed patch|cannot be handled as|too large|denied the request/i;
/** Not the controller's fault: a local control plane can resize no volume, and a made-up namespace does not exist. */
const outOfReach = /can be resized|not be less than (previous|status)|namespaces? ".*" not found/;

function ownerOf(object: StoredObject, self: StoredObject | undefined): string | undefined {
  const uid = controllerOf(object)?.uid;
  return uid === self?.metadata.uid ? undefined : uid;
}

function isRefused({ verdict }: Settled): boolean {
  return verdict.state === 'refused' || verdict.state === 'failed';
}

function warningsOf({ objects, self }: Settled): string[] {
  const warnings = valueAt(objects.get(self), ['status', 'warnings']);
  return Array.isArray(warnings) ? warnings.filter((each) => typeof each === 'string') : [];
}

function thrownIn({ verdict, frame }: Settled): string {
  return frame ? `${verdict.message}\n${frame}` : verdict.message;
}

export class Judge {
  private readonly fresh = new LRUCache<string, Fresh>({ max: 200 });

  constructor(
    private readonly world: World,
    private readonly props: JudgeProps,
  ) {}

  /** Creates the first of `history`, updates it to each of the others, and deletes it. */
  async play(history: readonly Resource[]): Promise<{ run: Run; finding?: Finding }> {
    for (const resource of history) {
      const [run] = (await this.runsOf(resource, 1)).runs as [Run];
      const finding = await this.judge(run);
      if (finding || history.length === 1) return { run, finding };
    }
    const run = await this.run(history);
    const { runs } = await this.runsOf(history[0] as Resource, 1);
    const isCopy = runs[0]?.steps[0]?.outcome === run.steps[0]?.outcome;
    if (runs.length < 2 && !isCopy) runs.push({ steps: run.steps.slice(0, 1) });
    return { run, finding: await this.judge(run, 1) };
  }

  /** The outcome of a new resource. Undefined if the API server refuses it. */
  async created(resource: Resource): Promise<Settled | undefined> {
    return (await this.runsOf(resource, 1)).runs[0]?.steps[0]?.outcome;
  }

  /** The first breach of a law in `run`. Steps before `compareFrom` are not compared with a new resource. */
  async judge({ steps, deletion }: Run, compareFrom = steps.length): Promise<Finding | undefined> {
    const found = ([law, difference]: Breach, count: number): Finding => ({
      law,
      difference,
      isRecreated: count > 1 && steps[count - 1]?.isRecreated,
      history: steps.slice(0, count).map(({ resource }) => resource),
    });
    for (const [index, step] of steps.entries()) {
      const breach =
        this.faultIn(step) ??
        (index >= compareFrom ? await this.compare(steps.slice(0, index + 1)) : undefined);
      if (breach) return found(breach, index + 1);
    }
    if (!deletion?.leftBehind) return undefined;
    const { state, reason, message } = deletion.verdict;
    const breach: Breach =
      state === 'failed'
        ? ['no throw', thrownIn(deletion)]
        : ['deletion', deletion.leftBehind + (state === 'ready' ? '' : `: ${message || reason}`)];
    return { ...found(breach, steps.length), isDeleted: true };
  }

  private run(history: readonly Resource[]): Promise<Run> {
    return this.world.live(
      history[0]?.metadata.name ?? '',
      async (life) => {
        const steps: Step[] = [];
        for (const resource of history) {
          const outcome = await life.apply(resource);
          if (!outcome) break;
          steps.push({ resource, outcome });
          if (this.faultIn({ resource, outcome })) return { steps };
        }
        return { steps, deletion: steps.length > 0 ? await life.remove() : undefined };
      },
      history.length > 1,
    );
  }

  private async runsOf(resource: Resource, count: 1 | 2): Promise<Fresh> {
    const key = canonical(resource);
    const fresh = this.fresh.get(key) ?? { runs: [] };
    this.fresh.set(key, fresh);
    while (fresh.runs.length < count) fresh.runs.push(await this.run([resource]));
    return fresh;
  }

  private async twice(resource: Resource): Promise<[Objects, Objects]> {
    const { runs } = await this.runsOf(resource, 2);
    return runs.map(({ steps }) => steps[0]?.outcome.objects ?? new Map<string, StoredObject>()) as [
      Objects,
      Objects,
    ];
  }

  private async expectedOf({ resource }: Step): Promise<Expected> {
    const fresh = await this.runsOf(resource, 2);
    return (fresh.expected ??= new Expected(await this.twice(resource), this.props.ignore));
  }

  private faultIn({ resource, outcome }: Step): Breach | undefined {
    const { verdict, restless } = outcome;
    const { state, reason, message, cause, requeueMs = Infinity } = verdict;
    if (state === 'failed' && outOfReach.test(message)) return undefined;
    // The fault is in cdk8s, and would hide the author's own in every controller that passes a map on.
    if (message.includes('non-simple object') && canonical(resource).includes('"constructor"'))
      return void this.props.hint('cdk8s throws on a key named "constructor"; Manifest renders it');
    if (state === 'failed' && (cause?.object ?? refusedChild.test(message)))
      return this.props.isGuess(resource) ? undefined : ['valid children', message];
    if (state === 'failed') return ['no throw', thrownIn(outcome)];
    if (reason === 'InvalidChild') return ['valid children', message];
    if (restless !== undefined) return ['rest', `Nothing changes, but it goes on writing: ${restless}`];
    if (reason === 'Contested') return ['rest', message];
    if (requeueMs <= (state === 'ready' ? 10 : 100))
      return ['rest', `Nothing changes, but each pass asks for another in ${requeueMs} ms`];
    return undefined;
  }

  /** Judges the last of `steps`. */
  private async compare(steps: readonly Step[]): Promise<Breach | undefined> {
    const [now, previous, earlier] = steps.toReversed() as [Step, Step?, Step?];
    const { outcome, resource, isRecreated } = now;
    const deleted = previous && !isRecreated && deletedVolume(previous.outcome.objects, outcome.objects);
    if (deleted) return ['volumes', deleted];
    const fresh = await this.created(resource);
    // A resource that is refused, or waits, rightly keeps the children that it had.
    if (!fresh || !this.props.isComplete(fresh)) return undefined;
    const { reason, message } = outcome.verdict;
    if (isRefused(outcome)) {
      const isWayBack = earlier
        ? canonical(earlier.resource) === canonical(resource)
        : reason !== 'ImmutableField';
      const isStuck = previous && isRefused(previous.outcome) && !isRecreated && isWayBack;
      return isStuck ? ['recovery', `It is still refused, for ${reason}: ${message}`] : undefined;
    }
    const law = previous && isRefused(previous.outcome) ? 'recovery' : 'history';
    if (outcome.verdict.state !== fresh.verdict.state)
      return [
        law,
        `It is ${outcome.verdict.state}, for ${reason}: ${message}; a new one is ${fresh.verdict.state}`,
      ];
    const lost = previous && !isRecreated && (await this.lost(previous, now, fresh));
    if (lost) return lost;

    const { objects, hasLeftovers } = withoutExceptions(outcome.objects, fresh.objects);
    const [warning] = warningsOf(outcome).filter((each) => !warningsOf(fresh).includes(each));
    // The law allows children that differ where status names what is in the way.
    if (warning && (await this.expectedOf(now)).mismatch(objects, { status: false }))
      return void this.props.hint(`An updated resource ends unlike a new one, and warns: ${warning}`);
    // Status may well speak of what is kept.
    const options = { status: !hasLeftovers };
    const first = steps[0] as Step;
    const like = await this.expectedOf(first);
    // A second new resource is made only if the first leaves a difference unexplained.
    const [want, have] = withoutEqual(fresh.objects, objects);
    if (!new Expected([want, want], this.props.ignore, like).mismatch(have, options)) return undefined;
    if (!(await this.expectedOf(now)).mismatch(objects, options)) return undefined;
    // With one new resource from before the update and one from after it, a clock that has ticked between shows too.
    const known = await this.runsOf(resource, 2);
    known.runs.pop();
    known.expected = undefined;
    const difference = (await this.expectedOf(now)).mismatch(objects, options);
    return difference ? [law, difference] : undefined;
  }

  /** A claim that an edit has put another in place of, or a generated value that it has changed. */
  private async lost(previous: Step, now: Step, fresh: Settled): Promise<Breach | undefined> {
    const { isComplete } = this.props;
    // That a kind may drift does not mean that its data may go.
    const ignore = this.props.ignore.filter((entry) => entry.includes('.'));
    const old = await this.created(previous.resource);
    if (!old || !isComplete(old)) return undefined;
    const keepsNames = !mayRename(previous.resource, now.resource);
    const [had, has] = [claimsIn(old.objects), claimsIn(fresh.objects)];
    const [gone, added] = [had.find((name) => !has.includes(name)), has.find((name) => !had.includes(name))];
    if (keepsNames && gone && added)
      return ['volumes', `The claim ${gone} gave way to ${added}, which is empty`];

    const [before, after] = [previous.outcome.objects, now.outcome.objects];
    const self = after.get(now.outcome.self);
    const isNew = ({ path }: { path: string }): boolean => !old.objects.has(path);
    for (const was of dataKeysIn(before)) {
      const { object, key, text, path } = was;
      const moved = keepsNames && !fresh.objects.has(path);
      const is = dataKeysIn(after).find(
        (each) => each.key === key && (moved ? isNew(each) : each.path === path),
      );
      if (!is || is.text === text || isIgnored(ignore, object.kind, ['data', key])) continue;
      if (textAt(fresh.objects, is) === is.text) continue;
      // A given object that the check has created again has new children.
      if (ownerOf(is.object, self) !== ownerOf(object, self)) continue;
      const part = generatedPart(was, await this.twice(previous.resource));
      if (!part || is.text.includes(text.slice(part[0], text.length - part[1]))) continue;
      if (!generatedPart(is, await this.twice(now.resource))) continue;
      if (!moved && (await this.comesBack(was, previous.resource, now.resource))) continue;
      return ['generated values', `${object.kind} ${object.metadata.name}: data.${key} was generated again`];
    }
    return undefined;
  }

  /** Whether undoing the edit restores the text, as it does one that encodes a generated value with a field. */
  private async comesBack(at: DataKey, from: Resource, to: Resource): Promise<boolean> {
    const { steps } = await this.run([from, to, from]);
    const [first, , last] = steps.map(({ outcome }) => textAt(outcome.objects, at));
    return first === last;
  }
}

/** `objects` without what the laws let a resource with a past have: kept objects, their marks, and a count to scale from. */
function withoutExceptions(objects: Objects, fresh: Objects): { objects: Objects; hasLeftovers: boolean } {
  const result = new Map<string, StoredObject>();
  for (const [path, object] of objects) {
    const other = fresh.get(path);
    if (!other && (isKept(object) || deletesVolumes(object))) continue;
    const isLeftToScale =
      other?.metadata.annotations?.[hashAnnotation] && valueAt(other, ['spec', 'replicas']) === undefined;
    const free: FieldPath[] = [
      ...(other && isKept(object)
        ? [
            ['metadata', 'ownerReferences'],
            ['metadata', 'annotations', ownerAnnotation],
          ]
        : []),
      ...(other && isVolume(object) ? [['spec']] : []),
      ...(isLeftToScale && valueAt(object, ['spec']) ? [['spec', 'replicas']] : []),
    ];
    result.set(
      path,
      free.reduce((each, field) => withValue(each, field, valueAt(other, field)), object),
    );
  }
  return { objects: result, hasLeftovers: result.size < objects.size };
}
