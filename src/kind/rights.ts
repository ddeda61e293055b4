// What a field lets its writer do through the operator, and so the RBAC right that the writer must hold.
import { z } from 'zod';
import { Pod, Secret } from '../kube/built-in.js';
import type { KubeObject } from '../kube/kind.js';
import { freeForm, objectName } from './common-types.js';
import { mark } from './mark.js';
import { atomic, size } from './markers.js';
import { NOTES, rightTo, type Resource, type RightTarget } from './openapi.js';

type Same<T> = z.ZodType<T, T>;

type Toleration = {
  key?: string;
  operator?: 'Exists' | 'Equal';
  value?: string;
  effect?: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
  tolerationSeconds?: number;
};

/**
 * Lets only a writer who may `verb` objects of `kind` set or change this field.
 * @example schema.requires(z.string(), 'create', Service)
 * @example schema.requires(schema.freeForm(), 'get', Secret, { at: 'realms[*]', name: 'secretName' })
 */
export function requires<T extends z.ZodType>(
  type: T,
  verb: string,
  kind: Resource,
  target: RightTarget = {},
): T {
  return mark(type, { [NOTES]: { rights: [rightTo(verb, kind, target)] } });
}

/**
 * Says whether this field decides who receives the Secrets beside it, so that its writer must be able to get them.
 * Images, Pod templates, and text with the format or the name of an address do so unless `receives` is false.
 * @param receives - names fields of the objects around it, whose Secrets it receives as well as the nearest ones.
 */
export function destination<T extends z.ZodType>(type: T, receives: boolean | readonly string[] = true): T {
  return mark(type, { [NOTES]: { destination: receives } });
}

/** A container image. Its writer must be able to create Pods. */
export function image(): z.ZodString {
  return destination(requires(z.string().max(512), 'create', Pod));
}

/** A Pod template, or part of one, kept unchecked. Its writer must be able to create Pods. `T` is only a type. */
export function podTemplate<T extends object = Record<string, unknown>>(): Same<T> {
  return destination(requires(freeForm<T>(), 'create', Pod));
}

/** The PriorityClass of Pods. Its writer must be able to create Pods. */
export function priorityClassName(): z.ZodString {
  return requires(objectName(), 'create', Pod);
}

/** A Pod's list of tolerations. They open nodes that are kept for others, so its writer must be able to create Pods. */
export function tolerations(): Same<Toleration[]> {
  const toleration = z.object({
    key: z.string().max(317).optional().describe('The key of the taint. Empty matches every key.'),
    operator: z.enum(['Exists', 'Equal']).optional().describe('Exists matches any value. Unset means Equal.'),
    value: z.string().max(63).optional().describe('The value of the taint.'),
    effect: z
      .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
      .optional()
      .describe('The effect of the taint. Unset matches every effect.'),
    tolerationSeconds: z.int().optional().describe('How long a NoExecute taint is borne.'),
  });
  return z.array(requires(toleration, 'create', Pod)).max(64);
}

/** The labels that a Pod's node must have. Its writer must be able to create Pods. */
export function nodeSelector(): Same<Record<string, string>> {
  return requires(size(z.record(z.string(), z.string().max(63)), { max: 64 }), 'create', Pod, { except: [] });
}

/**
 * A whole Kubernetes object. Its `apiVersion` and `kind` are required, and the rest is kept unchecked. Its writer must
 * be able to create it. `T` is only a type.
 */
export function embedded<
  T extends object = Pick<KubeObject, 'apiVersion' | 'kind'> & Record<string, unknown>,
>(): Same<T> {
  return mark(destination(freeForm<T>()), {
    'x-kubernetes-embedded-resource': true,
    [NOTES]: {
      rights: [{ ...rightTo('create', { group: '*', plural: '*', namespaced: false }), embedded: true }],
    },
  });
}

/** The name of an object of `kind` in the same namespace. Its writer must be able to `verb` that object. */
export function nameOf(kind: Resource, verb = 'get'): z.ZodString {
  return requires(objectName(), verb, kind, { name: '.' });
}

/** The `name` of an object of `kind`, with its `namespace` if that is another. Its writer must be able to `verb` it. */
export function objectRef(kind: Resource, verb = 'get'): Same<{ name: string; namespace?: string }> {
  const reference = z.object({
    name: objectName().describe('Its name.'),
    namespace: objectName().max(63).optional().describe("Its namespace. Unset means this resource's."),
  });
  return requires(atomic(reference), verb, kind, { name: 'name', namespace: 'namespace' });
}

/** One key of a Secret in the same namespace. Its writer must be able to get it. With `key`, that key is the default. */
export function secretKeyRef(): Same<{ name: string; key: string }>;
export function secretKeyRef(defaults: {
  readonly key: string;
}): z.ZodType<{ name: string; key: string }, { name: string; key?: string }>;
export function secretKeyRef(defaults?: { readonly key: string }): z.ZodType {
  const key = z
    .string()
    .max(253)
    .regex(/^[-._a-zA-Z0-9]+$/)
    .describe('The key in its data.');
  const reference = z.object({
    name: objectName().describe('The name of the Secret, in the same namespace.'),
    key: defaults ? key.default(defaults.key) : key,
  });
  return requires(atomic(reference), 'get', Secret, { name: 'name' });
}
