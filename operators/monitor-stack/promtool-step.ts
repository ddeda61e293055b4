// Before a change reaches a Prometheus that exists, promtool of the new image judges it, in a Job.
import { isDeepStrictEqual } from 'node:util';
import type { ApiObject } from 'cdk8s';
import { ConfigMap, Secret, Service, StatefulSet, waiting } from 'cdk8s-operator-kit';
import type { Frozen, Handle, Outcome, Pass, Stored } from 'cdk8s-operator-kit';
import { Manifest, type WorkloadNames } from 'cdk8s-operator-kit/constructs';
import type { Construct } from 'constructs';
import type { PodSpec } from 'kubernetes-types/core/v1.js';
import { addPreflight, preflightMetadata } from '../shared/preflight.js';
import { filesAnnotation, renderedObject, templateOf } from '../shared/rendered.js';
import { changesGoConfig, type GoUses } from './from-go.js';
import type { MonitorStack } from './kind.js';
import { promtoolScript } from './promtool-script.js';

type Files = Record<string, string>;

const imageOf = (pod: Frozen<PodSpec> | undefined): string => pod?.containers[0]?.image ?? '';

/**
 * Holds the StatefulSet and its configuration behind the Job, if either would change what Prometheus loads. Gives an
 * outcome if the Job could not start.
 */
export async function addPromtoolStep(
  scope: Construct,
  self: Frozen<Stored<typeof MonitorStack>>,
  names: WorkloadNames,
  uses: GoUses & { readonly secrets: Handle<typeof Secret, 'read'> },
  pass: Pick<Pass<typeof StatefulSet | typeof Secret>, 'child' | 'order'>,
): Promise<Outcome | undefined> {
  const configName = `${names.service}-config`;
  const workload = renderedObject(scope, StatefulSet, names.workload);
  const config = renderedObject(scope, Secret, configName) ?? renderedObject(scope, ConfigMap, configName);
  const live = pass.child(StatefulSet, names.workload)?.spec?.template;
  if (!workload || !config) return undefined;

  const template = templateOf(workload);
  const hasSameFiles =
    live?.metadata?.annotations?.[filesAnnotation] === template.metadata.annotations?.[filesAnnotation] ||
    (config.kind === Secret.kind &&
      isDeepStrictEqual(pass.child(Secret, configName)?.data, encodedFiles(config)));
  const isChange = live
    ? !hasSameFiles || imageOf(live.spec) !== imageOf(template.spec)
    : changesGoConfig(self, uses);
  if (!isChange) return undefined;

  const credentials = template.spec.volumes?.find(({ name }) => name === 'secrets');
  for (const { secret: { name = '', items = [] } = {} } of credentials?.projected?.sources ?? []) {
    const data = (await uses.secrets.get(name))?.data;
    const absent = items.find(({ key }) => data?.[key] === undefined);
    if (absent)
      return waiting(
        'SecretMissing',
        `Prometheus needs the key ${absent.key} in Secret ${name}, which does not exist`,
      );
  }

  // The runtime prunes nothing while a step fails, so each attempt reuses the names. Its keys are its own: a kubelet
  // that still has the last attempt's Secret then waits for this one.
  const metadata = preflightMetadata(names, 'check', 'promtool');
  const files = Object.entries(encodedFiles(config)).map(([path, content]) => ({
    key: `${self.metadata.generation}.${path}`,
    path,
    content,
  }));
  const candidate = new Manifest(scope, 'candidate', Secret, {
    metadata,
    data: Object.fromEntries(files.map(({ key, content }) => [key, content])),
  });
  const volume = {
    name: 'config',
    secret: { secretName: metadata.name, items: files.map(({ key, path }) => ({ key, path })) },
  };
  const job = addPreflight(scope, {
    metadata,
    template,
    container: {
      name: 'promtool',
      // The distroless variant has no shell. The plain one has the same promtool.
      image: imageOf(template.spec).replace(/-distroless(@.*)?$/, ''),
      command: ['sh', '-c', promtoolScript, 'promtool', '/etc/prometheus'],
    },
    // promtool looks for the files that the configuration names.
    volumes: credentials ? [volume, credentials] : [volume],
  });
  // Until then the Service must go on selecting the Go operator's Pod.
  const service = live ? undefined : renderedObject(scope, Service, names.service);
  pass.order(candidate, job, [config, workload, ...(service ? [service] : [])]);
  return undefined;
}

/** The files of a rendered ConfigMap or Secret, in base64. */
function encodedFiles(config: ApiObject): Files {
  const { data } = config.toJson() as { data: Files };
  if (config.kind === Secret.kind) return data;
  return Object.fromEntries(
    Object.entries(data).map(([path, text]) => [path, Buffer.from(text).toString('base64')]),
  );
}
