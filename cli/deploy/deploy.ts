import type { ApplyOptions } from '../../src/apply/options.js';
import type { Client } from '../../src/client/client.js';
import { stringify } from '../../src/util/exact-json.js';
import * as installation from '../installation.js';
import { recordOf } from './record.js';
import { findUnrecorded } from './unrecorded.js';

export type DeployFlags = installation.InstallationFlags & Pick<ApplyOptions, 'prune' | 'allowPrune'>;

/** Applies a project's objects. It records them even when it does not prune, so that a later run knows them. */
export async function deploy(
  client: Client,
  objects: readonly installation.ProjectObject[],
  flags: DeployFlags,
): Promise<void> {
  const { image, prune, allowPrune } = flags;
  if (!stringify(objects).includes(`"image":${stringify(image)}`))
    throw new Error('main.ts has no OperatorChart, so --image would have no effect');
  const record = recordOf(objects);
  if (prune && !record)
    throw new Error('--prune needs an OperatorChart in main.ts, whose name the record takes');
  if (allowPrune && !prune) throw new Error('--allow-prune has no effect without --prune');
  const stored = await installation.storedForms(
    client,
    objects.filter(({ kind }) => kind === 'Namespace' || kind === 'ClusterRoleBinding'),
  );
  installation.checkNamespace(stored);
  const own = installation.withoutForeignNamespaces(objects, stored);
  await installation.applyObjects(
    client,
    own,
    flags,
    record && {
      applySet: `configmap/${record.name}`,
      applySetNamespace: record.namespace,
      prune,
      allowPrune,
      unrecorded: prune ? await findUnrecorded(client, record, own) : [],
    },
  );
}
