// Which children a child cannot do without. It must not start on one that is someone else's, or not as rendered.
import { definedKind } from '../../../converge/volumes.js';
import { groupKindOf, isBuiltIn, isCrd } from '../../../kube/groups.js';
import { isRecord } from '../../../util/json.js';
import { hasNewValue, type Child } from '../render/child.js';
import { isReferredTo, podSpecOf, referencesOf } from '../render/references.js';

/** What a namespace's Pods are to be subject to from their start. */
const podPolicies = ['NetworkPolicy.networking.k8s.io', 'LimitRange', 'ResourceQuota'];

/** `other` is of an earlier wave. */
export function needs({ object }: Child, other: Child): boolean {
  const kind = groupKindOf(other.object);
  const { name, namespace } = other.object.metadata;
  if (kind === 'Namespace') return object.metadata.namespace === name;
  if (isCrd(other.object)) return groupKindOf(object) === definedKind(other.object);
  // Any child may derive from a generated value, which changes in the next pass unless it is stored.
  if (hasNewValue(other) && other.after.length === 0) return true;
  // A webhook that has no server would refuse others' writes.
  if (object.apiVersion.startsWith('admissionregistration.k8s.io/')) return true;
  if (namespace && object.metadata.namespace && namespace !== object.metadata.namespace) return false;

  const pod = podSpecOf(object);
  if (podPolicies.includes(kind)) return !!pod || !isBuiltIn(object);
  if (!pod) return mentions({ ...object, metadata: undefined }, name);
  switch (kind) {
    case 'ServiceAccount':
      return (pod.serviceAccountName ?? pod.serviceAccount ?? 'default') === name;
    case 'PersistentVolumeClaim':
      return !!pod.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name);
    case 'PriorityClass.scheduling.k8s.io':
    case 'RuntimeClass.node.k8s.io':
      return [pod.priorityClassName, pod.runtimeClassName].includes(name);
    default:
      return (
        referencesOf({ spec: pod }).some((each) => isReferredTo(other.object, each, namespace)) ||
        (kind === 'Secret' && !!pod.imagePullSecrets?.some((each) => each.name === name))
      );
  }
}

/** Other kinds refer to an object by its name, in fields that only their own controllers know. */
function mentions(value: unknown, name: string): boolean {
  if (Array.isArray(value)) return value.some((item) => mentions(item, name));
  if (!isRecord(value)) return value === name;
  return Object.entries(value).some(
    ([key, field]) => !/^data$|labels$|selector$/i.test(key) && mentions(field, name),
  );
}
