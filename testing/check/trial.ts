import { setTimeout as sleep } from 'node:timers/promises';
import { isApiError } from '../../src/client/errors.js';
import { collectionPath } from '../../src/client/paths.js';
import { allow } from '../../src/control-plane/fixtures.js';
import { until } from '../../src/control-plane/until.js';
import { isSameObject, nameOf, type StoredObject } from '../../src/kube/kind.js';
import type { PassRecord } from '../../src/runtime/record/types.js';
import { finish } from '../ready.js';
import type { Fixture, TestObject } from './fixture.js';
import type { TestOperator } from './operator.js';
import { WriteRecorder } from './recorder.js';
import type { Objects } from './state.js';

/** The controller is at fault, and not the check or its input. */
export class ControllerFault extends Error {}

/** How things stand once nothing more happens by itself. */
export interface Rest {
  readonly objects: Objects;
  /** It was given up on, as the operator goes on writing. */
  readonly isRestless?: boolean;
}

// The runtime keeps silent about five failures in a row, which may be lost races.
const manyFailures = 6;
const maxRaces = 10;
/** Of marking workloads ready. Past the first limit a pass is forced in each, to tell a rollout in steps from a loop. */
const [usualRounds, maxRounds] = [5, 500];
const maxWritesInRound = 60;
const hungMs = 120_000;

/** One run from the resource's creation to its deletion. It leaves nothing behind for the next. */
export class Trial {
  readonly recorder: WriteRecorder;
  /** The objects as they were before the operator saw them. */
  readonly originals = new Map<string, StoredObject>();
  private races = 0;
  private readonly uids = new Set<string>();

  constructor(
    private readonly fixture: Fixture,
    private readonly operator: TestOperator,
  ) {
    this.recorder = operator.recorder = new WriteRecorder();
    operator.passes.clear();
    operator.start();
  }

  /** The last pass of each controller of the resource. */
  get passes(): PassRecord[] {
    const self = nameOf(this.fixture.resource.object);
    const records = [...this.operator.passes.values()].map(({ record }) => record);
    return records.filter(({ object }) => isSameObject(object, self));
  }

  /** The last of a run of failed passes, of any controller. */
  get failure(): PassRecord | undefined {
    return [...this.operator.passes.values()].find(({ failures }) => failures >= manyFailures)?.record;
  }

  /** A controller has asked for another pass so soon that it is worth waiting for. */
  get hasTimer(): boolean {
    return this.passes.some(({ result }) => (result.requeueMs ?? Infinity) <= this.fixture.patienceMs);
  }

  /** @param crashAfter the number of the write after which the operator crashes. Those for given objects do not count. */
  async begin(crashAfter = Infinity): Promise<void> {
    await this.give(this.fixture.given);
    this.recorder.landed.length = 0;
    this.recorder.crashAfter = crashAfter;
    await this.create(this.fixture.resource);
  }

  /** Creates what must exist first, and lets the operator see it. */
  async give(given: readonly TestObject[]): Promise<void> {
    for (const each of given) await this.create(each);
    if (given.length > 0) await this.rest();
  }

  async create({ kind, path, object }: TestObject): Promise<void> {
    const collection = collectionPath(kind, object.metadata.namespace);
    const created = await this.fixture.plane.request<StoredObject>('POST', collection, object);
    this.originals.set(path, created);
    this.uids.add(created.metadata.uid);
  }

  /** Simulates the rest of the cluster until neither that nor the operator has anything left to do. */
  async rest(): Promise<Rest> {
    const { plane, simulate } = this.fixture;
    this.forgiveFailures();
    let simulated: string | undefined;
    for (let round = 1; ; round++) {
      const seen = await this.caughtUp();
      if (seen.isRestless) return seen;
      const isLooping = round > usualRounds && !this.failure && !this.hasTimer && (await this.writesAgain());
      if (isLooping || round > maxRounds) return { ...seen, isRestless: true };
      const finished = await Promise.all([...seen.objects.values()].map((object) => finish(plane, object)));
      if (!finished.includes(true) && (!simulate || simulated === seen.mark)) return seen;
      simulated = (await this.simulate()) ? seen.mark : undefined;
      this.forgiveFailures();
    }
  }

  /** Forces a pass though nothing has changed, and says whether that wrote anything. */
  async writesAgain(): Promise<boolean> {
    const { kind, object } = this.fixture.resource;
    const { attempts, landed } = this.recorder;
    const before = landed.length;
    this.operator.enqueue(kind, object.metadata);
    await this.quiet(Date.now() + hungMs, attempts.length);
    // Only the server can say that a field is immutable, so each pass asks it again.
    return landed.length > before;
  }

  /**
   * Rests until `problemOf` finds nothing. A timer or an outside system may yet bring a pass, so it gives up only
   * once no object has changed for `patienceMs`.
   */
  async settle(problemOf: (objects: Objects) => string | undefined, givesUp = true): Promise<Objects> {
    const { logs, patienceMs } = this.fixture;
    const deadline = Date.now() + Math.max(hungMs, 4 * patienceMs);
    const firstLine = logs.length;
    let last = { mark: '', since: 0 };
    for (;;) {
      const { objects, isRestless } = await this.rest();
      const isBusy = !!isRestless || !!this.failure;
      const problem = problemOf(objects) ?? (isBusy ? 'The operator does not come to rest' : undefined);
      if (!problem) return objects;
      const mark = markOf([...objects.values()]);
      if (mark !== last.mark) last = { mark, since: Date.now() };
      const { passCount } = this.operator;
      const isOver = (): boolean => !!isRestless || Date.now() > Math.min(last.since + patienceMs, deadline);
      if (isOver() && !givesUp) return objects;
      if (isOver()) {
        const error = logs.slice(firstLine).findLast(({ level }) => level === 'error');
        const lines = [
          problem,
          `Its last writes: ${this.recorder.attempts.slice(-5).join(', ') || 'none'}`,
          ...(error ? [`Its last error: ${typeof error.error === 'string' ? error.error : error.msg}`] : []),
        ];
        throw new ControllerFault(lines.join('\n'));
      }
      do await sleep(50);
      while (this.operator.passCount === passCount && !isOver());
    }
  }

  async end(): Promise<void> {
    const { operator, recorder, fixture } = this;
    const left = await this.read();
    const isControlled = ({ kind }: StoredObject): boolean =>
      fixture.operator.controllers.some((each) => each.kind.kind === kind);
    // It would put back what is removed.
    if (recorder.down || !operator.idle || [...left.values()].some(isControlled)) await operator.stop();
    for (const path of [...left.keys()].reverse()) await this.remove(path, {}, true);
    const isGone = async (): Promise<boolean> =>
      (left.size === 0 || (await this.read()).size === 0) && operator.hasSeen([], this.uids) && operator.idle;
    await until('the objects of the check to go', isGone);
  }

  /** A pass that has failed before a change says nothing of the time after it. */
  private forgiveFailures(): void {
    for (const pass of this.operator.passes.values())
      pass.failures = Math.min(pass.failures, manyFailures - 2);
  }

  /** Waits until the operator is idle or keeps failing. False if it goes on writing, or never gets there. */
  private async quiet(deadline: number, writesBefore: number): Promise<boolean> {
    const { operator, recorder } = this;
    for (; Date.now() < deadline; await sleep(3)) {
      if (recorder.down) await operator.restart();
      if (recorder.forbidden) throw new ControllerFault(`Its RBAC is not enough: ${recorder.forbidden}`);
      if (operator.idle || this.failure) return true;
      if (recorder.attempts.length - writesBefore > maxWritesInRound + 10 * recorder.created.size) break;
    }
    return false;
  }

  /** The objects, once the operator has acted on them as they are and the garbage is collected. */
  private async caughtUp(): Promise<Rest & { readonly mark?: string }> {
    const { operator, recorder } = this;
    const deadline = Date.now() + Math.max(hungMs, 4 * this.fixture.patienceMs);
    const writesBefore = recorder.attempts.length;
    for (let pauseMs = 3; await this.quiet(deadline, writesBefore); pauseMs = Math.min(2 * pauseMs, 200)) {
      const landed = recorder.landed.length;
      const [objects, others] = await Promise.all([this.read(), this.listSimulated()]);
      const all = [...objects.values(), ...others];
      const garbage = this.garbageIn(objects, all);
      for (const [path, { metadata }] of garbage)
        await this.remove(path, { uid: metadata.uid, resourceVersion: metadata.resourceVersion });
      // Asking the caches costs no request, so they get a few moments before everything is read again.
      for (let waits = 0; waits < 20 && garbage.length === 0 && recorder.landed.length === landed; waits++) {
        if ((operator.idle || this.failure) && !recorder.down && operator.hasSeen(all, this.uids))
          return { objects, mark: markOf(all) };
        await sleep(3);
      }
      if (recorder.landed.length === landed) await sleep(pauseMs);
    }
    return { objects: await this.read(), isRestless: true };
  }

  /** Says whether it ran through. Like any controller it may lose a race, and is then run again. */
  private async simulate(): Promise<boolean> {
    try {
      await this.fixture.simulate?.(this.fixture.namespace);
      return true;
    } catch (error) {
      if (!isApiError(error, 'NotFound', 'Conflict') || ++this.races > maxRaces) throw error;
      return false;
    }
  }

  private async read(): Promise<Objects> {
    const paths = [...new Set([...this.originals.keys(), ...this.recorder.created.keys()])];
    const found = await Promise.all(
      paths.map((path) => this.fixture.plane.request<StoredObject>('GET', path).catch(allow(404))),
    );
    const objects = new Map(found.flatMap((object, index) => (object ? [[paths[index] ?? '', object]] : [])));
    for (const { metadata } of objects.values()) this.uids.add(metadata.uid);
    return objects;
  }

  /** What `simulate` may have made for the operator to read, such as Pods. */
  private async listSimulated(): Promise<StoredObject[]> {
    const { plane, operator, namespace, simulate } = this.fixture;
    const used = operator.controllers.flatMap(({ definition }) => Object.values(definition.uses));
    const kinds = new Set(
      simulate ? used.map(({ kind }) => kind).filter(({ namespaced }) => namespaced) : [],
    );
    const lists = [...kinds].map(async (kind) => {
      const list = await plane
        .request<{ items: StoredObject[] }>('GET', collectionPath(kind, namespace))
        .catch(allow(404));
      return list?.items.map((item) => ({ ...item, apiVersion: kind.apiVersion, kind: kind.kind })) ?? [];
    });
    const objects = (await Promise.all(lists)).flat();
    for (const { metadata } of objects) this.uids.add(metadata.uid);
    return objects;
  }

  /** What Kubernetes itself would remove. The envtest archive has no garbage collector. */
  private garbageIn(objects: Objects, all: readonly StoredObject[]): [string, StoredObject][] {
    const alive = new Set(all.map(({ metadata }) => metadata.uid));
    return [...objects].filter(([, { metadata }]) => {
      const { ownerReferences: owners = [], finalizers = [], deletionTimestamp } = metadata;
      return deletionTimestamp
        ? finalizers.every((name) => name.startsWith('kubernetes.io/'))
        : owners.length > 0 && owners.every(({ uid }) => this.uids.has(uid) && !alive.has(uid));
    });
  }

  private async remove(path: string, preconditions: object, force = false): Promise<void> {
    const { plane } = this.fixture;
    const options = { propagationPolicy: 'Background', preconditions };
    const left = await plane.request<StoredObject>('DELETE', path, options).catch(allow(404, 409));
    if (left?.kind === 'Namespace' && !plane.binaries.controllerManager) {
      await plane.request('PUT', `${path}/finalize`, { ...left, spec: {} }).catch(allow(404, 409));
    }
    if (force && left?.metadata.finalizers?.length) {
      await plane.request('PATCH', path, { metadata: { finalizers: null } }).catch(allow(404));
    }
  }
}

function markOf(objects: readonly StoredObject[]): string {
  return objects.map(({ metadata }) => metadata.resourceVersion).join();
}
