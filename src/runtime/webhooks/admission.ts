import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../../controller/define.js';
import { settingsHandles } from '../../controller/settings.js';
import type { Admission } from '../../controller/webhook.js';
import type { Route } from '../../controller/webhook-plan.js';
import { isCustomKind } from '../../kind/define.js';
import { admit } from '../../kind/validate/admit.js';
import { describeObject, type Kind, type KubeObject, type StoredObject } from '../../kube/kind.js';
import { explain, messageOf } from '../../util/errors.js';
import { stringify } from '../../util/exact-json.js';
import { editable } from '../../util/frozen.js';
import { isRecord } from '../../util/json.js';
import { unlessAborted } from '../../util/wait.js';
import { redactedLog } from '../redacted-log.js';
import { Redactor } from '../redactor.js';
import { patchBetween } from './patch.js';
import { readersFor, type ObjectSource } from './readers.js';
import { admissionReview, maxAdmissionBytes, objectIn, requestOf } from './review.js';
import { HttpError, type Endpoint } from './server.js';

const maxReported = 100;

type Request = Pick<Admission, 'operation' | 'old' | 'dryRun' | 'user'> & { readonly object: KubeObject };

interface Fault {
  readonly field: string;
  readonly message: string;
}

/** Answers the AdmissionReviews of one route. */
export function admissionEndpoint(route: Route, log: Log, source: ObjectSource): Endpoint {
  return {
    maxBytes: maxAdmissionBytes,
    async answer(review, signal) {
      const raw = requestOf(review, admissionReview);
      const verdict = await decide(route, readRequest(raw, route.webhook.kind), log, source, signal);
      return { ...admissionReview, response: { uid: raw.uid, ...verdict } };
    },
  };
}

function readRequest(raw: Record<string, unknown>, kind: Kind): Request {
  const { operation } = raw;
  if (operation !== 'CREATE' && operation !== 'UPDATE' && operation !== 'DELETE')
    throw new HttpError(400, 'request.operation is not CREATE, UPDATE or DELETE');
  const old = operation === 'CREATE' ? undefined : (objectIn(raw, 'oldObject', kind) as StoredObject);
  const { username, groups } = isRecord(raw.userInfo) ? raw.userInfo : {};
  return {
    operation,
    old,
    object: old && operation === 'DELETE' ? old : objectIn(raw, 'object', kind),
    dryRun: raw.dryRun === true,
    user: {
      name: typeof username === 'string' ? username : '',
      groups: Array.isArray(groups) ? groups.filter((group) => typeof group === 'string') : [],
    },
  };
}

function withoutBookkeeping(object: object & { readonly metadata: object }): object {
  const { finalizers, managedFields, resourceVersion, ...metadata } =
    object.metadata as KubeObject['metadata'];
  return { ...object, metadata };
}

async function decide(
  route: Route,
  { object, ...request }: Request,
  log: Log,
  source: ObjectSource,
  gone: AbortSignal,
): Promise<object> {
  const { kind, definition } = route.webhook;
  const { operation, old } = request;
  const mutating = route.type === 'mutate';
  const name = mutating ? 'default' : operation === 'DELETE' ? 'validateDelete' : 'validate';
  // An object stored before a rule was made must still lose its finalizers, and be rewritten by a migration.
  const unchanged =
    operation === 'UPDATE' && old && isDeepStrictEqual(withoutBookkeeping(old), withoutBookkeeping(object));
  if (unchanged || !route.operations.includes(operation)) return { allowed: true };

  const faults: Fault[] = [];
  const warnings = new Set<string>();
  const { generateName, name: objectName = generateName, namespace } = object.metadata;
  const subject = describeObject({ kind: kind.kind, metadata: { name: objectName, namespace } });
  const draft = mutating ? editable(object) : object;
  const secrets = new Redactor();
  for (const each of [object, old]) secrets.track(each);
  const tracked: ObjectSource = {
    ...source,
    find: async (...args) => secrets.track(await source.find(...args)),
  };
  try {
    await within(definition.timeoutSeconds, gone, (signal) =>
      definition[name]?.(
        draft,
        {
          ...request,
          signal,
          log: redactedLog(log, secrets, { webhook: route.path, object: subject }),
          refuse(field, problem) {
            const message = problem.startsWith(`${field} `) ? problem.slice(field.length + 1) : problem;
            faults.push({ field, message });
          },
          // The API server drops a warning that holds a control character.
          warn: (message) => void warnings.add(message.replace(/\p{Cc}+/gu, ' ')),
        },
        {
          ...readersFor(definition.uses, tracked, {
            namespace: kind.namespaced ? namespace : undefined,
            signal,
          }),
          ...settingsHandles(definition, (text) => secrets.trackText(text)),
        },
      ),
    );
  } catch (cause) {
    // The function failed on an invalid object, for which the API server is about to give a better error.
    if (mutating && isCustomKind(kind) && admit(kind, object).issues.length > 0) return { allowed: true };
    // The sender gets the error's message. Its causes go only to the log.
    const message = messageOf(cause);
    const behind = explain(cause).replace(message, '').replace(/^: /, '');
    throw new Error(`${subject}: ${name} failed: ${secrets.redact(message)}`, {
      cause: secrets.redact(behind),
    });
  }

  const common = warnings.size > 0 ? { warnings: [...warnings].slice(0, maxReported) } : {};
  if (faults.length > 0) {
    const causes = faults.slice(0, maxReported).map((fault) => ({ reason: 'FieldValueInvalid', ...fault }));
    const message = `${subject}: ${causes.map(({ field, message }) => `${field} ${message}`).join('. ')}`;
    const details = { group: kind.group, kind: kind.kind, name: objectName, causes };
    return { ...common, allowed: false, status: { code: 422, reason: 'Invalid', message, details } };
  }
  const patch = mutating ? patchBetween(object, editable(draft)) : [];
  if (patch.length === 0) return { ...common, allowed: true };
  const encoded = Buffer.from(stringify(patch)).toString('base64');
  return { ...common, allowed: true, patchType: 'JSONPatch', patch: encoded };
}

async function within(
  seconds: number,
  gone: AbortSignal,
  work: (signal: AbortSignal) => unknown,
): Promise<void> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(new Error(`it took over ${seconds} s`)), seconds * 1000);
  gone.addEventListener('abort', () => stop.abort(gone.reason));
  try {
    await unlessAborted(Promise.resolve(work(stop.signal)), stop.signal);
  } finally {
    clearTimeout(timer);
  }
}
