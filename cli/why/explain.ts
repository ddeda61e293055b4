import type { Client } from '../../src/client/client.js';
import { readyCondition } from '../../src/controller/status.js';
import { isBuiltInGroup } from '../../src/kube/groups.js';
import { isSameObject, nameOf } from '../../src/kube/kind.js';
import { causesOf } from './causes.js';
import { byTime } from './events.js';
import { findInstallations } from './installation.js';
import type { Catalog, ServedKind } from './kinds.js';
import { examineOperator } from './operator.js';
import { PassReader } from './passes.js';
import { getObject, Reader } from './reader.js';
import type { Report, TreeNode } from './report.js';
import { missingRights } from './scope.js';
import { contestOf, heldChildOf, hasStaleStatus, type Contest } from './status.js';
import { branchesOf, readTree, type Branch } from './tree.js';

export interface Question {
  readonly kind: ServedKind;
  readonly namespace: string;
  readonly name: string;
  readonly operatorNamespace?: string;
  /** kubectl's flags for this cluster, for the commands in the advice. */
  readonly cluster: readonly string[];
}

const maxEvents = 10;

/** Gives a function that looks at the resource anew each time. That rejects only if the resource cannot be read. */
export function explainer(client: Client, catalog: Catalog, question: Question): () => Promise<Report> {
  const { kind, namespace, name, operatorNamespace, cluster } = question;
  const passReader = new PassReader(client);
  return async () => {
    const reader = new Reader(client);
    let root = await readTree(reader, catalog, {
      kind,
      live: await getObject(client, kind, namespace, name),
    });
    // Few may list Secrets, and one is never the slow part.
    const partial = [...reader.unread].some((line) => !line.includes(' secrets '));
    const installations = await findInstallations(reader, root, operatorNamespace);
    const operator = await examineOperator(reader, catalog, root, installations);
    const isCustom = !isBuiltInGroup(kind.group);
    // Having no status means nothing in general, but with an operator one is due.
    const silent = isCustom && kind.hasStatus && !!operator && !root.live.status;
    if (silent) root = { ...root, state: 'progressing', message: 'it has no status yet' };
    // A deletion is a new generation too, which a controller with nothing to clean up never answers.
    const unseen =
      !root.live.metadata.deletionTimestamp && (silent || (isCustom && hasStaleStatus(root.live)));

    const isAtWork = operator && operator.status.state !== 'down' && !operator.ignores;
    const [contest, passes, lacks] = await Promise.all([
      contestOf(reader, catalog, root),
      isAtWork ? passReader.read(reader, operator, root) : undefined,
      operator && !operator.ignores && (unseen || !isAtWork) ? missingRights(reader, operator, root) : [],
    ]);
    const causes = causesOf({
      root,
      partial,
      operator,
      unseen,
      missingRights: lacks,
      contest,
      passes,
      cluster,
    });
    return {
      ready: root.state === 'ready' && causes.length === 0,
      causes,
      resource: toNode(root, contest),
      operator: operator?.status,
      events: [...branchesOf(root)]
        .flatMap(({ warnings }) => warnings)
        .sort(byTime)
        .slice(-maxEvents),
      passes,
      unread: [...reader.unread].sort(),
    };
  };
}

function toNode(branch: Branch, contest: Contest | undefined): TreeNode {
  const { kind, live, state, message } = branch;
  const object = nameOf(live);
  const children = branch.children.map((child) => toNode(child, contest));
  const held = heldChildOf(branch);
  if (held) {
    const index = children.findIndex((child) => isSameObject(child, held.object));
    const node = {
      children: [],
      ...children[index],
      ...held.object,
      state: 'held',
      message: held.message,
    } as const;
    children[index < 0 ? children.length : index] = node;
  }
  const reason =
    isBuiltInGroup(kind.group) || hasStaleStatus(live) ? undefined : readyCondition(live.status)?.reason;
  const contested = contest?.object && isSameObject(contest.object, object) ? contest.fields : undefined;
  return { ...object, state, reason, message, contested, children };
}
