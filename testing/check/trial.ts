import { setTimeout as sleep } from 'node:timers/promises';
import { isApiError } from '../../src/client/errors.js';
import { until } from '../../src/control-plane/until.js';
import { isSameObject, nameOf, type StoredObject } from '../../src/kube/kind.js';
import type { PassRecord } from '../../src/runtime/record/types.js';
import type { Fixture, TestObject } from './fixture.js';
import type { TestOperator } from './operator.js';
import { WriteRecorder } from './recorder.js';
import type { Objects } from './state.js';
import { TrackedObjects } from './tracked.js';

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
const [usualRounds, maxRounds] = [6, 500];
const maxWritesInRound = 60;
const hungMs = 120_000;

/** One run from the resource's creation to its deletion. It leaves nothing behind for the next. */
export class Trial {
  readonly recorder: WriteRecorder;
  readonly tracked: TrackedObjects;
  private races = 0;

  constructor(
    private readonly fixture: Fixture,
    readonly operator: TestOperator,
  ) {
    this.recorder = operator.recorder = new WriteRecorder();
    this.tracked = new TrackedObjects(fixture, this.recorder);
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
    await this.tracked.create(this.fixture.resource);
  }

  /** Creates what must exist first, and lets the operator see it. */
  async give(given: readonly TestObject[]): Promise<void> {
    for (const each of given) await this.tracked.create(each);
    if (given.length > 0) await this.rest();
  }

  /** Simulates the rest of the cluster until neither that nor the operator has anything left to do. */
  async rest(): Promise<Rest> {
    const { recorder, tracked } = this;
    const { resource, simulate } = this.fixture;
    // Most often the caller has just changed it.
    recorder.answers.delete(resource.path);
    let simulated: string | undefined;
    let isLast = false;
    for (let round = 1; ; round++) {
      this.forgiveFailures();
      // Only what looks like the last round is worth a read of every object.
      const seen = await this.caughtUp(isLast);
      if (seen.isRestless) return seen;
      const isLooping = round > usualRounds && !this.failure && !this.hasTimer && (await this.writesAgain());
      if (isLooping || round > maxRounds) return { ...seen, isRestless: true };
      const hasChanged = await tracked.markReady(seen.objects);
      if (isLast && !hasChanged && (!simulate || simulated === seen.mark)) return seen;
      simulated = (await this.simulate()) ? seen.mark : undefined;
      isLast = !hasChanged || !!simulate;
    }
  }

  /** Forces a pass though nothing has changed, and says whether that wrote anything. */
  async writesAgain(): Promise<boolean> {
    const { kind, object } = this.fixture.resource;
    const { attempts, landed } = this.recorder;
    const before = landed.length;
    this.operator.lastWrites = [];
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
    const { operator, recorder, tracked, fixture } = this;
    const { objects: left } = await tracked.guess();
    const isControlled = ({ kind }: StoredObject): boolean =>
      fixture.operator.controllers.some((each) => each.kind.kind === kind);
    // It would put back what is removed.
    if (recorder.down || !operator.idle || [...left.values()].some(isControlled)) await operator.stop();
    await tracked.purge(left);
    await until('the objects of the check to go', async () => {
      await tracked.restoreNamespaces();
      const { objects } = await tracked.read(false);
      if (await tracked.purge(objects)) return false;
      return operator.hasSeen([...objects.values()], tracked.uids) && operator.idle;
    });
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
  private async caughtUp(mustRead: boolean): Promise<Rest & { readonly mark?: string }> {
    const { operator, recorder, tracked } = this;
    const deadline = Date.now() + Math.max(hungMs, 4 * this.fixture.patienceMs);
    const writesBefore = recorder.attempts.length;
    let mayGuess = !mustRead;
    for (let pauseMs = 3; await this.quiet(deadline, writesBefore); pauseMs = Math.min(2 * pauseMs, 200)) {
      const landed = recorder.landed.length;
      const snapshot = await (mayGuess ? tracked.guess() : tracked.read());
      const { objects, all } = snapshot;
      const hadGarbage = await tracked.collectGarbage(snapshot);
      // Asking the caches costs no request, so they get a few moments before everything is read again.
      for (let waits = 0; waits < 20 && !hadGarbage && recorder.landed.length === landed; waits++) {
        if ((operator.idle || this.failure) && !recorder.down && operator.hasSeen(all, tracked.uids))
          return { objects, mark: markOf(all) };
        await sleep(3);
      }
      const isStalled = recorder.landed.length === landed;
      mayGuess = !mustRead && (hadGarbage || !isStalled || !operator.idle);
      if (isStalled) await sleep(pauseMs);
    }
    return { objects: (await tracked.read()).objects, isRestless: true };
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
}

function markOf(objects: readonly StoredObject[]): string {
  return objects.map(({ metadata }) => metadata.resourceVersion).join();
}
