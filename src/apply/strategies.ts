// Merge strategies, from the server's own OpenAPI documents, so they are right for its version.
import { collectionPath } from '../client/paths.js';
import { isBuiltIn } from '../kube/groups.js';
import type { Kind } from '../kube/kind.js';
import { dig, type Json } from '../util/json.js';
import type { Run } from './run.js';
import type { Strategy } from './three-way.js';

const strategicType = 'application/strategic-merge-patch+json';

const documents = new WeakMap<Run, Map<string, Promise<Json | undefined>>>();

/** Undefined for a kind that takes no strategic patch. */
export async function strategyOf(run: Run, kind: Kind): Promise<Strategy | undefined> {
  const fetched = documents.get(run) ?? new Map<string, Promise<Json | undefined>>();
  documents.set(run, fetched);
  const address = `/openapi/v3/${kind.group ? 'apis' : 'api'}/${kind.apiVersion}`;
  if (!fetched.has(address)) fetched.set(address, run.get<Json>(address));
  const document = await fetched.get(address);
  // A new CRD's document comes late. A merge patch on a built-in kind would drop others' list items.
  if (!document && isBuiltIn(kind)) throw new Error(`the server has no ${address}`);

  const path = `${collectionPath(kind, '_').replace('/_/', '/{namespace}/')}/{name}`;
  const operation = dig(document, 'paths', path, 'patch');
  if (!dig(operation, 'requestBody', 'content', strategicType)) return undefined;

  const follow = (schema: unknown): unknown => {
    const reference = dig(schema, '$ref');
    if (typeof reference === 'string') return dig(document, ...reference.split('/').slice(1));
    const inner = (dig(schema, 'allOf') as unknown[] | undefined)?.[0] ?? dig(schema, 'items');
    return inner ? follow(inner) : schema;
  };
  const strategy = (schema: unknown): Strategy => ({
    modes: (dig(schema, 'x-kubernetes-patch-strategy') as string | undefined)?.split(',') ?? [],
    mergeKey: dig(schema, 'x-kubernetes-patch-merge-key') as string | undefined,
    field: (name) =>
      strategy(dig(follow(schema), 'properties', name) ?? dig(follow(schema), 'additionalProperties')),
  });
  return strategy(dig(operation, 'responses', '200', 'content', 'application/json', 'schema'));
}
