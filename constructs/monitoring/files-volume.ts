import type { Construct } from 'constructs';
import type { Volume } from 'kubernetes-types/core/v1.js';
import { ConfigMap, Secret } from '../../src/kube/built-in.js';
import { Manifest } from '../manifest.js';
import type { WorkloadNames } from '../workload/workload.js';

interface FilesProps {
  readonly names: WorkloadNames;
  readonly files: Readonly<Record<string, string>>;
  /** Whether they may hold a credential. The built-in role `view` reads ConfigMaps, but not Secrets. */
  readonly sensitive: boolean;
}

/** The volume `volume` with these files, and the ConfigMap or Secret behind it. */
export function addFilesVolume(scope: Construct, volume: string, props: FilesProps): Volume {
  const { names, files, sensitive } = props;
  const metadata = { name: `${names.service}-${volume}`, labels: names.labels };
  if (!sensitive) {
    new Manifest(scope, volume, ConfigMap, { metadata, data: files });
    return { name: volume, configMap: { name: metadata.name } };
  }
  const encoded = Object.entries(files).map(
    ([file, text]) => [file, Buffer.from(text).toString('base64')] as const,
  );
  new Manifest(scope, volume, Secret, { metadata, data: Object.fromEntries(encoded) });
  return { name: volume, secret: { secretName: metadata.name } };
}
