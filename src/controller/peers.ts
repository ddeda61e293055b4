// Several controllers for one kind: which combinations can work, and which one owns each finalizer and annotation.
import { resourceName, type Kind, type Live } from '../kube/kind.js';
import { LABEL_KEY } from '../kube/selector.js';
import { notReadyAnnotation } from './cause.js';
import type { Controller } from './define.js';
import { finalizerOf } from './ownership.js';
import { scheduleAnnotation, scopeIn, statedAnnotation } from './records.js';

/** The controllers for `kind`, the main one first. */
export function controllersOf(kind: Kind, all: readonly Controller[]): Controller[] {
  return all
    .filter((each) => resourceName(each.kind) === resourceName(kind))
    .sort((a, b) => Number(a.definition.secondary) - Number(b.definition.secondary));
}

/** What a controller's finalizer and annotations are named after. An operator's name has no dot. */
export function scopeOf(operatorName: string, controller: Controller): string {
  return controller.definition.secondary ? `${operatorName}.${controller.name}` : operatorName;
}

export function ownsJobs(controller: Controller): boolean {
  return controller.definition.owns.some((kind) => resourceName(kind) === 'jobs.batch');
}

/** Why `controller` cannot run beside the ones that are listed before it, if it cannot. */
export function conflictOf(
  operatorName: string,
  controller: Controller,
  earlier: readonly Controller[],
): string | undefined {
  const { name, kind, definition } = controller;
  const finalizer = finalizerOf(scopeOf(operatorName, controller));
  if (!LABEL_KEY.test(finalizer))
    return `controller ${name} would have the finalizer ${finalizer}; after the "/" that may have 63 characters, and must end in a letter or digit`;
  for (const peer of controllersOf(kind, earlier)) {
    if (!definition.secondary && !peer.definition.secondary)
      return `${resourceName(kind)} has two controllers, which would fight over its status and finalizer; give all but one a "name" and "writesStatus: false"`;
    const owned = peer.definition.owns.map(resourceName);
    const shared = definition.owns.map(resourceName).find((each) => owned.includes(each));
    if (shared)
      return `controllers ${peer.name} and ${name} both own ${shared} for ${resourceName(kind)}, and would prune each other's children; render that kind in one of them`;
  }
  if (earlier.some((each) => each.name === name))
    return `two controllers are named ${name}; give one a "name"`;
  return undefined;
}

/** One controller among those of its kind. */
export class Peers {
  readonly scope: string;
  readonly others: readonly Controller[];
  /** A resource has one set of Job records, whichever controller renders its Jobs. */
  readonly keepsJobRecords: boolean;
  /** It may edit the kind's status through `uses`. */
  readonly editsStatus: boolean;
  /** Another of the operator's controllers may edit it. */
  readonly sharesStatus: boolean;
  private readonly otherScopes: readonly string[];
  /** The first of a kind takes over the marks of controllers that a release has renamed or dropped. */
  private readonly inherits: boolean;

  constructor(
    private readonly operatorName: string,
    controller: Controller,
    all: readonly Controller[],
  ) {
    const ofKind = controllersOf(controller.kind, all);
    this.scope = scopeOf(operatorName, controller);
    this.others = ofKind.filter((each) => each !== controller);
    this.otherScopes = this.others.map((each) => scopeOf(operatorName, each));
    const editors = all.filter(({ definition }) =>
      Object.values(definition.uses).some(
        ({ kind, verbs }) => resourceName(kind) === resourceName(controller.kind) && verbs.includes('status'),
      ),
    );
    this.editsStatus = editors.includes(controller);
    this.sharesStatus = editors.some((each) => each !== controller);
    this.inherits = ofKind[0] === controller;
    this.keepsJobRecords = ownsJobs(controller) || (this.inherits && !this.others.some(ownsJobs));
  }

  /** The finalizers on `live` that are this controller's to remove. */
  finalizersOn({ metadata }: Live): string[] {
    return (metadata.finalizers ?? []).filter((name) => this.isOwn(name, finalizerOf));
  }

  /** The names of its annotations of one sort that `live` has. */
  annotationsOn({ metadata }: Live, sort: (scope: string) => string): string[] {
    return Object.keys(metadata.annotations ?? {}).filter((name) => this.isOwn(name, sort));
  }

  /** `metadata` without what changes when another controller of the kind writes only its finalizer or annotations. */
  withoutTheirMarks(metadata: Live['metadata']): object {
    const { resourceVersion, managedFields, finalizers = [], annotations = {}, ...rest } = metadata;
    const theirs = this.otherScopes.flatMap((scope) =>
      [finalizerOf, notReadyAnnotation, scheduleAnnotation, statedAnnotation].map((sort) => sort(scope)),
    );
    return {
      ...rest,
      finalizers: finalizers.filter((name) => !theirs.includes(name)),
      annotations: Object.fromEntries(Object.entries(annotations).filter(([name]) => !theirs.includes(name))),
    };
  }

  private isOwn(name: string, sort: (scope: string) => string): boolean {
    const scope = scopeIn(this.operatorName, name, sort);
    return scope === this.scope || (!!scope && this.inherits && !this.otherScopes.includes(scope));
  }
}
