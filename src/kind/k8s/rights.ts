// The rights that each of Kubernetes' own types demands of its writer: those they would need to use it themselves.
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Pod,
  Role,
  RoleBinding,
  Secret,
} from '../../kube/built-in.js';
import { rightTo, type FieldRight } from '../openapi.js';
import type { Definition, FieldType } from './k8s.js';

interface Rights {
  readonly rights?: FieldRight[];
  /** Whether they stand for all inside it. Each right costs a webhook, so the ones that add nothing are left out. */
  readonly covers?: boolean;
  readonly destination?: true;
}

type Lookup = (name: string) => Definition | undefined;

const createPods = rightTo('create', Pod);
const bindRoles = [rightTo('bind', Role), { ...rightTo('bind', ClusterRole), namespaced: true }];
const secretIn = (name: string): Rights => ({ rights: [rightTo('get', Secret, { name })] });
const configMap: Rights = { rights: [rightTo('get', ConfigMap, { name: 'name' })] };

// Whoever may create Pods may already use every Secret, account, claim and priority class of the namespace.
const code: Rights = { rights: [createPods], covers: true, destination: true };

/** What says where a Pod runs, or what it may do there. */
const POD_SETTING = new RegExp(
  [
    'Affinity(Term)?$|^NodeSelector(Term)?$|^(PreferredSchedulingTerm|Toleration|TopologySpreadConstraint)$',
    'SecurityContext|^(Capabilities|SELinuxOptions|SeccompProfile|AppArmorProfile|Sysctl)$',
    'VolumeSource$|^(VolumeMount|VolumeDevice|ServiceAccountTokenProjection|PodCertificateProjection)$',
    '^(HostAlias|PodDNSConfig|PodResourceClaim)$',
  ].join('|'),
);

const byName: Record<string, Rights> = {
  PodTemplateSpec: code,
  PodSpec: code,
  Container: code,
  EphemeralContainer: code,
  ExecAction: code,
  ContainerPort: { rights: [{ ...createPods, at: 'hostPort' }] },
  // A variable can say where a program sends its credentials.
  EnvVar: { destination: true },
  Volume: {
    rights: [
      { ...createPods, except: ['name', 'emptyDir', 'downwardAPI', 'secret', 'configMap'] },
      rightTo('get', Secret, { at: 'secret', name: 'secretName' }),
      rightTo('get', ConfigMap, { at: 'configMap', name: 'name' }),
    ],
    covers: true,
  },
  EmptyDirVolumeSource: {},
  DownwardAPIVolumeSource: {},

  SecretKeySelector: secretIn('name'),
  SecretEnvSource: secretIn('name'),
  SecretProjection: secretIn('name'),
  SecretVolumeSource: secretIn('secretName'),
  IngressTLS: secretIn('secretName'),
  SecretReference: { rights: [rightTo('get', Secret, { name: 'name', namespace: 'namespace' })] },
  ConfigMapKeySelector: configMap,
  ConfigMapEnvSource: configMap,
  ConfigMapProjection: configMap,
  ConfigMapVolumeSource: configMap,

  // RBAC lets nobody grant what they do not hold, unless they have these verbs.
  PolicyRule: { rights: [rightTo('escalate', Role)] },
  RoleRef: { rights: bindRoles },
  Subject: { rights: [rightTo('create', RoleBinding)] },
  Role: { rights: [rightTo('create', Role), rightTo('escalate', Role)], covers: true },
  ClusterRole: { rights: [rightTo('create', ClusterRole), rightTo('escalate', ClusterRole)], covers: true },
  ClusterRoleBinding: {
    rights: [rightTo('create', ClusterRoleBinding), rightTo('bind', ClusterRole)],
    covers: true,
  },
  RoleBinding: { rights: [rightTo('create', RoleBinding), ...bindRoles], covers: true },
};

function holdsPod(type: FieldType, lookup: Lookup): boolean {
  if (typeof type !== 'string') return false;
  return (
    type === 'PodSpec' ||
    ['spec', 'template', 'jobTemplate'].some((key) => {
      const inner = lookup(type)?.fields[key];
      return inner !== undefined && holdsPod(inner, lookup);
    })
  );
}

export function rightsOf(name: string, lookup: Lookup): Rights {
  if (Object.hasOwn(byName, name)) return byName[name]!;
  // An empty one does nothing, and is what Helm charts write by default.
  if (POD_SETTING.test(name)) return { rights: [{ ...createPods, except: [] }], covers: true };
  const { resource } = lookup(name)!;
  // A workload does only what its Pods do, and their template demands the right to that.
  if (!resource || holdsPod(name, lookup)) return {};
  return { rights: [rightTo('create', resource)], covers: true };
}
