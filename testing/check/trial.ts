import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { isApiError } from '../../src/client/errors.js';
import { allow } from '../../src/control-plane/fixtures.js';
import type { ControlPlane } from '../../src/control-plane/types.js';
import { until } from '../../src/control-plane/until.js';
import type { Operator } from '../../src/controller/operator.js';
import { controllersOf } from '../../src/controller/peers.js';
import { keyOf, type Kind, type KubeObject, type StoredObject } from '../../src/kube/kind.js';
import { launch, type Launched } from '../launch.js';
import type { LogLine } from '../log.js';
import { finish } from '../ready.js';
import { WriteRecorder } from './recorder.js';
import type { Objects } from './state.js';

/** An object that the check creates. */
export interface TestObject {
  readonly kind: Kind;
  readonly path: string;
  readonly object: KubeObject;
}

/** What all the trials of one check share. */
export interface Fixture {
  readonly plane: ControlPlane;
  readonly operator: Operator;
  /** The manager's flags. */
  readonly args: readonly string[];
  readonly connections?: Readonly<Record<string, unknown>>;
  readonly log: Logger;
  readonly logs: readonly LogLine[];
  readonly resource: TestObject;
  readonly given: readonly TestObject[];
  readonly patienceMs: number;
  readonly simulate: () => unknown;
}

/** The controller is at fault, and not the check or its input. */
export class ControllerFault extends Error {}

// A controller that has failed this often in one step is not just losing a race.
const manyErrors = 5;
const maxRaces = 10;

/** One run from the resource's creation to its deletion, with an operator of its own. It leaves nothing behind for the next. */
export class Trial {
  readonly recorder: WriteRecorder;
  /** The objects as they were before the operator saw them. */
  readonly originals = new Map<string, StoredObject>();
  private running?: Launched;
  private races = 0;
  private readonly uids = new Set<string>();

  constructor(
    private readonly fixture: Fixture,
    crashAfter?: number,
  ) {
    this.recorder = new WriteRecorder(crashAfter);
  }

  async begin(): Promise<void> {
    const { plane, given, resource } = this.fixture;
    for (const { path, object } of [...given, resource]) {
      this.originals.set(path, await plane.request('POST', path.replace(/\/[^/]+$/, ''), object));
    }
    await this.restart();
  }

  /** Replaces the operator with one that remembers nothing. */
  async restart(): Promise<void> {
    const { operator, args, log, connections } = this.fixture;
    await this.running?.stop();
    this.running = launch(operator, args, log, { writer: this.recorder.writer, connections });
  }

  /**
   * Simulates the rest of the cluster until the operator is idle and `problemOf` finds nothing. It gives up once
   * nothing has happened for a while though the operator could have acted, so a slow machine only makes it slow.
   */
  async settle(problemOf: (objects: Objects) => string | undefined): Promise<Objects> {
    const { plane, logs, patienceMs } = this.fixture;
    const { recorder } = this;
    const deadline = Date.now() + Math.max(120_000, 4 * patienceMs);
    const firstLine = logs.length;
    let last = { mark: '', since: 0, played: false };
    for (;;) {
      if (recorder.down) await this.restart();
      if (recorder.forbidden) throw new ControllerFault(`Its RBAC is not enough: ${recorder.forbidden}`);
      const objects = await this.read();
      const versions = [...objects.values()].map(({ metadata }) => metadata.resourceVersion);
      const mark = `${recorder.landed.length} ${versions.join()}`;
      const doomed = this.doomed(objects);
      const errors = logs.slice(firstLine).filter(({ level }) => level === 'error');
      const atRest = this.atRest(objects);
      const hadItsTurn = atRest || errors.length >= manyErrors;
      const problem = problemOf(objects) ?? (atRest ? undefined : 'The operator does not come to rest');

      if (mark !== last.mark || doomed.length > 0) last = { mark, since: Date.now(), played: false };
      else if (last.played && !problem) return objects;
      if (!hadItsTurn) last.since = Date.now();
      if ((last.played && Date.now() - last.since > patienceMs) || Date.now() > deadline) {
        const error = errors.at(-1);
        const lines = [
          problem ?? 'The objects keep changing',
          `Its last writes: ${recorder.attempts.slice(-5).join(', ') || 'none'}`,
          ...(error ? [`Its last error: ${typeof error.error === 'string' ? error.error : error.msg}`] : []),
        ];
        throw new ControllerFault(lines.join('\n'));
      }

      // The envtest archive has no garbage collector.
      if (!plane.binaries.controllerManager) for (const path of doomed) await this.remove(path, false);
      if (hadItsTurn && !last.played && doomed.length === 0) {
        for (const object of objects.values()) await finish(plane, object);
        const played = await this.simulate();
        last = { mark, since: Date.now(), played };
      } else await sleep(last.played ? 100 : 25);
      await this.lull();
    }
  }

  async end(): Promise<void> {
    await this.running?.stop();
    const paths = [...this.recorder.created.keys()].reverse().concat([...this.originals.keys()].reverse());
    for (const path of paths) await this.remove(path, true);
    await until('the objects of the check to go', async () => (await this.read()).size === 0);
  }

  /** Each poll costs a request for every object, and shows little while a pass is under way. */
  private async lull(): Promise<void> {
    const { manager } = this.running as Launched;
    for (let waits = 0; waits < 25 && !manager.idle && !this.recorder.down; waits++) await sleep(10);
  }

  /** Says whether it ran through. Like any controller it may lose a race, and is then run again. */
  private async simulate(): Promise<boolean> {
    try {
      await this.fixture.simulate();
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
    for (const { metadata } of [...this.originals.values(), ...objects.values()]) this.uids.add(metadata.uid);
    return objects;
  }

  /** The operator has nothing to do, and its cache has the current versions of `objects`. */
  private atRest(objects: Objects): boolean {
    const { manager } = this.running as Launched;
    if (this.recorder.down || !manager.idle) return false;
    const versions = new Map(
      [...objects.values()].map(({ metadata }) => [metadata.uid, metadata.resourceVersion]),
    );
    const { kind, path, object } = this.fixture.resource;
    const caches = controllersOf(kind, manager.cluster.props.controllers).map((each) =>
      manager.cluster.primary(each),
    );
    return (
      caches.some(({ store }) => store.objects.has(keyOf(object.metadata))) === objects.has(path) &&
      manager.cluster.caches.every(({ store }) =>
        [...store.objects.values()].every(
          ({ metadata: { uid, resourceVersion } }) =>
            !this.uids.has(uid) || versions.get(uid) === resourceVersion,
        ),
      )
    );
  }

  /** The paths of what Kubernetes itself is about to remove. */
  private doomed(objects: Objects): string[] {
    const alive = new Set([...objects.values()].map(({ metadata }) => metadata.uid));
    return [...objects].flatMap(([path, { metadata }]) => {
      const { ownerReferences: owners = [], finalizers = [], deletionTimestamp } = metadata;
      const going = deletionTimestamp
        ? finalizers.every((name) => name.startsWith('kubernetes.io/'))
        : owners.length > 0 && owners.every(({ uid }) => this.uids.has(uid) && !alive.has(uid));
      return going ? [path] : [];
    });
  }

  private async remove(path: string, force: boolean): Promise<void> {
    const { plane } = this.fixture;
    await plane.request('DELETE', path, { propagationPolicy: 'Background' }).catch(allow(404, 409));
    const left = await plane.request<StoredObject>('GET', path).catch(allow(404));
    if (left?.kind === 'Namespace' && !plane.binaries.controllerManager) {
      await plane.request('PUT', `${path}/finalize`, { ...left, spec: {} }).catch(allow(404, 409));
    }
    if (force && left?.metadata.finalizers?.length) {
      await plane.request('PATCH', path, { metadata: { finalizers: null } }).catch(allow(404));
    }
  }
}
