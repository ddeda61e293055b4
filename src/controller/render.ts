import { App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { PolicyRule } from 'kubernetes-types/rbac/v1.js';
import { isSecret } from '../kube/groups.js';
import { describeObject, type Kind, type KubeObject } from '../kube/kind.js';
import type { Controller, Pass } from './define.js';
import { Outcome, ready, TerminalError } from './outcome.js';
import { keepAnnotation, keeperId, operatorLabel, ownerAnnotation, type Live } from './ownership.js';
import { firstUncovered, rightsOf } from './rbac.js';

/** A child as it should be. */
export interface Child {
  readonly kind: Kind;
  readonly object: KubeObject & Record<string, unknown>;
}

export interface Rendered {
  readonly outcome: Outcome<object>;
  /** Undefined when the children are to be left as they are. */
  readonly children?: Child[];
}

const volumes = ['PersistentVolumeClaim', 'PersistentVolume'];

/** Runs a controller's own code on `self`. For a declarative one, that gives the children, marked as its own. */
export async function render(
  operatorName: string,
  controller: Controller,
  self: Live,
  uses: object,
  pass: Pass,
): Promise<Rendered> {
  const { kind, definition } = controller;
  if (!definition.render) return { outcome: toOutcome(await definition.reconcile?.(self, uses, pass)) };

  // cdk8s makes the name of an unnamed child from this path, so the path never changes.
  const chart = new Chart(new Construct(new App(), kind.kind), self.metadata.name, {
    namespace: self.metadata.namespace,
  });
  const outcome = toOutcome(await definition.render(chart, self, uses, pass));
  if (outcome.state === 'waiting') return { outcome };

  const seen = new Set<string>();
  const children = (chart.toJson() as Child['object'][]).map((object) => {
    const child = adopt(operatorName, controller, self, object);
    const name = describeObject(object);
    if (seen.has(`${child.kind.group} ${name}`)) throw refusal(object, 'is rendered twice');
    seen.add(`${child.kind.group} ${name}`);
    return child;
  });
  return { outcome, children };
}

export function toOutcome(result: unknown): Outcome<object> {
  return result instanceof Outcome ? (result as Outcome<object>) : ready(result as object | undefined);
}

function refusal(object: KubeObject, problem: string): TerminalError {
  return new TerminalError('InvalidChild', `${describeObject(object)} ${problem}`);
}

function adopt(operatorName: string, controller: Controller, self: Live, object: Child['object']): Child {
  const { metadata } = object;
  const kind = controller.definition.owns.find(
    (each) => each.kind === object.kind && each.apiVersion === object.apiVersion,
  );
  if (!kind) {
    throw refusal(
      object,
      `is rendered, but controller ${controller.name} does not own ${object.apiVersion} ${object.kind}; add it to "owns"`,
    );
  }
  // A chart stamps its namespace on everything.
  if (!kind.namespaced) delete metadata.namespace;
  else if (!metadata.namespace) throw refusal(object, 'needs a namespace, since its owner has none');
  else if (controller.kind.namespaced && metadata.namespace !== self.metadata.namespace) {
    throw refusal(object, `must be in its owner's namespace, ${self.metadata.namespace}`);
  }
  if (kind.group === 'rbac.authorization.k8s.io') {
    const uncovered = firstUncovered((object.rules ?? []) as PolicyRule[], rightsOf(controller));
    if (uncovered) throw refusal(object, `grants ${uncovered}, which the operator lacks; add it to "grants"`);
  }
  if (isSecret(kind)) encodeStringData(object);

  metadata.labels = { ...metadata.labels, [operatorLabel]: operatorName };
  const keep = metadata.annotations?.[keepAnnotation] ?? String(!kind.group && volumes.includes(kind.kind));
  if (keep === 'true') {
    metadata.annotations = { ...metadata.annotations, [ownerAnnotation]: keeperId(controller.kind, self) };
  } else if (keep === 'false') {
    const { name, uid } = self.metadata;
    const owner = {
      apiVersion: self.apiVersion,
      kind: self.kind,
      name,
      uid,
      controller: true,
      blockOwnerDeletion: true,
    };
    metadata.ownerReferences = [...(metadata.ownerReferences ?? []), owner];
  } else throw refusal(object, `has ${keepAnnotation}: ${keep}; use "true" or "false"`);
  return { kind, object };
}

// The server never removes a key that was dropped from stringData.
function encodeStringData(secret: Child['object']): void {
  const entries = Object.entries((secret.stringData ?? {}) as Record<string, string>);
  delete secret.stringData;
  if (entries.length === 0) return;
  const encoded = entries.map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')] as const);
  secret.data = { ...(secret.data as object), ...Object.fromEntries(encoded) };
}
