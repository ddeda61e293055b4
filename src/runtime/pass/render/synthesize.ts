// From the author's constructs to children. Nothing here sends a request.
import { ApiObject, App, Chart } from 'cdk8s';
import { Construct, type IConstruct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import type { Controller } from '../../../controller/define.js';
import { operatorLabel } from '../../../controller/ownership.js';
import { firstUncovered, rightsOf } from '../../../controller/rbac.js';
import { runAnnotation } from '../../../controller/records.js';
import { withoutStringData, type Desired } from '../../../converge/desired.js';
import { idOf, type Kind, type KubeObject, type Live } from '../../../kube/kind.js';
import {
  appliedAnnotation,
  generatedAnnotation,
  hashAnnotation,
  keepAnnotation,
} from '../../../kube/marks.js';
import { invalidChild, type Child } from './child.js';

/** One call of `pass.order`. */
export type Order = readonly (IConstruct | readonly IConstruct[])[];

interface RenderedFor {
  readonly operatorName: string;
  readonly controller: Controller;
  readonly namespace: string | undefined;
}

const digests = [generatedAnnotation, hashAnnotation, runAnnotation, appliedAnnotation];

export function scopeFor(kind: Kind, { metadata: { name, namespace } }: Live): Chart {
  // cdk8s makes the name of an unnamed child from this path, so the path never changes.
  return new Chart(new Construct(new App(), kind.kind), name, { namespace });
}

/** What the apps of `scopes` hold, checked and labelled. */
export function childrenIn(
  scopes: readonly IConstruct[],
  orders: readonly Order[],
  owner: RenderedFor,
): Child[] {
  const children = new Map<string, Child>();
  // A chart's own JSON leaves out the charts inside it.
  const apps = [...new Set(scopes.map(({ node }) => node.root))];
  const charts = apps
    .flatMap(({ node }) => node.findAll())
    .filter((each): each is Chart => Chart.isChart(each));
  for (const object of charts.flatMap((chart) => chart.toJson() as Desired[])) {
    if (isForAnotherTime(object)) continue;
    const unwritable = unwritableIn(object);
    if (unwritable) throw invalidChild(object, `has a value that JSON cannot hold: ${unwritable.slice(1)}`);
    const child = toChild(withoutStringData(object), owner);
    if (children.has(child.id)) throw invalidChild(object, 'is rendered twice');
    children.set(child.id, child);
  }

  const idsIn = (construct: IConstruct): string[] =>
    construct.node.findAll().flatMap((each) => {
      const object = ApiObject.isApiObject(each) && (each.toJson() as Desired);
      if (!object || isForAnotherTime(object)) return [];
      const { id } = toChild(object, owner);
      if (!children.has(id)) throw invalidChild(object, 'was given to order(), but is not rendered');
      return [id];
    });
  for (const order of orders) {
    const steps = order.map((step) => [step].flat().flatMap(idsIn)).filter((step) => step.length > 0);
    steps.forEach((step, index) => {
      for (const id of step) {
        const child = children.get(id) as Child;
        children.set(id, { ...child, after: [...child.after, ...(steps[index - 1] ?? [])] });
      }
    });
  }
  return [...children.values()];
}

/** Such as `.spec.replicas is NaN`. It would be sent as null, which unsets the field. */
function unwritableIn(value: unknown): string | undefined {
  if (typeof value === 'function' || typeof value === 'symbol') return ` is a ${typeof value}`;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : ` is ${value}`;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [name, field] of Object.entries(value)) {
    const found = unwritableIn(field);
    if (found) return `${Array.isArray(value) ? `[${name}]` : `.${name}`}${found}`;
  }
  return undefined;
}

/** A Helm hook that is only for a deletion, a rollback or a test. */
function isForAnotherTime({ metadata }: KubeObject): boolean {
  const hooks = metadata.annotations?.['helm.sh/hook']?.toLowerCase().split(',');
  return !!hooks?.every((hook) =>
    /^((pre|post)-(delete|rollback)|test(-success|-failure)?)$/.test(hook.trim()),
  );
}

function toChild(rendered: Desired, { operatorName, controller, namespace }: RenderedFor): Child {
  const kind = controller.definition.owns.find(
    (each) => each.kind === rendered.kind && each.apiVersion === rendered.apiVersion,
  );
  if (!kind) {
    const problem = `is rendered, but controller ${controller.name} does not own ${rendered.apiVersion} ${rendered.kind}; add it to "owns"`;
    throw invalidChild(rendered, problem);
  }
  const metadata = { ...rendered.metadata };
  const object = { ...rendered, metadata };
  // A chart stamps its namespace on everything, and one inside the scope may have none.
  if (!kind.namespaced) delete metadata.namespace;
  else if (!(metadata.namespace ||= namespace))
    throw invalidChild(object, 'needs a namespace, since its owner has none');
  else if (namespace && metadata.namespace !== namespace)
    throw invalidChild(object, `must be in its owner's namespace, ${namespace}`);
  if (kind.group === 'rbac.authorization.k8s.io') {
    const uncovered = firstUncovered((rendered.rules ?? []) as PolicyRule[], rightsOf(controller));
    if (uncovered)
      throw invalidChild(object, `grants ${uncovered}, which the operator lacks; add it to "grants"`);
  }
  const keep = metadata.annotations?.[keepAnnotation] ?? 'true';
  if (keep !== 'true' && keep !== 'false')
    throw invalidChild(object, `has ${keepAnnotation}: ${keep}; use "true" or "false"`);

  // Copied from a stored object, a digest would be part of the next one, and so change in every pass.
  if (metadata.annotations?.[hashAnnotation])
    metadata.annotations = Object.fromEntries(
      Object.entries(metadata.annotations).filter(([name]) => !digests.includes(name)),
    );
  metadata.labels = { ...metadata.labels, [operatorLabel]: operatorName };
  return { id: idOf({ kind, metadata }), kind, object, after: [] };
}
