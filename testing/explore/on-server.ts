// Lives on the API server, with the real operator.
import { fileURLToPath } from 'node:url';
import { allow, createNamespace } from '../../src/control-plane/fixtures.js';
import { hashAnnotation } from '../../src/controller/ownership.js';
import { readyCondition, type Status } from '../../src/controller/status.js';
import { resourceName, type StoredObject } from '../../src/kube/kind.js';
import type { WriteRecord } from '../../src/runtime/record/types.js';
import { dig } from '../../src/util/json.js';
import { place, type Fixture } from '../check/fixture.js';
import { TestOperator } from '../check/operator.js';
import { leftBehind } from '../check/state.js';
import { ControllerFault, Trial } from '../check/trial.js';
import { differingPaths, pointerTo, valueAt, withValue } from '../field-path.js';
import type { Resource } from './fields.js';
import { anyNamespace, portable, worstOf, type Life, type Settled, type World } from './world.js';

/** The answers with which the API server or a webhook refuses an object. */
export const refusals = [400, 403, 413, 422];
// A controller that works in steps on a timer needs a pass for each.
const maxTimedPasses = 120;

export class OnServer implements World<ServerLife> {
  readonly operator: TestOperator;
  private readonly ownNamespaces: boolean;

  constructor(private readonly fixture: Fixture) {
    // A controller that lists namespaces would find one more in each life.
    this.ownNamespaces =
      fixture.mayMove && !fixture.uses.some(({ kind }) => resourceName(kind) === 'namespaces');
    this.operator = new TestOperator(fixture, this.ownNamespaces || undefined);
  }

  async live<T>(name: string, play: (life: ServerLife) => Promise<T>): Promise<T> {
    const { plane, resource, given, namespace: home } = this.fixture;
    // What a controller remembers by name, or has made in an outside system, must not reach the next life.
    const namespace = this.ownNamespaces ? await createNamespace(plane, 'check') : home;
    this.operator.namespaces.add(namespace);
    const fixture = {
      ...this.fixture,
      namespace,
      resource: place(withValue(resource.object, ['metadata'], { name }), resource.kind, namespace),
      given: given.map((each) =>
        each.object.metadata.namespace === home
          ? place(withValue(each.object, ['metadata', 'namespace'], undefined), each.kind, namespace)
          : each,
      ),
    };
    const life = new ServerLife(fixture, new Trial(fixture, this.operator));
    try {
      await life.trial.give(fixture.given);
      return await play(life);
    } finally {
      await life.trial.end();
    }
  }
}

export class ServerLife implements Life {
  private sent?: Resource;

  constructor(
    readonly fixture: Fixture,
    readonly trial: Trial,
  ) {}

  async apply(resource: Resource): Promise<Settled | undefined> {
    return (await this.send(resource)) ? this.outcome() : undefined;
  }

  async remove(): Promise<Settled> {
    await this.delete();
    return this.outcome();
  }

  /** `apply` without the wait. Says whether the server took it. */
  async send(resource: Resource): Promise<boolean> {
    const { plane, namespace, resource: own } = this.fixture;
    const request = async (): Promise<void> => {
      if (!this.sent) return this.trial.tracked.create(place(resource, own.kind, namespace));
      for (const patch of patchesBetween(this.sent, resource)) await plane.request('PATCH', own.path, patch);
    };
    const isTaken = await request().then(() => true, allow(...refusals));
    if (isTaken) this.sent = resource;
    return !!isTaken;
  }

  /** `remove` without the wait. Says whether it is gone, or else a finalizer holds it. */
  async delete(): Promise<boolean> {
    const { plane, resource } = this.fixture;
    this.sent = undefined;
    const left = await plane
      .request<StoredObject>('DELETE', resource.path, { propagationPolicy: 'Background' })
      .catch(allow(404));
    return !left?.metadata.finalizers?.length;
  }

  /** Waits until the operator is at rest, and a forced pass confirms it. */
  async outcome(): Promise<Settled> {
    const { trial } = this;
    try {
      for (let passes = 0; ; passes++) {
        const rest = await trial.rest();
        let { objects, isRestless } = rest;
        const polls = (): string | undefined =>
          trial.hasTimer && worstOf(trial.passes.map(({ result }) => result)).state !== 'ready'
            ? 'It polls'
            : undefined;
        const isThere = objects.has(this.fixture.resource.path);
        if (isRestless || trial.failure || !isThere) return this.describe(objects, isRestless);
        if (polls()) objects = await trial.settle(polls, false);
        else if (await trial.writesAgain()) {
          if (trial.hasTimer && passes < maxTimedPasses) continue;
          isRestless = true;
        }
        return this.describe(objects, isRestless);
      }
    } catch (error) {
      if (!(error instanceof ControllerFault)) throw error;
      return {
        ...this.describe(new Map()),
        verdict: { state: 'failed', reason: 'Forbidden', message: error.message },
      };
    }
  }

  private describe(stored: Settled['objects'], isRestless = false): Settled {
    const { namespace, resource, ignore, writesStatus, logs } = this.fixture;
    const { recorder, operator, failure, passes } = this.trial;
    const self: (StoredObject & { status?: Status }) | undefined = stored.get(resource.path);
    const results = [...(failure ? [failure] : []), ...(self ? passes : [])].map(({ result }) => result);
    // A `status` function has the last word.
    const ready = readyCondition(self?.status);
    if (ready?.status === 'False' && writesStatus)
      results.push({ state: 'waiting', reason: ready.reason, message: ready.message ?? '' });
    const objects = [...stored].map(([path, object]) => {
      const isLeftToScale =
        object.metadata.annotations?.[hashAnnotation] &&
        dig(object, 'spec', 'replicas') !== undefined &&
        dig(recorder.created.get(path), 'spec', 'replicas') === undefined;
      return [path, isLeftToScale ? withValue(object, ['spec', 'replicas'], undefined) : object] as const;
    });
    return {
      objects: portable(new Map(objects), resource.path, namespace, this.fixture),
      self: resource.path.replaceAll(namespace, anyNamespace),
      verdict: worstOf(results),
      frame: failure && authorsFrame(logs.findLast(({ reconcileID }) => reconcileID === failure.id)?.stack),
      restless: isRestless ? [...new Set(operator.lastWrites.map(describeWrite))].join(', ') : undefined,
      leftBehind: this.sent ? undefined : leftBehind(stored, resource.path, recorder.created, ignore),
    };
  }
}

function authorsFrame(stack: unknown): string | undefined {
  const runtime = fileURLToPath(new URL('../../src/', import.meta.url));
  const frames = typeof stack === 'string' ? (stack.match(/^ +at .*:\d+\)?$/gm) ?? []) : [];
  return frames.find((frame) => !frame.includes(runtime) && !/node_modules|\bnode:/.test(frame));
}

function describeWrite({ verb, object, fields = [] }: WriteRecord): string {
  return `${verb} ${object.kind} ${object.name}${fields.length > 0 ? ` (${fields.join(', ')})` : ''}`;
}

/**
 * A JSON Patch that replaces the spec whole, so that defaults and webhooks see what they would in a new resource. Then
 * a merge patch of the labels and annotations, to which the operator adds its own.
 */
function patchesBetween(from: Resource, to: Resource): object[] {
  const changed = differingPaths(from, to);
  const body = [...new Set(changed.map(([key]) => String(key)))].flatMap((key) => {
    const value = valueAt(to, [key]);
    return key === 'metadata'
      ? []
      : { op: value === undefined ? 'remove' : 'add', path: pointerTo([key]), value };
  });
  const maps = (['labels', 'annotations'] as const).map((map) => {
    const removed = Object.keys(from.metadata[map] ?? {}).map((key) => [key, null] as const);
    return [map, { ...Object.fromEntries(removed), ...to.metadata[map] }] as const;
  });
  const hasMetadata = changed.some(([key]) => key === 'metadata');
  return [body, ...(hasMetadata ? [{ metadata: Object.fromEntries(maps) }] : [])];
}
