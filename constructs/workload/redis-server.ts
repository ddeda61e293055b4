import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { Service } from '../../src/kube/built-in.js';
import { dataProblems, type DataProps } from '../backup/props.js';
import { publishRedisTags } from '../backup/backup-scripts.js';
import { withRedisBackup } from '../backup/redis.js';
import { Manifest } from '../manifest.js';
import { restrictedContainer, restrictedPod } from './pod-security.js';
import { podProblems, type PodSettings } from './pod-settings.js';
import { labelProblems, resourceProblems, throwIfAny, type Problem } from './problems.js';
import { maxmemoryArgs, maxmemoryProblems, type RedisMemoryProps } from './redis-memory.js';
import { addStatefulWorkload, serverImage, storageProblems, type StorageProps } from './storage.js';
import {
  resourcesOf,
  workloadNames,
  type ContainerProps,
  type IdentityProps,
  type SecretKey,
  type WorkloadNames,
} from './workload.js';

export interface RedisServerProps
  extends IdentityProps, ContainerProps, RedisMemoryProps, PodSettings, DataProps {
  /** The password that clients must give. Redis does not start with an empty one. */
  readonly passwordSecretRef: SecretKey;
  /** @default 6379 */
  readonly port?: number;
  /** @default - a volume of 1Gi */
  readonly storage?: StorageProps;
  /** Loads the modules that the image ships, such as JSON, search and time series. @default false */
  readonly modules?: boolean;
}

// The password goes in on standard input, each byte in hex: no process list shows it, and no character in it
// can be taken for configuration. Redis would take an empty one for "ask for none".
const start = String.raw`if [ -z "$REDISCLI_AUTH" ]; then
  echo 'The password in the Secret is empty; set one' >&2
  exit 1
fi
hex=$(printf %s "$REDISCLI_AUTH" | od -An -v -tx1 | tr -d ' \n' | sed 's/../\\x&/g')
exec redis-server - "$@" <<END
requirepass "$hex"
END
`;

// The official image keeps them here. Its entry point, which would load them, is not run.
const loadModules = String.raw`for module in /usr/local/lib/redis/modules/*.so; do
  if [ ! -e "$module" ]; then
    echo 'The image has no modules in /usr/local/lib/redis/modules; use that of Redis 8, or turn modules off' >&2
    exit 1
  fi
  set -- "$@" --loadmodule "$module"
done
`;

/** One Redis that requires a password: a StatefulSet, its Service and its volume. */
export class RedisServer extends Construct {
  /** The names and labels that its objects get. */
  static names(props: IdentityProps): WorkloadNames {
    return workloadNames('redis', props);
  }

  /** What the constructor would throw for. */
  static check(props: Omit<RedisServerProps, 'name' | 'passwordSecretRef'>): Problem[] {
    return [
      ...labelProblems('labels', props.labels),
      ...resourceProblems('resources', props),
      ...maxmemoryProblems(props),
      ...podProblems('', props),
      ...storageProblems('', props.storage),
      ...dataProblems('', props),
    ];
  }

  /** `host:port`, for clients in the cluster. */
  readonly endpoint: string;

  constructor(scope: Construct, id: string, props: RedisServerProps) {
    super(scope, id);
    throwIfAny(`RedisServer ${props.name}`, RedisServer.check(props));
    const { port = 6379, passwordSecretRef, storage } = props;
    const names = RedisServer.names(props);
    const { namespace } = Chart.of(this);
    this.endpoint = `${names.service}${namespace ? `.${namespace}.svc` : ''}:${port}`;

    new Manifest(this, 'service', Service, {
      metadata: { name: names.service, labels: names.labels },
      spec: { selector: names.selector, ports: [{ name: 'redis', port, targetPort: 'redis' }] },
    });
    const image = serverImage(props, { image: 'redis', tag: '8.2.10', earlierTags: ['8.2.9'] });
    const modules = props.modules ? loadModules : '';
    const tags = props.backup && !storage?.ephemeral ? publishRedisTags : '';
    const server = { ...props, host: names.service, port, loadModules: modules };
    addStatefulWorkload(this, {
      names,
      storage,
      settings: props,
      pod: withRedisBackup(this, server, {
        automountServiceAccountToken: false,
        enableServiceLinks: false,
        securityContext: restrictedPod(999),
        containers: [
          {
            name: 'redis',
            image,
            command: ['sh', '-ec', modules + tags + start, 'redis'],
            args: [
              '--port',
              String(port),
              '--dir',
              '/data',
              '--appendonly',
              'yes',
              '--save',
              '',
              ...maxmemoryArgs(props),
            ],
            // redis-cli reads this name, so the probe and `kubectl exec` need no password on their command line.
            env: [{ name: 'REDISCLI_AUTH', valueFrom: { secretKeyRef: passwordSecretRef } }],
            ports: [{ name: 'redis', containerPort: port }],
            // Redis listens while it loads its data, but answers PING with an error until it is done.
            livenessProbe: { tcpSocket: { port: 'redis' }, periodSeconds: 20, timeoutSeconds: 5 },
            readinessProbe: {
              exec: { command: ['sh', '-c', `redis-cli -h 127.0.0.1 -p ${port} ping | grep -qx PONG`] },
              periodSeconds: 5,
              timeoutSeconds: 5,
            },
            resources: resourcesOf(props, '128Mi'),
            volumeMounts: [{ name: 'data', mountPath: '/data' }],
            securityContext: restrictedContainer(),
            terminationMessagePolicy: 'FallbackToLogsOnError',
          },
        ],
      }),
    });
  }
}
