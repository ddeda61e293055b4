// An OLM bundle from what a project synthesizes.
import { basename, join } from 'node:path';
import { planWebhooks } from '../../src/controller/webhook-plan.js';
import { isCrd } from '../../src/kube/groups.js';
import type { KubeObject } from '../../src/kube/kind.js';
import { parse, stringify } from '../../src/util/exact-json.js';
import { writeYaml } from '../../src/util/yaml/write.js';
import { warn } from '../common.js';
import { addFile, type Package } from '../packaging/folder.js';
import { managerIn, type Manager } from '../packaging/operator-parts.js';
import { Watch } from '../packaging/watch.js';
import { standIns, type Synthesized } from '../packaging/project.js';
import { channel, channelFile, channelName, csvFile } from './channel.js';
import { clusterServiceVersion } from './csv.js';
import { certDir, deploymentSpec } from './deployment.js';
import { isOlmsJob, namesNamespace, obstacleTo, toManifest } from './manifests.js';
import { permissionsOf } from './permissions.js';
import { guardRules, isConverted, serviceOf, webhookDefinitions } from './webhooks.js';

const mark = {
  file: 'metadata/annotations.yaml',
  banner: '# Written by "opkit synth --olm", which replaces this folder.',
};

/** The operator's chart, and each other chart that OLM can install whole. */
function chartsFor(manager: Manager, marked: Synthesized['marked']): KubeObject[] {
  const home = marked.find(({ object }) => object === (manager.deployment as object))?.file;
  const leftOut = new Set<string>();
  for (const { object, file } of marked) {
    if (file === home || leftOut.has(file)) continue;
    const obstacle = obstacleTo(toManifest(manager, object, ''));
    if (!obstacle) continue;
    leftOut.add(file);
    warn(
      `The bundle leaves out ${basename(file)}, for its ${object.kind} ${object.metadata.name}: ${obstacle}`,
    );
  }
  return marked.filter(({ file }) => !leftOut.has(file)).map(({ object }) => object);
}

/** `earlier` are the other versions that the catalog may hold. */
export function olmBundle(project: Synthesized, earlier: readonly string[] = []): Package {
  const manager = managerIn(
    project.marked.map(({ object }) => object),
    'An OLM bundle',
  );
  const { deployment, container } = managerIn(project.objects, 'An OLM bundle');
  const namespace = deployment.metadata.namespace!;
  const objects = chartsFor(manager, project.marked);
  const watch = new Watch(manager, objects, project.operator);
  if (watch.namespaces.length > 0)
    warn('The bundle leaves out watchNamespaces: under OLM, the OperatorGroup chooses the namespaces');

  const forGuards = guardRules(planWebhooks(project.operator, manager.name));
  const webhooks = webhookDefinitions(manager, objects, watch, forGuards.length > 0);
  const needed = objects.filter((each) => each !== manager.deployment && !isOlmsJob(manager, each));
  const { replaced, ...rights } = permissionsOf(manager, needed, watch, forGuards);
  for (const { kind, metadata } of replaced) {
    if (kind === 'ServiceAccount' && Object.keys(metadata.annotations ?? {}).length > 0)
      warn(`The bundle leaves out the annotations of the ServiceAccount ${metadata.name}, which OLM makes`);
  }
  const manifests = needed
    .filter((each) => !replaced.has(each))
    .map((each) => toManifest(manager, each, namespace));
  const managerSpec = deploymentSpec(manager, watch, [
    ...(webhooks.length > 0 ? [`--webhook-cert-dir=${certDir}`] : []),
    ...(forGuards.length > 0 ? [`--rights-webhook-service=${serviceOf(manager)}`] : []),
  ]);
  const refuse = ({ kind, metadata }: KubeObject, obstacle?: string): void => {
    if (obstacle) throw new Error(`An OLM bundle cannot hold ${kind} ${metadata.name}: ${obstacle}`);
  };
  refuse(deployment, namesNamespace(managerSpec));
  for (const manifest of manifests) refuse(manifest, obstacleTo(manifest));

  const csv = clusterServiceVersion({
    ...project,
    name: manager.name,
    namespace,
    image: container.image!,
    crds: manifests.filter(isCrd),
    webhooks,
    install: { deployments: [managerSpec], ...rights },
    // A CRD has one conversion webhook for the whole cluster.
    clusterWide: watch.fixed || objects.some((each) => isConverted(manager, each)),
  });
  const annotations = Object.entries({
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': manager.name,
    'channels.v1': channelName,
    'channel.default.v1': channelName,
  }).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value] as const);
  const dockerfile = [
    'FROM scratch',
    ...annotations.map(([key, value]) => `LABEL ${key}=${value}`),
    'COPY manifests /manifests/',
    'COPY metadata /metadata/\n',
  ];
  const toYaml = (value: object): string =>
    writeYaml(
      parse(stringify(value).replaceAll(standIns.OPKIT_IMAGE, () => stringify(container.image).slice(1, -1))),
    );
  const files = new Map([
    [mark.file, `${mark.banner}\n${writeYaml({ annotations: Object.fromEntries(annotations) })}`],
    ['bundle.Dockerfile', dockerfile.join('\n')],
    [csvFile(manager.name), toYaml(csv)],
    [channelFile, toYaml(channel(manager.name, project.packageJson.version ?? '0.0.0', earlier))],
  ]);
  for (const manifest of manifests) addFile(files, 'manifests', manifest, toYaml(manifest));
  return { place: join('olm', manager.name), files, mark, objects: 'manifests' };
}
