import { collectionPath } from '../../src/client/paths.js';
import { allow } from '../../src/control-plane/fixtures.js';
import type { StoredObject } from '../../src/kube/kind.js';
import { finish } from '../ready.js';
import type { Fixture, TestObject } from './fixture.js';
import type { WriteRecorder } from './recorder.js';
import type { Objects } from './state.js';

export interface Snapshot {
  readonly objects: Objects;
  /** With what `simulate` may have made for the operator to read, such as Pods. */
  readonly all: readonly StoredObject[];
}

/** The objects that one trial and its operator have created, and the Namespaces that they may edit. */
export class TrackedObjects {
  /** Those of the trial, as they were before the operator saw them. */
  readonly originals = new Map<string, StoredObject>();
  /** Of every object that it has seen, also those that are gone. */
  readonly uids = new Set<string>();
  private simulated: readonly StoredObject[] = [];

  constructor(
    private readonly fixture: Fixture,
    private readonly recorder: WriteRecorder,
  ) {}

  async create({ kind, path, object }: TestObject): Promise<void> {
    const collection = collectionPath(kind, object.metadata.namespace);
    const created = await this.fixture.plane.request<StoredObject>('POST', collection, object);
    this.originals.set(path, created);
    this.recorder.answers.set(path, created);
    this.uids.add(created.metadata.uid);
  }

  /** The objects as the server has them. */
  async read(withSimulated = true): Promise<Snapshot> {
    const { answers } = this.recorder;
    // Only `simulate` brings an object back unrecorded.
    for (const [path, answer] of answers)
      if (answer !== 'gone' || this.fixture.simulate) answers.delete(path);
    const [{ objects }, simulated] = await Promise.all([
      this.guess(),
      withSimulated ? this.listSimulated() : [],
    ]);
    this.simulated = simulated;
    return { objects, all: [...objects.values(), ...simulated] };
  }

  /** The objects as the last answer about each had them, which others may have outdated. It saves most reads. */
  async guess(): Promise<Snapshot> {
    const { answers, created, landed } = this.recorder;
    const writes = landed.length;
    const shared = this.fixture.editableNamespaces.map(({ path }) => path);
    const paths = [...new Set([...shared, ...this.originals.keys(), ...created.keys()])];
    const entries = paths.map(async (path): Promise<[string, StoredObject][]> => {
      const answer =
        answers.get(path) ??
        (await this.fixture.plane.request<StoredObject>('GET', path).catch(allow(404))) ??
        'gone';
      // A write that was answered meanwhile may be the later.
      if (landed.length === writes) answers.set(path, answer);
      return answer === 'gone' ? [] : [[path, answer]];
    });
    const objects = new Map((await Promise.all(entries)).flat());
    for (const { metadata } of objects.values()) this.uids.add(metadata.uid);
    return { objects, all: [...objects.values(), ...this.simulated] };
  }

  /** Says whether that has changed any. */
  async markReady(objects: Objects): Promise<boolean> {
    const changes = [...objects].map(async ([path, object]) => {
      const hasChanged = await finish(this.fixture.plane, object);
      if (hasChanged) this.recorder.answers.delete(path);
      return hasChanged;
    });
    return (await Promise.all(changes)).includes(true);
  }

  /** Removes what Kubernetes would, and says whether there was any. The envtest archive has no garbage collector. */
  async collectGarbage({ objects, all }: Snapshot): Promise<boolean> {
    const alive = new Set(all.map(({ metadata }) => metadata.uid));
    const garbage = [...objects].filter(([, { metadata }]) => {
      const { ownerReferences: owners = [], finalizers = [], deletionTimestamp } = metadata;
      return deletionTimestamp
        ? finalizers.every((name) => name.startsWith('kubernetes.io/'))
        : owners.length > 0 && owners.every(({ uid }) => this.uids.has(uid) && !alive.has(uid));
    });
    for (const [path, { metadata }] of garbage)
      await this.remove(path, { uid: metadata.uid, resourceVersion: metadata.resourceVersion });
    return garbage.length > 0;
  }

  /** Removes the last first, despite their finalizers. Says whether there was any. */
  async purge(objects: Objects): Promise<boolean> {
    const { editableNamespaces } = this.fixture;
    const paths = [...objects.keys()].filter(
      (path) => !editableNamespaces.some((each) => each.path === path),
    );
    for (const path of paths.reverse()) {
      const left = await this.remove(path, {});
      if (left?.metadata.finalizers?.length)
        await this.fixture.plane.request('PATCH', path, { metadata: { finalizers: null } }).catch(allow(404));
    }
    return paths.length > 0;
  }

  /** The next trial uses the same Namespaces, and must not find this one's edits. */
  async restoreNamespaces(): Promise<void> {
    for (const { path, object } of this.fixture.editableNamespaces) {
      const { labels = {}, annotations = {}, finalizers = [] } = object.metadata;
      const patch = Object.entries({ labels, annotations, finalizers }).map(([name, value]) => ({
        op: 'add',
        path: `/metadata/${name}`,
        value,
      }));
      await this.fixture.plane.request('PATCH', path, patch);
    }
  }

  private async remove(path: string, preconditions: object): Promise<StoredObject | undefined> {
    const { plane } = this.fixture;
    const options = { propagationPolicy: 'Background', preconditions };
    const left = await plane.request<StoredObject>('DELETE', path, options).catch(allow(404, 409));
    this.recorder.answers.delete(path);
    if (left?.kind === 'Namespace' && !plane.binaries.controllerManager)
      await plane.request('PUT', `${path}/finalize`, { ...left, spec: {} }).catch(allow(404, 409));
    return left;
  }

  private async listSimulated(): Promise<StoredObject[]> {
    const { plane, uses, namespace, simulate } = this.fixture;
    const kinds = new Set(
      simulate ? uses.map(({ kind }) => kind).filter(({ namespaced }) => namespaced) : [],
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
}
