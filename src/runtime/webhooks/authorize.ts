// Asks the API server whether a writer holds the rights that their write demands.
import type { UserInfo } from 'kubernetes-types/authentication/v1.js';
import type { ResourceAttributes, SubjectAccessReview } from 'kubernetes-types/authorization/v1.js';
import type { Client } from '../../client/client.js';
import { discoverKinds } from '../../client/discovery.js';
import { objectPath } from '../../client/paths.js';
import { approvedAnnotation, type GuardedVersion } from '../../controller/webhook-guards.js';
import { internalsOf } from '../../kind/define.js';
import { demandsOf, type Demand } from '../../kind/guards/demands.js';
import { describeRight } from '../../kind/guards/guards.js';
import { rightTo } from '../../kind/openapi.js';
import { convert, versionsOf } from '../../kind/versions.js';
import { Role } from '../../kube/built-in.js';
import type { Kind, KubeObject } from '../../kube/kind.js';
import { editable } from '../../util/frozen.js';
import { dig, isRecord, type Json } from '../../util/json.js';
import { admissionReview, maxAdmissionBytes, objectIn, requestOf } from './review.js';
import { HttpError, type Endpoint } from './server.js';

const maxRefusals = 10;
/** Each is a request to the API server. */
const maxReviews = 300;

interface Write {
  readonly object: KubeObject;
  readonly stored?: KubeObject;
}

/** Answers the AdmissionReviews of one version. `manager` is the operator's own user, which is not checked. */
export function authorizeEndpoint(version: GuardedVersion, client: Client, manager: string): Endpoint {
  return {
    maxBytes: maxAdmissionBytes,
    async answer(review, signal) {
      const request = requestOf(review, admissionReview);
      const user = (isRecord(request.userInfo) ? request.userInfo : {}) as UserInfo;
      if (!user.username) throw new HttpError(400, 'The request has no userInfo.username');
      const write = await writeIn(request, version, client, signal);
      const refusals =
        user.username === manager
          ? []
          : await refusalsOf(write, version, accessOf(user, client, signal), kindsOf(client, signal));
      const status = {
        code: 403,
        reason: 'Forbidden',
        message: `${user.username} lacks a right: ${refusals.join('. ')}`,
      };
      const verdict = refusals.length === 0 ? { allowed: true } : { allowed: false, status };
      return { ...admissionReview, response: { uid: request.uid, ...verdict } };
    },
  };
}

async function writeIn(
  request: Json,
  { kind }: GuardedVersion,
  client: Client,
  signal: AbortSignal,
): Promise<Write> {
  if (request.subResource !== 'scale') {
    const stored = request.operation === 'CREATE' ? undefined : objectIn(request, 'oldObject', kind);
    const object = objectIn(request, 'object', kind);
    const [approval, earlier] = [object, stored].map(
      (each) => each?.metadata.annotations?.[approvedAnnotation],
    );
    return { object, stored: approval && approval !== earlier ? undefined : stored };
  }
  // A Scale holds only the count, so the write is worked out from the resource.
  const scale = objectIn(request, 'object', { apiVersion: 'autoscaling/v1', kind: 'Scale' });
  const scaled = versionsOf(kind).find(
    ({ version }) => version === dig(request, 'requestResource', 'version'),
  );
  const steps = scaled && internalsOf(scaled).props.scale?.spec.split('.');
  if (!steps) throw new HttpError(400, 'request.requestResource has no scale subresource');
  const { namespace, name } = scale.metadata;
  const stored = await client.request<KubeObject>({ path: objectPath(scaled, namespace, name), signal });
  const object = editable(stored);
  const parent = steps
    .slice(0, -1)
    .reduce((outer, step) => (outer[step] ??= {}) as Json, object as object as Json);
  parent[steps.at(-1)!] = dig(scale, 'spec', 'replicas') ?? 0;
  return { object: convert(kind, object, kind.apiVersion), stored: convert(kind, stored, kind.apiVersion) };
}

type Access = (resourceAttributes: ResourceAttributes) => Promise<boolean>;

function accessOf({ username, uid, groups, extra }: UserInfo, client: Client, signal: AbortSignal): Access {
  const answers = new Map<string, boolean>();
  return async (resourceAttributes) => {
    const key = JSON.stringify(resourceAttributes);
    if (!answers.has(key)) {
      if (answers.size >= maxReviews)
        throw new HttpError(
          400,
          `The write names over ${maxReviews} objects; it needs the right to all of their kind`,
        );
      const { status } = await client.request<SubjectAccessReview>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body: { spec: { user: username, uid, groups, extra, resourceAttributes } },
        signal,
      });
      answers.set(key, status?.allowed === true);
    }
    return answers.get(key)!;
  };
}

type Discovery = (apiVersion: string) => Promise<Kind[]>;

function kindsOf(client: Client, signal: AbortSignal): Discovery {
  const found = new Map<string, Kind[]>();
  return async (apiVersion) => {
    if (!found.has(apiVersion)) {
      if (found.size >= maxReviews) throw new HttpError(400, `The write has over ${maxReviews} API versions`);
      found.set(apiVersion, await discoverKinds(client.transport, apiVersion, signal));
    }
    return found.get(apiVersion)!;
  };
}

/** The right to the object's own kind, both where the resource is and where the object says that it goes. */
async function demandsOfEmbedded(demand: Demand, kindsIn: Discovery): Promise<Demand[]> {
  const { right, value } = demand;
  const served = await kindsIn(String(dig(value, 'apiVersion')));
  const kind = served.find((each) => each.kind === dig(value, 'kind'));
  // The API server lets nobody grant what they do not hold, but it would check the operator, not the writer.
  if (!kind || kind.group === Role.group) return [{ ...demand, right: { ...right, embedded: false } }];
  const own = { ...demand, right: rightTo(right.verb, kind) };
  const namespace = dig(value, 'metadata', 'namespace');
  return kind.namespaced && namespace && typeof namespace === 'string' ? [own, { ...own, namespace }] : [own];
}

async function refusalsOf(
  { object, stored }: Write,
  { kind, guards }: GuardedVersion,
  may: Access,
  kindsIn: Discovery,
): Promise<string[]> {
  const refusals: string[] = [];
  for (const guard of guards) {
    const demands: Demand[] = [];
    for (const demand of demandsOf(guard, object, stored))
      demands.push(...(demand.right.embedded ? await demandsOfEmbedded(demand, kindsIn) : [demand]));
    for (const demand of demands) {
      const {
        right,
        name,
        namespace: named = kind.namespaced ? object.metadata.namespace : undefined,
      } = demand;
      const namespace = right.namespaced ? named : undefined;
      const toAll = { verb: right.verb, group: right.group, resource: right.resource, namespace };
      if ((await may(toAll)) || (name && (await may({ ...toAll, name })))) continue;
      if (refusals.push(describeDemand({ ...demand, namespace })) === maxRefusals) return refusals;
    }
  }
  return refusals;
}

function describeDemand({ path, namedBy, right, name, namespace }: Demand): string {
  const place = namespace ? `in namespace ${namespace}` : 'at the cluster scope';
  const needs = `${describeRight(right)}${name ? ` ${JSON.stringify(name)}` : ''} ${place}`;
  return `${path} needs ${needs}${namedBy ? `, which ${namedBy} names` : ''}`;
}
