import type { Container, EnvVar, Volume } from 'kubernetes-types/core/v1.js';
import { restrictedContainer } from '../workload/pod-security.js';
import { imageOf, type ContainerProps } from '../workload/workload.js';

export type Program = 'redis' | 'prometheus';

/** Variables for a script. One that is undefined is left out. */
export function variables(values: Readonly<Record<string, string | undefined>>): EnvVar[] {
  return Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
}

/** With no `value`, the Pod's own namespace. */
export function namespaceVariable(name: string, value?: string): EnvVar {
  return value ? { name, value } : { name, valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } };
}

export const scratchVolume: Volume = { name: 'restic-tmp', emptyDir: {} };

/** Optional, so that the script can say what is missing, and a server that has its data starts without it. */
export function secretVolume(name: string, secretName: string): Volume {
  return { name, secret: { secretName, optional: true } };
}

/** Runs `script` with the data and a scratch folder, and with `secrets`: the names of volumes, by mount path. */
export function scriptContainer(
  name: string,
  script: string,
  secrets: Readonly<Record<string, string>> = {},
): Container {
  return {
    name,
    command: ['sh', '-c', script, name],
    volumeMounts: [
      { name: 'data', mountPath: '/data' },
      { name: scratchVolume.name, mountPath: '/tmp' },
      ...Object.entries(secrets).map(([mountPath, name]) => ({ name, mountPath, readOnly: true })),
    ],
    securityContext: restrictedContainer(),
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

export function resticImage(props: ContainerProps): string {
  return imageOf(props, { image: 'restic/restic', tag: '0.18.1' });
}
