import { createPatch } from 'rfc6902';
import { isApiError } from '../../client/errors.js';
import type { Access, ListFilter, Verb } from '../../controller/access.js';
import type { Live } from '../../controller/ownership.js';
import { isSecret } from '../../kube/groups.js';
import { describeObject, keyOf, type Input, type Kind } from '../../kube/kind.js';
import { compileSelector } from '../../kube/selector.js';
import { digest } from '../../util/digest.js';
import { deepFreeze, editable } from '../../util/frozen.js';
import { kindMissing, Stale, type RunningPass } from './pass.js';

/** A pass's handles, by the names in `uses`. Each has the calls of its verbs and no others. */
export function handlesFor(pass: RunningPass): object {
  return Object.fromEntries(
    Object.entries(pass.services.controller.definition.uses).map(([name, access]) => [
      name,
      Object.assign({}, ...access.verbs.map((verb) => calls[verb](pass, access))) as object,
    ]),
  );
}

/** One object, and a watch on it. A Secret comes with its data, from the server. */
export function readOne(
  pass: RunningPass,
  access: Access,
  name: string,
  given?: string,
): Live | undefined | Promise<Live | undefined> {
  const { kind } = access;
  const cache = pass.services.cluster.used(access);
  const metadata = { name, namespace: pass.namespaceFor(kind, given) };
  pass.checkWatched(cache, metadata.namespace);
  if (!cache.installed) throw kindMissing(kind);
  if (!pass.signal.aborted) pass.services.dependencies.addObject(pass.key, cache, keyOf(metadata));
  const cached = cache.store.objects.get(keyOf(metadata));
  if (!isSecret(kind)) return cached;
  if (!cached) return Promise.resolve(undefined);
  return pass.services.cluster
    .resource(pass.target(kind, metadata))
    .find(name, { signal: pass.signal })
    .then((secret) => pass.noting(deepFreeze(secret)));
}

/** Sends the difference that `change` makes, guarded by the version that it was made from. */
export async function edit(
  pass: RunningPass,
  kind: Kind,
  live: Live,
  change: (draft: never) => unknown,
): Promise<Live> {
  checkKind(kind, live);
  const draft = editable(live);
  if (change(draft as never) instanceof Promise)
    throw new Error('The function given to edit may not be async');
  // The copy drops what was set to undefined.
  const json = createPatch(live, pass.noting(editable(draft)));
  if (json.length === 0) return live;
  // A failed "test" would be an opaque 422, and this is a clean 409.
  const guard = {
    op: 'replace',
    path: '/metadata/resourceVersion',
    value: live.metadata.resourceVersion,
  } as const;
  const target = pass.target(kind, live.metadata);
  return pass.correcting(target, live, digest(JSON.stringify(json)), async () => {
    const { name, resourceVersion } = live.metadata;
    const options = { signal: pass.signal };
    const written = await pass.services.cluster.write(target, (resource) =>
      resource.patch(name, { json: [...json, guard] }, options).catch(async (error: unknown) => {
        // A rival that has moved a path makes the patch fail before the server compares versions.
        if (!isApiError(error, 'Invalid')) throw error;
        if ((await resource.find(name, options))?.metadata.resourceVersion === resourceVersion) throw error;
        throw new Stale(`${describeObject(live)} changed during the pass`);
      }),
    );
    pass.log.info({ object: describeObject(live) }, 'Edited');
    return written;
  });
}

// The compiler cannot tell apart two kinds whose fields are all optional.
function checkKind({ kind }: Kind, live: Live): void {
  if (live.kind !== kind) throw new Error(`${describeObject(live)} was given to the handle for ${kind}`);
}

const calls: Record<Verb, (pass: RunningPass, access: Access) => object> = {
  read: (pass, access) => ({
    get: (name: string, namespace?: string) => readOne(pass, access, name, namespace),
    list({ namespace: given, allNamespaces, labelSelector = '', where }: ListFilter<Live> = {}): Live[] {
      const cache = pass.services.cluster.used(access);
      const namespace =
        allNamespaces || !access.kind.namespaced ? undefined : (given ?? pass.self.metadata.namespace);
      if (namespace) pass.checkWatched(cache, namespace);
      const selects = compileSelector(labelSelector);
      const test = (object: Live): boolean => selects(object.metadata.labels) && (!where || where(object));
      if (!pass.signal.aborted) pass.services.dependencies.addList(pass.key, cache, namespace, test);
      // In a fixed order, or what is rendered from a list would change for no reason.
      return cache.store
        .list({ namespace })
        .filter(test)
        .sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
    },
  }),

  create: (pass, { kind }) => ({
    async create(input: Input<Kind>): Promise<Live> {
      const metadata = { ...input.metadata, namespace: pass.namespaceFor(kind, input.metadata.namespace) };
      const object = pass.noting({ apiVersion: kind.apiVersion, kind: kind.kind, ...input, metadata });
      const written = await pass.services.cluster.write(pass.target(kind, metadata), (resource) =>
        resource.create(object, { signal: pass.signal }),
      );
      pass.log.info({ object: describeObject(written) }, 'Created');
      return written;
    },
  }),

  patch: (pass, { kind }) => ({
    edit: (live: Live, change: (draft: never) => unknown) => edit(pass, kind, live, change),
  }),

  delete: (pass, { kind }) => ({
    async delete(live: Live): Promise<void> {
      checkKind(kind, live);
      if (live.metadata.deletionTimestamp) return;
      await pass.services.cluster.delete(
        pass.target(kind, live.metadata),
        { uid: live.metadata.uid },
        pass.signal,
      );
      pass.log.info({ object: describeObject(live) }, 'Deleted');
    },
  }),
};
