import type { ApplyOptions } from '../../src/apply/options.js';
import type { Client } from '../../src/client/client.js';
import { ConfigMap } from '../../src/kube/built-in.js';
import { stringify } from '../../src/util/exact-json.js';
import { warn } from '../common.js';
import { applyObjects, type InstallationFlags, type ProjectObject } from '../installation.js';
import { applicable, createNamespaces } from '../ownership.js';
import { withCurrentImage } from './image.js';
import { podCauses } from './pods.js';
import { deployRecordOf } from './record.js';

export interface DeployFlags extends InstallationFlags, Pick<ApplyOptions, 'prune' | 'allowPrune'> {
  readonly image: string;
  readonly accept?: readonly string[];
  readonly skipCheck?: boolean;
}

/** Applies a project's objects. It records them even when it does not prune, so that a later run knows them. */
export async function deploy(
  client: Client,
  objects: readonly ProjectObject[],
  flags: DeployFlags,
): Promise<void> {
  const { image, prune, allowPrune } = flags;
  if (!stringify(objects).includes(`"image":${stringify(image)}`))
    throw new Error('main.ts has no OperatorChart, so --image would have no effect');
  const record = deployRecordOf(objects);
  if (prune && !record)
    throw new Error('--prune needs an OperatorChart in main.ts, whose name the record takes');
  if (allowPrune && !prune) throw new Error('--allow-prune has no effect without --prune');

  const own = await applicable(client, objects, flags);
  if (!flags.skipCheck)
    await (await import('./breaking.js')).refuseBreakingChanges(client, own, flags.accept);
  if (prune && record && !(await client.resource(ConfigMap, record.namespace).find(record.name)))
    warn(
      'Nothing is pruned: no earlier deploy has made a record. This one does. Delete by hand what left main.ts before it',
    );
  const current = await withCurrentImage(client, own, image);
  const namespaces = await createNamespaces(client, objects, flags.dryRun === 'server');
  await applyObjects(client, [...namespaces, ...current], flags, {
    explain: podCauses(client),
    ...(record && {
      applySet: `configmap/${record.name}`,
      applySetNamespace: record.namespace,
      prune,
      allowPrune,
      leftOut: objects.filter((each) => !own.includes(each)),
    }),
  });
}
