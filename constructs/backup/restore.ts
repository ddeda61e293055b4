import type { Container, PodSpec, ResourceRequirements, Volume } from 'kubernetes-types/core/v1.js';
import { parseQuantity } from '../../src/kube/quantity.js';
import type { Frozen } from '../../src/util/frozen.js';
import { resourcesOf } from '../workload/workload.js';
import { sourceOf, type ServerData } from './props.js';
import {
  namespaceVariable,
  resticImage,
  scratchVolume,
  scriptContainer,
  secretVolume,
  variables,
  type Program,
} from './restic.js';
import { restore } from './restore-scripts.js';

/** restic needs about this much for a small repository, however little the server does. */
const leastLimit = '256Mi';

interface Server extends ServerData {
  readonly program: Program;
  readonly name: string;
  /** More variables for the script. @default {} */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Containers that finish the restore. @default [] */
  readonly after?: readonly Container[];
}

/** The server's Pod, with first containers that fill its volume `data` if that is empty. */
export function withRestore(server: Server, pod: PodSpec): PodSpec {
  const { program, name, storage, after = [] } = server;
  const source = sourceOf(server);
  const backup = storage?.ephemeral ? undefined : server.backup;
  if (!source && !backup) return pod;

  const volumes = [
    ...(source ? [secretVolume('restore-secret', source.secretRef.name)] : []),
    ...(backup ? [secretVolume('backup-secret', backup.secretRef.name)] : []),
  ];
  // The server's, so that the Pod asks for no more than it did, and keeps its class of service.
  const { resources } = pod.containers[0]!;
  const container: Container = {
    ...scriptContainer('restore', restore[program], {
      ...(source && { '/etc/restic': 'restore-secret' }),
      ...(backup && { '/etc/backup': 'backup-secret' }),
    }),
    image: resticImage(source?.image || source?.tag ? source : (backup ?? {})),
    env: [
      namespaceVariable('NAMESPACE', source?.namespace),
      ...variables({
        RESTIC_REPOSITORY: source?.repository,
        SECRET: source?.secretRef.name,
        PROGRAM: program,
        NAME: source && (source.name || name),
        SNAPSHOT: source && (source.snapshot ?? 'latest'),
        ...(backup && {
          BACKUP_REPOSITORY: backup.repository,
          BACKUP_SECRET: backup.secretRef.name,
          OWN_NAME: name,
        }),
        ...server.env,
      }),
      ...(backup ? [namespaceVariable('OWN_NAMESPACE')] : []),
    ],
    resources: source?.resources ? resourcesOf(source, '128Mi') : resources,
  };
  const step = runningStep(storage?.running, container) ?? {
    containers: [source?.resources ? container : { ...container, resources: forRestic(resources) }, ...after],
    volumes: [scratchVolume, ...volumes],
  };
  return {
    ...pod,
    initContainers: [...step.containers, ...(pod.initContainers ?? [])],
    volumes: [...(pod.volumes ?? []), ...step.volumes],
  };
}

function forRestic(resources: ResourceRequirements = {}): ResourceRequirements {
  const { requests, limits } = resources;
  if (!limits?.memory || parseQuantity(limits.memory) >= parseQuantity(leastLimit)) return resources;
  return { requests: { memory: limits.memory, ...requests }, limits: { ...limits, memory: leastLimit } };
}

/** The restore step that release 0.1 gave a server with no volume, while `restoreFrom` is the same. Another would empty it. */
function runningStep(
  pod: Frozen<PodSpec> | undefined,
  wanted: Container,
): { containers: Container[]; volumes: Volume[] } | undefined {
  const live = pod?.initContainers?.find(({ name }) => name === wanted.name);
  const secretName = pod?.volumes?.find(({ name }) => name === 'restic-secret')?.secret?.secretName;
  const env = wanted.env?.slice(0, live?.env?.length);
  if (
    !live ||
    !secretName ||
    live.image !== wanted.image ||
    live.env?.some(({ value }, at) => value !== env?.[at]?.value)
  )
    return undefined;
  const { volumeMounts } = scriptContainer('restore', '', { '/etc/restic': 'restic-secret' });
  return {
    containers: [{ ...wanted, command: [...(live.command ?? [])], env, volumeMounts }],
    volumes: [scratchVolume, secretVolume('restic-secret', secretName)],
  };
}
