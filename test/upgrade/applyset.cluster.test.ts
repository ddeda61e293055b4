import { describe, expect, test } from 'vitest';
import { scratch, write } from '../cli/support.js';
import { sh } from '../package/shell.js';
import { root } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { buildRelease, releases } from './release.js';
import { countWrites, expectUndisturbed, objectsIn } from './stored.js';

const plane = usePlane({ audit: true });

describe.each(releases)('from format $format', ({ commit }) => {
  test.each([
    ['server-side', '--applyset shop', 'Secret/shop'],
    ['classic', '--applyset configmap/shop --server-side=false', 'ConfigMap/shop'],
  ])('a %s ApplySet is taken over', async (mode, flags, parent) => {
    const release = await buildRelease(commit);
    const [namespace, changed] = [await plane.namespace(), await plane.namespace()];
    const manifest = (extra: string) => `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: sesame, ${extra} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web, ${extra} } }
    spec: { containers: [{ name: web, image: "example.com/web:1", envFrom: [{ secretRef: { name: login } }] }] }
`;
    const settings =
      '---\n{ apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { a: b } }\n';
    const folder = scratch({ 'app.yaml': manifest('extra: more') + settings });
    const command = (where: string) => `apply -f "$FOLDER" -n ${where} --prune ${flags}`;
    const options = { cwd: root, env: { KUBECONFIG: plane.kubeconfig, FOLDER: folder } };
    const applyNow = (where: string) => sh(`node --import tsx cli/main.ts ${command(where)}`, options);
    const objects = (where: string) => objectsIn(plane, where, ['cm,secret,deploy']);
    for (const where of [namespace, changed]) await release.opkit(command(where), options);

    const before = await objects(namespace);
    expect(Object.keys(before).sort()).toEqual(
      ['ConfigMap/settings', 'Deployment/web', 'Secret/login', parent].sort(),
    );
    const repeated = await countWrites(plane, namespace);
    await applyNow(namespace);
    expectUndisturbed(before, await objects(namespace));
    expect(await repeated()).toEqual([]);

    // The new release's first run may just as well remove a field and an object.
    write(folder, { 'app.yaml': manifest('') });
    await applyNow(changed);
    const after = await objects(changed);
    expect(after['ConfigMap/settings']).toBeUndefined();
    expect(after['Deployment/web'].spec.template.metadata.labels).toEqual({ app: 'web' });
    // As with kubectl, a classic apply does not remove a key that came from stringData.
    if (mode === 'server-side') expect(Object.keys(after['Secret/login'].data)).toEqual(['password']);
  });
});
