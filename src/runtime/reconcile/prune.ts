import { childLabel, controllerOf, hashAnnotation, ownerAnnotation } from '../../controller/ownership.js';
import { isKept } from '../../converge/removal.js';
import { describeObject, keyOf, resourceName, type Kind, type Live } from '../../kube/kind.js';
import { entriesOf } from '../cache/cached-form.js';
import { withKeepMarks, type ChildContext } from './child.js';
import type { Reads } from './reads.js';
import type { Child } from './render.js';

type Context = Pick<ChildContext, 'family' | 'writer' | 'manager' | 'log'>;

/** Deletes the resource's children of the kinds in `owns` that are not among `children`, but for those that are kept. */
export async function prune(
  owns: readonly Kind[],
  children: readonly Child[],
  reads: Reads,
  context: Context,
): Promise<void> {
  const { family, manager, log } = context;
  const writer = context.writer.because('no longer rendered');
  const wanted = new Set(
    children.map(({ kind, object }) => `${resourceName(kind)} ${keyOf(object.metadata)}`),
  );
  for (const kind of owns) {
    for (const live of family.all(kind)) {
      const { metadata } = live;
      if (metadata.deletionTimestamp || wanted.has(`${resourceName(kind)} ${keyOf(metadata)}`)) continue;
      if (!family.isListed({ kind, metadata }) || !isOriginal(live, context)) continue;
      // The version too, in case someone has just taken the object out of our hands.
      const { uid, resourceVersion, annotations, ownerReferences } = metadata;
      if (isKept(live) || annotations?.[ownerAnnotation]) {
        const marks = withKeepMarks({ ...annotations, [ownerAnnotation]: family.parent.id });
        if (!ownerReferences && Object.entries(marks).every(([name, text]) => annotations?.[name] === text))
          continue;
        const merge = { metadata: { resourceVersion, annotations: marks, ownerReferences: null } };
        await writer.send({ verb: 'patch', kind, metadata, manager, patch: { merge } });
        continue;
      }
      reads.checkNotBlind();
      if (controllerOf(live)?.uid !== family.parent.reference.uid) await family.confirmParent();
      await writer.delete({ kind, metadata }, { uid, resourceVersion });
      log.info({ object: describeObject(live) }, 'Pruned');
    }
  }
}

/** A copy has all of a child's marks and its owner too. But its label names another object, and we have not written it. */
function isOriginal(live: Live, { family: { parent } }: Context): boolean {
  const { labels, annotations } = live.metadata;
  const label = labels?.[childLabel];
  if (label) return label === parent.labelOf(live);
  return parent.isOperators(live) && !!annotations?.[hashAnnotation] && entriesOf(live).length > 0;
}
