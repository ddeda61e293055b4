// A release writes to a cluster, and the working tree takes over from it.
import { copyFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratch } from '../cli/support.js';
import { sh } from '../package/shell.js';
import { markReady, spawnOperator, startOperator, until } from '../support/operator.js';
import type { TestPlane } from '../support/plane.js';
import type { Release } from './release.js';

/** Synthesizes and bundles `project/` with the release, and gives the folder. `operator` replaces the project's own. */
export async function buildProject(release: Release, operator?: URL) {
  const cwd = scratch({
    'package.json': '{ "type": "module" }',
    'cdk8s.yaml': 'app: node --import tsx main.ts',
  });
  cpSync(new URL('project', import.meta.url), cwd, { recursive: true });
  if (operator) copyFileSync(operator, join(cwd, 'operators/operator.ts'));
  release.installInto(cwd);
  await Promise.all([release.opkit('build', { cwd }), sh('node --import tsx main.ts', { cwd })]);
  return cwd;
}

/** Installs a project's `dist/`, and runs its bundled manager. */
export async function runReleased(plane: TestPlane, project: string, name: string) {
  await plane.kubectl(['apply', '--server-side', '-f', join(project, 'dist')]);
  // kubectl fails at once on a CRD that has no conditions yet.
  await until(() => plane.kubectl(['wait', '--for=condition=Established', 'crds', '--all']));
  const account = { namespace: `${name}-system`, name: `${name}-controller-manager`, user: '' };
  return spawnOperator(plane, join(project, 'build/manager.js'), account);
}

/** Plays the nodes' part until every resource in these collections is Ready for its latest spec. */
export async function allReady(plane: TestPlane, namespace: string, ...collections: string[]) {
  await until(async () => {
    await markReady(plane, namespace);
    const lists = await Promise.all(collections.map((path) => plane.request<any>('GET', path)));
    const resources = lists.flatMap(({ items }) => items);
    for (const { metadata, status } of resources) {
      const ready = status?.conditions?.find(({ type }: any) => type === 'Ready');
      expect(ready, `${metadata.name}: ${ready?.message}`).toMatchObject({ status: 'True' });
      expect(status.observedGeneration, metadata.name).toBe(metadata.generation);
    }
    return resources.length > 0;
  });
}

/** Twice, so that a write that every start repeats is counted twice. */
export async function startTwice(...args: Parameters<typeof startOperator>) {
  const first = await startOperator(...args);
  await first.settled();
  await first.stop();
  const second = await startOperator(...args);
  await second.settled();
  return second;
}
