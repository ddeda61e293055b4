// What the API server does to an object between `kubectl apply` and a controller, but for CEL rules.
import { applyPatch, type Operation } from 'rfc6902';
import type { Operator } from '../../src/controller/operator.js';
import { planWebhooks, type Route } from '../../src/controller/webhook-plan.js';
import type { CustomKind } from '../../src/kind/define.js';
import { admit, type Issue } from '../../src/kind/validate/admit.js';
import { convert, versionsOf } from '../../src/kind/versions.js';
import { isOfKind } from '../../src/kube/groups.js';
import { describeObject, type Kind, type KubeObject, type StoredObject } from '../../src/kube/kind.js';
import { compileSelector } from '../../src/kube/selector.js';
import { admissionEndpoint } from '../../src/runtime/webhooks/admission.js';
import type { ObjectSource } from '../../src/runtime/webhooks/readers.js';
import { parse } from '../../src/util/exact-json.js';
import { editable } from '../../src/util/frozen.js';
import { silent } from '../../src/runtime/pass/alone.js';

interface Review {
  readonly response: {
    readonly allowed: boolean;
    readonly status?: { readonly message: string };
    readonly warnings?: readonly string[];
    readonly patch?: string;
  };
}

/** `given` as it would be stored: defaulted and checked by its schema and by the operator's webhooks, which can read the rest of `input`. */
export async function admitted(
  operator: Operator,
  given: KubeObject,
  input: readonly KubeObject[],
  warn: (message: string) => void,
): Promise<KubeObject> {
  const family = operator.kinds.find((kind) => isOfKind(kind, given));
  const version = family && versionOf(family, given);
  const refuse = (issues: readonly Issue[]): void => {
    if (issues.length > 0)
      throw new Error(`${describeObject(given)}: ${issues.map(({ message }) => message).join('. ')}`);
  };
  let object = given;
  if (version) {
    // Unknown fields are refused as the object is read. Any other fault, a webhook may yet mend.
    const lenient = admit(version, given);
    const known = new Set(lenient.issues.map(({ message }) => message));
    refuse(admit(version, given, { strict: true }).issues.filter(({ message }) => !known.has(message)));
    object = lenient.value;
  }

  const inVersion = (each: KubeObject, { apiVersion }: Pick<Kind, 'apiVersion'>): KubeObject =>
    family ? convert(family, each, apiVersion) : each;
  const source = inputSource(operator, input, given);
  const call = async (type: Route['type']): Promise<void> => {
    for (const route of planWebhooks(operator, operator.name).routes) {
      const { kind, definition } = route.webhook;
      const selects = compileSelector(definition.objectSelector ?? '');
      if (route.type !== type || !isOfKind(kind, object) || !selects(object.metadata.labels)) continue;
      if (!route.operations.includes('CREATE')) continue;
      if (definition.matchConditions?.length)
        warn(
          `${describeObject(object)}: webhook ${route.name} is run as if its matchConditions held; only an API server can judge them`,
        );
      object = inVersion(await review(route, inVersion(object, kind), source, warn), given);
    }
  };
  await call('mutate');
  if (version) {
    const { value, issues } = admit(version, object);
    refuse(issues);
    object = value;
  }
  await call('validate');
  return object;
}

/** The input as if it were stored, with its schemas' defaults, but for the object that is about to be. */
function inputSource(operator: Operator, input: readonly KubeObject[], given: KubeObject): ObjectSource {
  const within = (kind: Kind, namespace: string | undefined): KubeObject[] =>
    input.filter(
      (each) =>
        each !== given && isOfKind(kind, each) && (!namespace || each.metadata.namespace === namespace),
    );
  const stored = (kind: Kind, object: KubeObject): StoredObject => {
    const family = operator.kinds.find((each) => isOfKind(each, object));
    const whole = family
      ? convert(family, admit(versionOf(family, object), object).value, kind.apiVersion)
      : object;
    return editable(whole) as StoredObject;
  };
  return {
    find(kind, name, { namespace }) {
      const found = within(kind, namespace).find(({ metadata }) => metadata.name === name);
      return Promise.resolve(found && stored(kind, found));
    },
    list(kind, labelSelector, { namespace }) {
      const selects = compileSelector(labelSelector);
      return within(kind, namespace)
        .filter(({ metadata }) => selects(metadata.labels))
        .map((each) => stored(kind, each));
    },
  };
}

function versionOf(family: CustomKind, object: KubeObject): CustomKind {
  const versions = versionsOf(family);
  const found = versions.find(({ apiVersion }) => apiVersion === object.apiVersion);
  if (found) return found;
  const known = versions.map(({ apiVersion }) => apiVersion).join(' or ');
  throw new Error(`${describeObject(object)}: apiVersion is ${object.apiVersion}; use ${known}`);
}

async function review(
  route: Route,
  object: KubeObject,
  source: ObjectSource,
  warn: (message: string) => void,
): Promise<KubeObject> {
  const request = { uid: 'render', operation: 'CREATE', dryRun: true, object: editable(object) };
  const { response } = (await admissionEndpoint(route, silent, source).answer(
    { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request },
    new AbortController().signal,
  )) as Review;
  for (const warning of response.warnings ?? []) warn(`${describeObject(object)}: ${warning}`);
  if (!response.allowed) throw new Error(response.status?.message);
  const patched = editable(object);
  if (response.patch)
    applyPatch(patched, parse<Operation[]>(Buffer.from(response.patch, 'base64').toString()));
  return patched;
}
