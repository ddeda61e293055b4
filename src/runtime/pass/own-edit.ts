// A controller that edits its own resource through `uses`, beside the one that writes the status.
import { newer } from '../../client/collection.js';
import type { Resource } from '../../controller/status.js';
import type { Live } from '../../kube/kind.js';
import { deepFreeze } from '../../util/frozen.js';
import { isSameButForPeers, type OwnResource } from './own-resource.js';
import { resultOfError } from './result.js';
import type { PassWriter } from './writer.js';

const maxTries = 5;

/**
 * Runs `edit` on `given`, and again on the latest version if only a peer's writes have got in the way. A lost Pod wakes
 * both controllers at once, and one that has promoted a replica must not fail to record that for the other's `Ready`.
 */
export async function retryOnPeerConflict(
  given: Live,
  { self, writer }: { readonly self: OwnResource; readonly writer: PassWriter },
  edit: (live: Live) => Promise<Live>,
): Promise<Live> {
  const isBeside = self.peers.others.some(({ definition }) => definition.writesStatus);
  if (!isBeside || given.metadata.uid !== self.live.metadata.uid) return edit(given);
  // Unless it is the answer to an earlier edit, `given` is the author's view, which lacks the runtime's records.
  const seen = newer(given.metadata.resourceVersion, self.live.metadata.resourceVersion) ? given : self.live;
  for (let tries = 1, live = given; ; tries++) {
    try {
      return await edit(live);
    } catch (error) {
      if (!resultOfError(error).raced || tries === maxTries) throw error;
      const now: Resource | undefined = await writer.find({ kind: self.kind, metadata: given.metadata });
      if (!now) throw error;
      const theirs = [seen, now].flatMap(({ status }: Resource) => status?.opkit?.stated?.fields ?? []);
      const compared = ({
        status: { conditions, observedGeneration, childKinds, opkit, ...fields } = {},
        ...rest
      }: Resource): Resource => ({
        ...rest,
        status: Object.fromEntries(
          Object.entries(fields).filter(([name]) => self.peers.editsStatus && !theirs.includes(name)),
        ),
      });
      if (!isSameButForPeers(self.peers, compared(now), compared(seen))) throw error;
      const { managedFields, ...metadata } = now.metadata;
      live = deepFreeze({ ...now, metadata });
    }
  }
}
