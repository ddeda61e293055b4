import { expect, test } from 'vitest';
import { guardedVersions, writerRightsOf } from '../../src/controller/webhook-guards.js';
import { defineKind, schema, z } from '../../src/index.js';
import { compile } from '../../src/kind/compile/compile.js';
import { completeSchema } from '../../src/kind/compile/complete.js';
import { definitions } from '../../src/kind/k8s/definitions.js';
import { referencePage } from '../../src/kind/reference.js';
import { admit } from '../../src/kind/validate/admit.js';

const kindOf = (it: z.ZodType) =>
  defineKind({ group: 'example.com', version: 'v1', kind: 'Box', spec: z.object({ it }) });
const rightsOf = (it: z.ZodType) => writerRightsOf(guardedVersions(kindOf(it))).v1 ?? {};

test('every type compiles', () => {
  const names = Object.keys(definitions());
  expect(names.length).toBeGreaterThan(400);
  for (const name of names) completeSchema(compile(schema.k8s(name as 'Pod'), name));
});

test.each(['PodTemplate ', 'constructor', 'string'])('%j is no type', (name) => {
  expect(() => schema.k8s(name as 'Pod')).toThrow(`schema.k8s: Kubernetes has no type "${name}"`);
});

test('a fault deep inside is named by its path', () => {
  const container = { name: 'a', imagePullPolicy: 'Nevr', resources: { limits: { cpu: 'lots' } }, imag: 'a' };
  const object = { spec: { it: { spec: { containers: [container] } } } };
  const { issues } = admit(kindOf(schema.k8s('PodTemplateSpec')), object, { strict: true });
  expect(issues.map(({ path }) => path.replace('spec.it.spec.containers[0].', ''))).toEqual([
    'imag',
    'imagePullPolicy',
    'resources.limits.cpu',
  ]);
});

test.each([
  ['PodTemplateSpec', { '': ['create pods'] }],
  ['JobTemplateSpec', { '.spec.template': ['create pods'] }],
  ['Container', { '': ['create pods'] }],
  ['Affinity', { '': ['create pods'] }],
  ['HostPathVolumeSource', { '': ['create pods'] }],
  ['Lifecycle', { '.postStart.exec': ['create pods'], '.preStop.exec': ['create pods'] }],
  ['PersistentVolumeClaimSpec', { '': ['create persistentvolumeclaims'] }],
  ['ServiceSpec', { '': ['create services'] }],
  ['PolicyRule', { '': ['escalate roles.rbac.authorization.k8s.io'] }],
  [
    'StatefulSetSpec',
    { '.template': ['create pods'], '.volumeClaimTemplates[*]': ['create persistentvolumeclaims'] },
  ],
  [
    'EnvFromSource',
    {
      '.secretRef': ['get secrets named in spec.it.secretRef'],
      '.configMapRef': ['get configmaps named in spec.it.configMapRef'],
    },
  ],
  ['ResourceRequirements', {}],
  ['LabelSelector', {}],
] as const)("the rights of a %s's writer", (name, rights) => {
  const expected = Object.entries(rights).map(([path, each]) => [`spec.it${path}`, each]);
  expect(rightsOf(schema.k8s(name))).toEqual(Object.fromEntries(expected));
});

test('no type names a Secret or an account without demanding a right there, or around it', () => {
  for (const [name, { fields }] of Object.entries(definitions())) {
    const naming = Object.keys(fields).filter((key) =>
      /secret(Name|Ref|KeyRef)?$|imagePullSecrets|^serviceAccountName$|priorityClassName/i.test(key),
    );
    if (naming.length === 0) continue;
    const guarded = Object.keys(rightsOf(schema.k8s(name as 'Pod')));
    for (const key of naming)
      expect(guarded.includes('spec.it') || guarded.includes(`spec.it.${key}`), `${name}.${key}`).toBe(true);
  }
});

test('a variable can redirect the Secrets beside it, and so demands them', () => {
  const it = z.object({ env: z.array(schema.k8s('EnvVar')), password: schema.secretKeyRef() });
  expect(rightsOf(it)['spec.it.env[*]']).toContain('get secrets named in spec.it.password');
});

test('the reference page gives it one row, with the rights inside it', () => {
  const rows = referencePage(kindOf(schema.k8s('JobTemplateSpec').describe('The Job.'))).match(
    /.*`spec\.it.*/g,
  );
  expect(rows).toEqual([
    '| `spec.it` | Kubernetes JobTemplateSpec | required |  | The Job. | for `spec.template`, `create pods` |',
  ]);
});
