// What only the API server can say of a life in memory.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { collectionPath } from '../../src/client/paths.js';
import { allow } from '../../src/control-plane/fixtures.js';
import { canonical } from '../../src/kind/openapi.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { digest } from '../../src/util/digest.js';
import { messageOf } from '../../src/util/errors.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import type { Fixture } from '../check/fixture.js';
import type { Resource } from './fields.js';
import type { Created } from './in-memory.js';
import { refusals } from './on-server.js';

const dryRun = '?dryRun=All&fieldValidation=Strict';

export class DryRuns {
  private readonly admitted = new LRUCache<string, Promise<KubeObject | undefined>>({ max: 500 });
  /** By a child's digest. Most edits leave most children as they were. */
  private readonly refused = new Map<string, Promise<string | undefined>>();
  private readonly limit = pLimit(4);

  constructor(private readonly fixture: Fixture) {}

  /** The resource with its defaults, as it would be stored. Undefined if the server or a webhook refuses it. */
  readonly admit = (resource: Resource): Promise<KubeObject | undefined> => {
    const { plane, namespace, resource: own } = this.fixture;
    const key = canonical(resource);
    const answer =
      this.admitted.get(key) ??
      plane
        .request<KubeObject>('POST', collectionPath(own.kind, namespace) + dryRun, resource)
        .catch(allow(...refusals));
    this.admitted.set(key, answer);
    return answer;
  };

  /** The server's refusal of any of the objects that a life in `namespace` has made. */
  readonly refusalOf = async (
    created: readonly Created[],
    namespace: string,
  ): Promise<string | undefined> => {
    const { plane, namespace: home } = this.fixture;
    const answers = created.map(({ kind, object }) => {
      const {
        uid,
        resourceVersion,
        creationTimestamp,
        generation,
        ownerReferences,
        managedFields,
        ...metadata
      } = object.metadata;
      // Digests of the namespace or of a generated value would make each child look new.
      const replacer = (key: string, value: unknown): unknown =>
        /^opkit\.dev\/(hash|child|checksum|run|generated)$/.test(key) ? '' : value;
      const text = stringify({ ...object, metadata, status: undefined }, { replacer }).replaceAll(
        namespace,
        home,
      );
      const send = (): Promise<string | undefined> => {
        const child = parse<KubeObject>(text);
        return plane.request('POST', collectionPath(kind, child.metadata.namespace) + dryRun, child).then(
          () => undefined,
          (error: { code?: number }) =>
            error.code === 404 || error.code === 409 ? undefined : `A child is invalid: ${messageOf(error)}`,
        );
      };
      const key = digest(text);
      if (!this.refused.has(key)) this.refused.set(key, this.limit(send));
      return this.refused.get(key) as Promise<string | undefined>;
    });
    return (await Promise.all(answers)).find(Boolean);
  };
}
