import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDockerfile } from '../../cli/image/dockerfile.js';
import { packageRoot } from '../../cli/package.js';
import { needProgram } from '../support/needs.js';
import { markReady, settles } from '../support/operator.js';
import { usePlane } from '../support/plane.js';
import { runDeployment, startRegistry, unpack } from './registry.js';
import { freshClone, sh } from './shell.js';

const plane = usePlane();

test("this repository's image, built by crane, reconciles with its Deployment's arguments", async (context) => {
  needProgram(context, 'crane');
  const { host, base, noEngine } = await startRegistry();
  const cwd = await freshClone();
  symlinkSync(join(packageRoot, 'node_modules'), join(cwd, 'node_modules'));
  const opkit = (args: string) =>
    sh(`node --import tsx cli/main.ts ${args}`, {
      cwd,
      path: [noEngine],
      env: { KUBECONFIG: plane.kubeconfig },
    });
  const image = `${host}/opkit:test`;

  await opkit(`image --tag ${image} --base ${base}`);
  expect(await sh(`crane catalog ${host}`)).toBe('node\n');
  const pushed = await opkit(`image --tag ${image} --base ${base} --push`);
  expect(pushed).toBe(`Pushed ${image}@${await sh(`crane digest ${image}`)}`);
  expect(await opkit(`image --tag ${image} --base ${base} --push`)).toBe(pushed);
  await sh('crane validate --tarball build/image.tar', { cwd });

  const { rootfs, config } = await unpack(image);
  expect(readdirSync(join(rootfs, 'app')).sort()).toEqual([
    '_loadurl.mjs',
    'cdk8s-yaml.js',
    'cel.js',
    'croner.js',
    'manager.js',
    'manager.js.map',
    'open-telemetry.js',
    'package.json',
    'pino-pretty.js',
    're2js.js',
    'sync.js',
    'sync.js.map',
    'undici.js',
    'x509.js',
    'yaml.js',
    'zod-locales.js',
  ]);
  expect(config.Cmd).toBeUndefined();
  expect(readDockerfile(join(cwd, 'Dockerfile')).steps).toEqual([
    'COPY build/*.js build/package.json /app/',
    'COPY build/*.mjs /app/',
    'COPY build/*.map /app/',
    'COPY build/files/ /',
    `WORKDIR ${config.WorkingDir}`,
    `ENV ${config.Env.at(-1)}`,
    `USER ${config.User}`,
    `ENTRYPOINT ${JSON.stringify(config.Entrypoint).replace(',', ', ')}`,
  ]);
  expect(await sh('node app/sync.js --help', { cwd: rootfs })).toContain('Usage:');

  await opkit(`deploy --image ${image}`);
  const deployment = '/apis/apps/v1/namespaces/opkit-system/deployments/opkit-controller-manager';
  const pod = await runDeployment(plane, await plane.request('GET', deployment));
  const redis = '/apis/testapp.timd.cn/v1/namespaces/default/redis';
  await plane.request('POST', redis, {
    apiVersion: 'testapp.timd.cn/v1',
    kind: 'Redis',
    metadata: { name: 'a' },
  });
  await expect.poll(() => plane.kubectl(['get', 'statefulsets', '-o', 'name'])).not.toBe('');
  await markReady(plane, 'default');
  await settles(plane, `${redis}/a`);
  expect(await pod.interrupt()).toBe(0);
});
