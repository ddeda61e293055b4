import { expect, test } from 'vitest';
import { opkit } from '../../cli/preview/support.js';
import { eckCrds } from '../../support/foreign-crds.js';
import { installDist } from '../../support/operator.js';
import { usePlane } from '../../support/plane.js';
import { createSite, fixtureText } from './site.js';

const plane = usePlane();

test("a plan shows the resize of someone else's cluster, and does not make it", async () => {
  await plane.installCrds(...(await eckCrds('3.5.0')));
  await installDist(plane);
  const site = await createSite(plane);
  await site.kubectl(['apply', '-f', '-'], fixtureText('elastic-existing.yaml'));
  const before = await site.clusters.get('logs');
  const { code, stdout } = await opkit(['plan', '--kubeconfig', plane.kubeconfig, '-n', site.namespace]);
  expect(stdout).toMatch(/^\+ +memory: 8Gi$/m);
  expect(code).toBe(1);
  expect(await site.clusters.get('logs')).toEqual(before);
});
