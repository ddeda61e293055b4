import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { PodSpec, ResourceRequirements } from 'kubernetes-types/core/v1.js';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Role,
  RoleBinding,
  Service,
  ServiceAccount,
  StatefulSet,
} from '../src/kube/built-in.js';
import { DURATION, parseDuration } from '../src/kube/duration.js';
import { isBuiltInGroup } from '../src/kube/groups.js';
import type { Kind } from '../src/kube/kind.js';
import { DNS_LABEL, NAMESPACE_NAME } from '../src/kube/names.js';
import { problemWithSource } from '../src/util/git-source.js';
import { Manifest } from './manifest.js';
import { restrictedContainer, restrictedPod } from './workload/pod-security.js';
import { podProblems, podTemplate, type PodSettings } from './workload/pod-settings.js';
import { throwIfAny } from './workload/problems.js';
import type { SecretKey } from './workload/workload.js';

export interface GitSyncProps extends PodSettings {
  /** The repository's `https://` address. */
  readonly repository: string;
  /** An image that holds `/app/sync.js`. */
  readonly image: string;
  /** The kinds that it may manage. It gets no right to any other. */
  readonly kinds: readonly Kind[];
  /** A branch, a tag or a whole commit hash. @default - the repository's default branch */
  readonly ref?: string;
  /** A file, or a folder that is read with all folders in it. @default '.' */
  readonly path?: string;
  /** The name of its objects. @default 'git-sync' */
  readonly name?: string;
  /** Where it runs. @default - the chart's */
  readonly namespace?: string;
  /**
   * The namespaces that it may manage. The first takes objects that name none, and holds the ApplySet.
   * @default - the one it runs in
   */
  readonly namespaces?: readonly string[] | 'all';
  /** The token for a private repository. @default - the repository is public */
  readonly token?: SecretKey;
  /** The user that goes with the token. @default 'x-access-token' */
  readonly username?: string;
  /** The secret that GitHub signs deliveries with. @default - it only polls */
  readonly webhookSecret?: SecretKey;
  /** How often it polls, from `1s` to `24h`. @default '1m' */
  readonly interval?: string;
  /** Deletes objects that leave the repository. @default false */
  readonly prune?: boolean;
  /** Lets pruning delete these too. @default [] */
  readonly allowPrune?: readonly ('namespaces' | 'crds' | 'volumes')[];
  /** Takes back fields that others have changed. @default false */
  readonly forceConflicts?: boolean;
  /** @default 'my-github-webhook-controller' */
  readonly fieldManager?: string;
  /** @default - requests of 50m and 128Mi, and a limit of 512Mi */
  readonly resources?: ResourceRequirements;
}

const ports = { webhook: 8080, status: 8081 };
const defaultResources = { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } };

/** Runs `opkit sync`, with rights to just the kinds and namespaces that it may manage. */
export class GitSync extends Construct {
  /** The name of its Deployment, Service and ServiceAccount. */
  readonly name: string;
  readonly namespace: string;

  constructor(scope: Construct, id: string, props: GitSyncProps) {
    super(scope, id);
    const { name = 'git-sync', namespace = Chart.of(this).namespace ?? '' } = props;
    this.name = name;
    this.namespace = namespace;
    const problem = problemWith({ ...props, name, namespace });
    if (problem) throw new Error(`GitSync ${name}: ${problem}`);
    throwIfAny(`GitSync ${name}`, podProblems('', props));

    const { namespaces = [namespace] } = props;
    const home = (namespaces !== 'all' && namespaces[0]) || namespace;
    const labels = { 'opkit.dev/git-sync': name };
    const metadata = { name, namespace, labels };
    new Manifest(this, 'account', ServiceAccount, { metadata });
    this.addRoles(props, namespaces, home);
    new Manifest(this, 'deployment', Deployment, {
      metadata,
      spec: {
        replicas: 1,
        // Two at once could apply different commits over each other.
        strategy: { type: 'Recreate' },
        selector: { matchLabels: labels },
        template: podTemplate(props, { metadata: { labels }, spec: podSpec(this, home, props) }),
      },
    });
    new Manifest(this, 'service', Service, {
      metadata,
      spec: {
        selector: labels,
        ports: portsOf(props).map((port) => ({ name: port, port: ports[port], targetPort: port })),
      },
    });
  }

  private addRoles(props: GitSyncProps, namespaces: readonly string[] | 'all', home: string): void {
    const { kinds, prune } = props;
    const rule = ({ group, plural }: Kind, verbs: string[]): PolicyRule => ({
      apiGroups: [group],
      resources: [plural],
      verbs,
    });
    // The rules by namespace. Those under undefined hold in the whole cluster.
    const roles = new Map<string | undefined, Map<string, PolicyRule>>();
    const grant = (where: string | undefined, granted: PolicyRule): void =>
      void roles.set(
        where,
        (roles.get(where) ?? new Map<string, PolicyRule>()).set(JSON.stringify(granted), granted),
      );

    for (const kind of kinds) {
      for (const where of kind.namespaced && namespaces !== 'all' ? namespaces : [undefined]) {
        grant(where, rule(kind, ['create', ...(prune ? ['delete'] : []), 'get', 'list', 'patch']));
        // Before it deletes an object, it looks for volumes that would go with it.
        if (prune) grant(where, rule(PersistentVolumeClaim, ['list']));
        if (prune && !isBuiltInGroup(kind.group)) grant(where, rule(StatefulSet, ['list']));
      }
    }
    if (prune) {
      // RBAC cannot limit a create to one name.
      grant(home, rule(ConfigMap, ['create']));
      grant(home, { ...rule(ConfigMap, ['get', 'patch']), resourceNames: [applySetName(this)] });
    }

    const name = `${this.namespace}.${this.name}`;
    const subjects = [{ kind: 'ServiceAccount', name: this.name, namespace: this.namespace }];
    for (const [namespace, rules] of roles) {
      const role = namespace ? Role : ClusterRole;
      const metadata = { name, namespace };
      const id = namespace ? `in-${namespace}` : 'everywhere';
      new Manifest(this, `role-${id}`, role, { metadata, rules: [...rules.values()] });
      const roleRef = { apiGroup: role.group, kind: role.kind, name };
      new Manifest(this, `binding-${id}`, namespace ? RoleBinding : ClusterRoleBinding, {
        metadata,
        roleRef,
        subjects,
      });
    }
  }
}

type Named = { readonly name: string; readonly namespace: string };

/** Two of one name in different namespaces may manage the same one, and must not prune each other's objects. */
function applySetName({ name, namespace }: Named): string {
  return `${namespace}.${name}.applyset`;
}

function portsOf({ webhookSecret }: GitSyncProps): (keyof typeof ports)[] {
  return webhookSecret ? ['webhook', 'status'] : ['status'];
}

function problemWith(props: GitSyncProps & Named): string | undefined {
  const { name, namespace, namespaces = [namespace], kinds, interval = '1m', image } = props;
  const unusable = problemWithSource({ ...props, hasToken: !!props.token });
  if (unusable) return unusable;
  if (!DNS_LABEL.test(name))
    return 'name must be up to 63 lower-case letters, digits and "-", starting with a letter';
  if (!namespace) return 'it has no namespace; set namespace, here or on the chart';
  if (namespaces.length === 0) return "namespaces is empty; name one, or use 'all'";
  const bad = [namespace, ...(namespaces === 'all' ? [] : namespaces)].find(
    (each) => !NAMESPACE_NAME.test(each),
  );
  if (bad !== undefined) return `"${bad}" is not the name of a namespace`;
  if (kinds.length === 0) return 'kinds is empty; list the kinds that the repository holds';
  if (!/^\S+$/.test(image)) return `image is "${image}"; use a name such as demo:1.0.0`;
  const milliseconds = DURATION.test(interval) ? parseDuration(interval) : 0;
  if (milliseconds < 1000 || milliseconds > 86_400_000) return `interval is "${interval}"; use 1s to 24h`;
  return undefined;
}

function podSpec(named: Named, home: string, props: GitSyncProps): PodSpec {
  const secrets = Object.entries({ token: props.token, 'webhook-secret': props.webhookSecret }).flatMap(
    ([use, secret]) => (secret ? [{ use, secret, folder: `/etc/opkit/${use}` }] : []),
  );
  const flags = {
    repository: props.repository,
    ref: props.ref,
    path: props.path,
    namespace: home,
    username: props.username,
    interval: props.interval,
    'field-manager': props.fieldManager,
    'force-conflicts': props.forceConflicts,
    prune: props.prune,
    applyset: props.prune && `configmap/${applySetName(named)}`,
    'allow-prune': props.allowPrune?.join(),
    ...Object.fromEntries(secrets.map(({ use, folder }) => [`${use}-file`, `${folder}/value`])),
  };
  // The kubelet expands $(NAME) in arguments, and reads $$ as $.
  const args = Object.entries(flags).flatMap(([flag, value]) =>
    value ? [`--${flag}=${value}`.replaceAll('$', '$$$$')] : [],
  );
  const probe = { httpGet: { path: '/healthz', port: 'status' }, timeoutSeconds: 5 };
  return {
    serviceAccountName: named.name,
    securityContext: restrictedPod(65532),
    containers: [
      {
        name: 'sync',
        image: props.image,
        command: ['node', '/app/sync.js'],
        args: [...args, '--recursive'],
        ports: portsOf(props).map((name) => ({ name, containerPort: ports[name] })),
        // Ready even while a commit is bad, or the push that mends it could not be delivered.
        readinessProbe: probe,
        // Reading a large commit keeps the process busy for a while.
        livenessProbe: { ...probe, periodSeconds: 20, failureThreshold: 6 },
        resources: props.resources ?? defaultResources,
        securityContext: restrictedContainer(),
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts: [
          { name: 'tmp', mountPath: '/tmp' },
          ...secrets.map(({ use, folder }) => ({ name: use, mountPath: folder, readOnly: true })),
        ],
      },
    ],
    volumes: [
      { name: 'tmp', emptyDir: { sizeLimit: '512Mi' } },
      ...secrets.map(({ use, secret }) => ({
        name: use,
        secret: { secretName: secret.name, items: [{ key: secret.key, path: 'value' }], defaultMode: 0o440 },
      })),
    ],
  };
}
