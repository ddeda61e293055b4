import { isApiError } from '../../client/errors.js';
import { inStep } from '../../controller/drift.js';
import { mayCreatePlainly, outlineOf } from '../../controller/outline.js';
import { creatorOf, hashAnnotation, parentKey, type Live } from '../../controller/ownership.js';
import type { Child } from '../../controller/render.js';
import { readyCondition, type Status } from '../../controller/status.js';
import { describeObject, keyOf } from '../../kube/kind.js';
import { asApplied } from '../../kube/managed-fields.js';
import { digest } from '../../util/digest.js';
import { isApply, isCreate, oursIn } from '../cache/cached-form.js';
import type { Target } from '../cache/cluster.js';
import { Halt, kindMissing, Stale, type RunningPass } from './pass.js';

// Nothing tells us when an object that is not ours goes.
const nameTakenPollMs = 10_000;
/** Objects that looked out of step, until an apply changed nothing. */
const settled = new WeakSet<Live>();

/** Brings one child in step with its rendering, with no request if it already is. */
export async function syncChild(pass: RunningPass, { kind, object }: Child): Promise<Live> {
  const { cluster } = pass.services;
  const cache = cluster.children(kind);
  pass.checkWatched(cache, object.metadata.namespace);
  if (!cache.installed) throw kindMissing(kind);
  const target = pass.target(kind, object.metadata);
  const live = cache.store.objects.get(keyOf(object.metadata));

  /** Asks the server who has the name. Returns only if nobody has. */
  const checkName = async (): Promise<void> => {
    const found = await cluster.refresh(target, (each) => pass.owns(each), pass.signal);
    if (found && !pass.owns(found)) throw nameTaken(pass, found);
    if (found ?? live) throw new Stale(`${describeObject(object)} changed during the pass`);
  };
  const wasTaken = readyCondition((pass.self as { status?: Status }).status)?.reason === 'NameTaken';
  if (live ? !pass.owns(live) : wasTaken) await checkName();
  if (live?.metadata.deletionTimestamp) return live;

  const hash = digest(JSON.stringify(object));
  const [lastHash, lastOutline] = live?.metadata.annotations?.[hashAnnotation]?.split('.') ?? [];
  const unchanged = live && lastHash === hash;
  if (unchanged && (settled.has(live) || inStep(object, live, oursIn(live)))) return live;

  const outline = outlineOf(object);
  const annotations = { ...object.metadata.annotations, [hashAnnotation]: `${hash}.${outline}` };
  const write = async (): Promise<Live> => {
    try {
      if (live && outline !== lastOutline && oursIn(live)?.created) await claimCreated(pass, target, live);
      const written = await send(
        pass,
        target,
        { ...object, metadata: { ...object.metadata, annotations } },
        live,
      );
      const what = !live ? 'Created' : unchanged ? 'Corrected drift' : 'Updated';
      if (written.metadata.resourceVersion === live?.metadata.resourceVersion) settled.add(live);
      else pass.log.info({ object: describeObject(object) }, what);
      return written;
    } catch (error) {
      const replaced = isApiError(error, 'Invalid') && error.message.includes('metadata.uid');
      if (replaced || isApiError(error, 'Conflict', 'AlreadyExists')) await checkName();
      throw error;
    }
  };
  return unchanged ? pass.correcting(target, live, hash, write) : write();
}

/** Writes `object` over `live` and no other; with no `live`, only if the name is free. */
function send(pass: RunningPass, target: Target, object: Child['object'], live?: Live): Promise<Live> {
  const { signal } = pass;
  const { cluster } = pass.services;
  return cluster.write(target, (resource) => {
    if (!live && mayCreatePlainly(object)) {
      const fieldManager = creatorOf(cluster.managerOf(target.controller));
      return resource.create(object, { signal, fieldManager, strict: true });
    }
    // The server checks the version only when something is there, and no object has this one.
    const guard = live ? { uid: live.metadata.uid } : { resourceVersion: '1' };
    return resource.apply({ ...object, metadata: { ...object.metadata, ...guard } }, { force: true, signal });
  });
}

/** An apply removes only what an apply has set, so what the create set is first put down to one. */
async function claimCreated(pass: RunningPass, target: Target, live: Live): Promise<void> {
  const { cluster } = pass.services;
  const { signal } = pass;
  const manager = cluster.managerOf(target.controller);
  const { name, uid } = live.metadata;
  const found = await cluster.resource(target).find(name, { signal });
  // The apply will find out what became of it.
  if (found?.metadata.uid !== uid) return;
  const { managedFields = [], resourceVersion } = found.metadata;
  const joined = managedFields.filter((entry) => isApply(entry, manager) || isCreate(entry, manager));
  if (joined.length === 0) return;
  const others = managedFields.filter((entry) => !joined.includes(entry));
  const metadata = { resourceVersion, managedFields: [...others, asApplied(joined, manager)] };
  await cluster.write(target, (resource) => resource.patch(name, { merge: { metadata } }, { signal }));
}

function nameTaken(pass: RunningPass, live: Live): Halt {
  pass.requeueAfter(nameTakenPollMs);
  const name = describeObject(live);
  return new Halt(
    parentKey(pass.services.controller.kind, live) === pass.key
      ? {
          state: 'waiting',
          reason: 'NameTaken',
          message: `${name} belongs to an earlier ${pass.self.kind} of this name, and has yet to be collected`,
        }
      : {
          state: 'refused',
          reason: 'NameTaken',
          message: `${name} exists and does not belong to this ${pass.self.kind}; delete it, or use another name`,
        },
  );
}
