// What a controller gets for each entry of `uses`: the calls of its verbs, and no others.
import { isDeepStrictEqual } from 'node:util';
import type { OwnerReference } from 'kubernetes-types/meta/v1.js';
import { createPatch } from 'rfc6902';
import type { Client } from '../../client/client.js';
import { newer } from '../../client/collection.js';
import { isApiError } from '../../client/errors.js';
import type { ExecOptions } from '../../client/exec.js';
import type { LogOptions } from '../../client/resource.js';
import type { Access, CreateOptions, DeletePolicy, ListFilter, Verb } from '../../controller/access.js';
import { rivalsOf } from '../../converge/drift.js';
import { isNamespaceTerminating } from '../../converge/refusals.js';
import { isCustomKind } from '../../kind/define.js';
import { Pod } from '../../kube/built-in.js';
import { groupKindOf, isSecret } from '../../kube/groups.js';
import { describeObject, type Input, type Kind, type Live } from '../../kube/kind.js';
import { compileSelector, type Selector } from '../../kube/selector.js';
import { digest } from '../../util/digest.js';
import { stringify } from '../../util/exact-json.js';
import { deepFreeze, editable, type Frozen } from '../../util/frozen.js';
import { dig } from '../../util/json.js';
import { throwingOnOmitted } from '../cache/cached-form.js';
import type { Redactor } from '../redactor.js';
import type { Correction, Corrections } from './corrections.js';
import { retryOnPeerConflict } from './own-edit.js';
import type { PassLog } from './log.js';
import type { OwnResource } from './own-resource.js';
import type { Interest, Reads } from './reads.js';
import { Interrupt, namespaceTerminating, stale } from './result.js';
import type { Services } from './services.js';
import { asAuthorSees } from './stored-status.js';
import type { PassWriter } from './writer.js';

export interface HandleContext {
  readonly services: Services;
  readonly self: OwnResource;
  readonly manager: string;
  readonly reads: Reads;
  readonly writer: PassWriter;
  readonly corrections: Corrections;
  /** By UID: the version in which the pass's handles have left an object. */
  readonly edited: Map<string, string>;
  readonly secrets: Redactor;
  readonly log: PassLog;
  readonly signal: AbortSignal;
}

export function namespaceFor(kind: Kind, given: string | undefined, self: Live): string | undefined {
  if (!kind.namespaced) return undefined;
  const namespace = given ?? self.metadata.namespace;
  if (namespace) return namespace;
  throw new Error(`${describeObject(self)} has no namespace, so name the namespace of the ${kind.kind}`);
}

/** For a call that has no dry run. It throws in a preview if the call `acts`. */
export function clientFor({ cluster, preview }: Services, what: string, acts: boolean): Client {
  if (cluster.props.client && !(preview && acts)) return cluster.props.client;
  throw new Error(`A pass cannot ${what} ${cluster.props.client ? 'in a preview' : 'without a cluster'}`);
}

/** Runs `write`, or ends the pass if someone keeps undoing it. */
async function correct<T extends Live | undefined>(
  context: HandleContext,
  correction: Correction,
  write: () => Promise<T>,
): Promise<T> {
  let written: T | undefined;
  const contested = await context.corrections.attempt(correction, async () => (written = await write()));
  if (contested) throw new Interrupt(contested);
  if (written) context.edited.set(written.metadata.uid, written.metadata.resourceVersion);
  return written as T;
}

export function handleFor(access: Access, context: HandleContext): object {
  return Object.assign({}, ...access.verbs.map((verb) => calls[verb](access, context))) as object;
}

/** One object, and a watch on it. A Secret comes with its data, from the server. */
function readOne(
  access: Access,
  name: string,
  given: string | undefined,
  context: HandleContext,
): Live | undefined | Promise<Live | undefined> {
  const { kind, pick } = access;
  const metadata = { name, namespace: namespaceFor(kind, given, context.self.live) };
  // What is cached of a Secret does not show whether its data has changed.
  const cached = context.reads.get(
    context.services.cluster.used(access),
    metadata,
    isSecret(kind) ? undefined : pick,
  );
  const give = (object: Live | undefined): Live | undefined => {
    // What a selector leaves out may still exist.
    if (object || !(access.selector || access.fieldSelector)) context.reads.given(kind, metadata, object);
    return object;
  };
  if (!isSecret(kind)) return give(cached);
  if (!cached) return Promise.resolve(give(undefined));
  return context.writer
    .find({ kind, metadata })
    .then((secret) => give(context.secrets.track(deepFreeze(secret))));
}

function shown(kind: Kind, object: Live): Live {
  return isSecret(kind) ? throwingOnOmitted(object) : object;
}

/** These are kept until the next pass. Made where a pass is in scope, they would keep all of that pass in memory. */
function interestIn(
  { kind, pick }: Access,
  labelSelector: Selector,
  where: ListFilter<Live>['where'],
): Interest & Required<Pick<Interest, 'test'>> {
  const selects = compileSelector(labelSelector);
  return {
    test: (object) => selects(object.metadata.labels) && (!where || where(shown(kind, object))),
    pick: pick && ((object): unknown => pick(shown(kind, object))),
  };
}

/** Sends the difference that `change` makes, guarded by the version that it was made from. */
async function edit(
  kind: Kind,
  seen: Live,
  change: (draft: never) => unknown,
  context: HandleContext,
  subresource?: 'status',
): Promise<Live> {
  const { writer, manager, secrets, self } = context;
  const ref = refTo(kind, seen);
  // The author's `self` is from before the finalizer was added, so each first pass would do its work twice.
  const latest = (): Live => (isCustomKind(self.kind) ? asAuthorSees(self.kind, self.live) : self.live);
  const given = self.supersedes(seen) ? latest() : seen;
  const { resourceVersion } = given.metadata;
  const changedMeanwhile = (): Error =>
    new Interrupt(stale(`${describeObject(given)} changed during the pass`));
  // A listed Secret has no type and no data, and a change made to that would replace all of it.
  let live: Live | undefined =
    isSecret(kind) && !('type' in given) ? secrets.track(await writer.find(ref)) : given;
  // So would one made to the author's view of the resource, which has none of the runtime's records.
  const own = self.live;
  if (own.metadata.uid === given.metadata.uid && own.metadata.resourceVersion === resourceVersion)
    live = { ...given, metadata: own.metadata };
  if (live?.metadata.resourceVersion !== resourceVersion) throw changedMeanwhile();

  const changed = editable(live);
  if (change(changed as never) instanceof Promise)
    throw new Error('The function given to edit may not be async');
  // The copy drops what was set to undefined.
  const draft = secrets.track(editable(changed));
  const json = createPatch(live, draft);
  if (json.length === 0) return live;
  const inStatus = json.filter(({ path }) => /^\/status(\/|$)/.test(path)).length;
  if (subresource && inStatus < json.length)
    throw new Error(
      `editStatus changed more of ${describeObject(live)} than its status; use edit for the rest`,
    );

  // A failed "test" would be an opaque 422, and this is a clean 409.
  const patch = {
    json: [...json, { op: 'replace', path: '/metadata/resourceVersion', value: resourceVersion } as const],
  };
  const send = async (dryRun: boolean): Promise<Live> => {
    try {
      return (await writer.send({ ...ref, verb: 'patch', patch, subresource, manager, dryRun })) as Live;
    } catch (error) {
      // If another writer has moved a path, that makes the patch fail before the server compares versions.
      if (!isApiError(error, 'Invalid')) throw error;
      throw (await writer.find(ref))?.metadata.resourceVersion === resourceVersion
        ? error
        : changedMeanwhile();
    }
  };
  // Most kinds take status only through a subresource, and drop it here without a word.
  if (
    !subresource &&
    inStatus > 0 &&
    isDeepStrictEqual(dig(await send(true), 'status'), dig(live, 'status'))
  ) {
    throw new Error(
      `edit changed the status of ${describeObject(live)}, which the server would drop; add the verb 'status' in "uses", and call editStatus`,
    );
  }
  const correction: Correction = {
    ref,
    change: digest(stringify(json)),
    before: live,
    undone: 'changed back',
    rivals: async () => rivalsOf(draft, await writer.find(ref), (name) => name === manager, { whole: true }),
  };
  const written = await correct(context, correction, () => send(false));
  self.onEdited(live, written);
  context.log.info({ object: describeObject(live) }, 'Edited');
  return written;
}

// The compiler cannot tell apart two kinds whose fields are all optional.
function refTo(kind: Kind, live: Live): { kind: Kind; metadata: Live['metadata'] } {
  if (live.kind !== kind.kind)
    throw new Error(`${describeObject(live)} was given to the handle for ${kind.kind}`);
  return { kind, metadata: live.metadata };
}

/** The owner references of a new object, with `owner` as its controller. */
function withOwner(
  object: { kind: string; metadata: Input<Kind>['metadata'] },
  owner: Live,
  self: Live,
): Frozen<OwnerReference>[] {
  const { name, namespace, uid } = owner.metadata;
  // The garbage collector would find no such owner, and delete the object at once or never.
  if (namespace && namespace !== object.metadata.namespace)
    throw new Error(
      `${describeObject(owner)} can own only what is in its namespace, and not ${describeObject(object)}`,
    );
  const others = object.metadata.ownerReferences?.filter((each) => each.uid !== uid) ?? [];
  if (others.some(({ controller }) => controller))
    throw new Error(
      `${describeObject(object)} has a controller in its ownerReferences, so it can have no "owner"`,
    );
  // Blocking takes a right on the owner's finalizers, which is derived only for the controller's own kind.
  const blocks = groupKindOf(owner) === groupKindOf(self) && { blockOwnerDeletion: true };
  return [
    ...others,
    { apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true, ...blocks },
  ];
}

const calls: Record<Verb, (access: Access, context: HandleContext) => object> = {
  read: (access, context) => ({
    get: (name: string, namespace?: string) => readOne(access, name, namespace, context),
    list({ namespace: given, allNamespaces, labelSelector = '', where }: ListFilter<Live> = {}): Live[] {
      const namespace =
        allNamespaces || !access.kind.namespaced
          ? undefined
          : (given ?? context.self.live.metadata.namespace);
      const { test, pick } = interestIn(access, labelSelector, where);
      const listed = context.reads.list(context.services.cluster.used(access), namespace, test, pick);
      if (!isSecret(access.kind))
        for (const object of listed) context.reads.given(access.kind, object.metadata, object);
      return listed.map((object) => shown(access.kind, object));
    },
    installed: () => context.reads.installed(context.services.cluster.used(access)),
  }),

  create: ({ kind }, context) => ({
    async create(input: Input<Kind>, { owner }: CreateOptions = {}): Promise<Live> {
      const namespace = namespaceFor(kind, input.metadata.namespace, context.self.live);
      const placed = { ...input.metadata, namespace };
      const metadata = owner
        ? {
            ...placed,
            ownerReferences: withOwner({ kind: kind.kind, metadata: placed }, owner, context.self.live),
          }
        : placed;
      const object = context.secrets.track({
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        ...input,
        metadata,
      });
      const ref = { kind, metadata };
      const write = (): Promise<Live | undefined> =>
        context.writer
          .send({ ...ref, verb: 'create', object, manager: context.manager })
          .catch((error: unknown) => {
            throw isNamespaceTerminating(error)
              ? new Interrupt(namespaceTerminating(metadata.namespace))
              : error;
          });
      const correction: Correction = {
        ref,
        change: digest(stringify(object)),
        mayRecur: true,
        undone: 'deleted',
      };
      const written = (await (metadata.name ? correct(context, correction, write) : write())) as Live;
      context.log.info({ object: describeObject(written) }, 'Created');
      return written;
    },
  }),

  patch: ({ kind }, context) => ({
    edit: (live: Live, change: (draft: never) => unknown) =>
      retryOnPeerConflict(live, context, (each) => edit(kind, each, change, context)),
  }),

  status: ({ kind }, context) => ({
    editStatus: (live: Live, change: (draft: never) => unknown) =>
      retryOnPeerConflict(live, context, (each) => edit(kind, each, change, context, 'status')),
  }),

  delete: ({ kind }, context) => ({
    async delete(live: Live, { gracePeriodSeconds, propagationPolicy }: DeletePolicy = {}): Promise<void> {
      const ref = refTo(kind, live);
      if (
        gracePeriodSeconds !== undefined &&
        !(Number.isInteger(gracePeriodSeconds) && gracePeriodSeconds >= 0)
      )
        throw new Error(
          `delete was given gracePeriodSeconds ${gracePeriodSeconds}; use a whole number, 0 or more`,
        );
      // A second delete can only shorten the grace period, as for a Pod on a lost node.
      const { deletionTimestamp, deletionGracePeriodSeconds = 0 } = live.metadata;
      if (deletionTimestamp && (gracePeriodSeconds ?? Infinity) >= deletionGracePeriodSeconds) return;
      const rivals = async (): Promise<string[]> => {
        // The right to delete does not bring the right to read.
        const [maker] = (await context.writer.find(ref).catch(() => undefined))?.metadata.managedFields ?? [];
        return maker?.manager ? [maker.manager] : [];
      };
      const correction: Correction = {
        ref,
        change: String(gracePeriodSeconds ?? ''),
        mayRecur: true,
        undone: 'created again',
        rivals,
      };
      // The pass's own writes are no change that it has missed.
      const { uid, resourceVersion: seen } = (context.self.supersedes(live) ? context.self.live : live)
        .metadata;
      const edited = context.edited.get(uid);
      const preconditions = { uid, resourceVersion: newer(seen, edited) ? seen : edited };
      try {
        await correct(context, correction, () =>
          context.writer.delete(ref, preconditions, { gracePeriodSeconds, propagationPolicy }),
        );
      } catch (error) {
        if (!isApiError(error, 'Conflict')) throw error;
        const now = await context.writer.find(ref).catch(() => live);
        if (now?.metadata.uid === uid) throw error;
        return;
      }
      context.log.info({ object: describeObject(live) }, 'Deleted');
    },
  }),

  scale: ({ kind }, context) => ({
    async scale(live: Live, replicas: number): Promise<void> {
      const ref = refTo(kind, live);
      if (dig(live, 'spec', 'replicas') === replicas) return;
      const { manager, writer } = context;
      const rivals = async (): Promise<string[]> =>
        rivalsOf({ spec: { replicas } }, await writer.find(ref), (name) => name === manager);
      await correct(
        context,
        { ref, change: `replicas ${replicas}`, before: live, undone: 'changed back', rivals },
        async () => {
          const { resourceVersion } = live.metadata;
          await writer.send({ ...ref, verb: 'scale', replicas, resourceVersion, manager });
          // A CRD may keep the count elsewhere. Only the version then shows that nothing had to be corrected.
          return dig(live, 'spec', 'replicas') === undefined ? writer.find(ref) : undefined;
        },
      );
    },
  }),

  evict: ({ kind }, context) => ({
    async evict(pod: Live): Promise<boolean> {
      const write = {
        ...refTo(kind, pod),
        verb: 'evict',
        uid: pod.metadata.uid,
        manager: context.manager,
      } as const;
      try {
        if (!pod.metadata.deletionTimestamp) await context.writer.send(write);
      } catch (error) {
        if (isApiError(error, 'TooManyRequests')) return false;
        // Either way this Pod is gone.
        if (!isApiError(error, 'NotFound', 'Conflict')) throw error;
      }
      return true;
    },
  }),

  logs: ({ kind }, context) => ({
    logs: async (pod: Live, options?: LogOptions) =>
      clientFor(context.services, 'read a log', false)
        .resource(Pod, refTo(kind, pod).metadata.namespace)
        .logs(pod.metadata.name, { ...options, signal: context.signal }),
  }),

  exec: ({ kind }, context) => ({
    exec: async (pod: Live, command: readonly string[], options?: ExecOptions) =>
      clientFor(context.services, 'run a command in a Pod', true)
        .resource(Pod, refTo(kind, pod).metadata.namespace)
        .exec(pod.metadata.name, command, { ...options, signal: context.signal }),
  }),
};
