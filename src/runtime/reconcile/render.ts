// From the author's constructs to children. Nothing here sends a request.
import { ApiObject, App, Chart } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { Controller } from '../../controller/define.js';
import { TerminalError } from '../../controller/outcome.js';
import { operatorLabel, ownerAnnotation, type Parent } from '../../controller/ownership.js';
import { firstUncovered, rightsOf } from '../../controller/rbac.js';
import { withoutStringData, type Desired } from '../../converge/desired.js';
import { groupKindOf } from '../../kube/groups.js';
import { describeObject, keyOf, type Kind, type KubeObject, type Live } from '../../kube/kind.js';
import { keepAnnotation } from '../../kube/marks.js';

/** A child as it should be. */
export interface Child {
  readonly kind: Kind;
  readonly object: Desired;
  /** The children that must be ready before this one is written. */
  readonly after: Set<Child>;
  /** It is a Secret with a value that an earlier pass has generated. */
  holdsGenerated?: boolean;
}

/** One call of `pass.order`. */
export type Order = readonly (IConstruct | readonly IConstruct[])[];

const volumes = ['PersistentVolumeClaim', 'PersistentVolume'];

export function scopeFor(kind: Kind, { metadata: { name, namespace } }: Live): Chart {
  // cdk8s makes the name of an unnamed child from this path, so the path never changes.
  return new Chart(new Construct(new App(), kind.kind), name, { namespace });
}

export function invalidChild(object: KubeObject, problem: string): TerminalError {
  return new TerminalError('InvalidChild', `${describeObject(object)} ${problem}`);
}

interface Owner {
  readonly operatorName: string;
  readonly controller: Controller;
  readonly parent: Parent;
  readonly namespace: string | undefined;
}

/** What `chart` holds, checked and marked as the owner's. */
export function childrenIn(chart: Chart, orders: readonly Order[], owner: Owner): Child[] {
  const children = new Map<string, Child>();
  const idOf = (object: KubeObject): string => {
    const kind = kindOf(owner.controller, object);
    return `${groupKindOf(kind)} ${kind.namespaced ? keyOf(object.metadata) : object.metadata.name}`;
  };
  for (const object of chart.toJson() as Desired[]) {
    const id = idOf(object);
    if (children.has(id)) throw invalidChild(object, 'is rendered twice');
    children.set(id, toChild(withoutStringData(object), owner));
  }

  const within = (construct: IConstruct): Child[] =>
    construct.node.findAll().flatMap((each) => {
      if (!ApiObject.isApiObject(each)) return [];
      const object = each.toJson() as KubeObject;
      const child = children.get(idOf(object));
      if (!child) throw invalidChild(object, 'was given to order(), but is not rendered');
      return [child];
    });
  for (const order of orders) {
    const steps = order.map((step) => [step].flat().flatMap(within)).filter((step) => step.length > 0);
    steps.forEach((step, index) => {
      for (const child of step) for (const earlier of steps[index - 1] ?? []) child.after.add(earlier);
    });
  }
  return [...children.values()];
}

function kindOf({ name, definition }: Controller, object: KubeObject): Kind {
  const kind = definition.owns.find(
    (each) => each.kind === object.kind && each.apiVersion === object.apiVersion,
  );
  if (kind) return kind;
  throw invalidChild(
    object,
    `is rendered, but controller ${name} does not own ${object.apiVersion} ${object.kind}; add it to "owns"`,
  );
}

function toChild(object: Desired, { operatorName, controller, parent, namespace }: Owner): Child {
  const { metadata } = object;
  const kind = kindOf(controller, object);
  // A chart stamps its namespace on everything.
  if (!kind.namespaced) delete metadata.namespace;
  else if (!metadata.namespace) throw invalidChild(object, 'needs a namespace, since its owner has none');
  else if (controller.kind.namespaced && metadata.namespace !== namespace)
    throw invalidChild(object, `must be in its owner's namespace, ${namespace}`);
  if (kind.group === 'rbac.authorization.k8s.io') {
    const uncovered = firstUncovered((object.rules ?? []) as PolicyRule[], rightsOf(controller));
    if (uncovered)
      throw invalidChild(object, `grants ${uncovered}, which the operator lacks; add it to "grants"`);
  }

  metadata.labels = { ...metadata.labels, [operatorLabel]: operatorName };
  const keep = metadata.annotations?.[keepAnnotation] ?? String(!kind.group && volumes.includes(kind.kind));
  if (keep === 'true') metadata.annotations = { ...metadata.annotations, [ownerAnnotation]: parent.id };
  else if (keep === 'false')
    metadata.ownerReferences = [...(metadata.ownerReferences ?? []), parent.reference];
  else throw invalidChild(object, `has ${keepAnnotation}: ${keep}; use "true" or "false"`);
  return { kind, object, after: new Set() };
}

/** The server takes longer names than these, but the kind's own controller then cannot label what it makes. */
const longestNames: Readonly<Record<string, number>> = {
  'StatefulSet.apps': 52,
  'CronJob.batch': 52,
  'Job.batch': 63,
  'Deployment.apps': 242,
  'DaemonSet.apps': 242,
};

/** Refuses a child that is about to be created under a name that cannot work. */
export function checkName({ object }: Child): void {
  const { name } = object.metadata;
  const longest = longestNames[groupKindOf(object)] ?? Infinity;
  if (name.length > longest)
    throw invalidChild(
      object,
      `has a name of ${name.length} characters, and can work with at most ${longest}; use a shorter one`,
    );
  if (groupKindOf(object) === 'StatefulSet.apps' && name.includes('.'))
    throw invalidChild(object, "has a dot in its name, which its Pods' host names cannot have");
}
