import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { read, scratch } from '../cli/support.js';
import { until } from '../support/operator.js';
import type { TestPlane } from '../support/plane.js';
import { sh, start } from './shell.js';

/** A registry on loopback, with a base image for amd64 and arm64 that holds a link to this Node. It lasts for the test file. */
export async function startRegistry() {
  const server = start(['crane', 'registry', 'serve', '--address', '127.0.0.1:0']);
  const port = () => /port (\d+)/.exec(server.output())?.[1];
  await until(port);
  const host = `127.0.0.1:${port()}`;
  const base = `${host}/node:local`;

  const cwd = scratch({ 'bin/docker': '#!/bin/sh\nexit 1\n' });
  chmodSync(join(cwd, 'bin/docker'), 0o755);
  mkdirSync(join(cwd, 'usr/local/bin'), { recursive: true });
  symlinkSync(process.execPath, join(cwd, 'usr/local/bin/node'));
  // Like the official image, it has a command of its own, which must not become the operator's argument.
  await sh(
    `tar -cf base.tar usr && crane append --oci-empty-base -f base.tar -t ${base}
    for name in amd64 arm64; do
      crane mutate ${base} --cmd node --env PATH=/usr/local/bin --set-platform linux/$name --label base=$name -t ${base}-$name
    done
    crane index append -m ${base}-amd64 -m ${base}-arm64 -t ${base}`,
    { cwd },
  );
  /** `noEngine` goes on PATH: its docker finds no engine, whatever this machine has. */
  return { host, base, noEngine: join(cwd, 'bin') };
}

export async function unpack(image: string) {
  const rootfs = scratch();
  await sh(`crane export ${image} - | tar -xf - && crane config ${image} >config.json`, { cwd: rootfs });
  const { config } = JSON.parse(read(rootfs, 'config.json'));
  return { rootfs, config };
}

/** Stands in for a kubelet: pulls a Deployment's image and runs it in in-cluster mode, until it is ready. */
export async function runDeployment(plane: TestPlane, { metadata: { namespace }, spec }: any) {
  const { serviceAccountName: name, containers } = spec.template.spec;
  const { rootfs, config } = await unpack(containers[0].image);
  const services = await plane.request<any>('GET', `/api/v1/namespaces/${namespace}/services`);
  const { clusterIP } = services.items.find((each: any) => each.spec.ports[0].targetPort === 'webhook').spec;
  // A Pod has an address of its own. Here that is its Service's, on loopback, where the API server calls it.
  const args = containers[0].args.map((arg: string) => arg.replace(/(?<=-bind-address=):/, `${clusterIP}:`));
  const inRoot = (path: string) => (path.startsWith('/') ? join(rootfs, path) : path);
  const env = Object.fromEntries(config.Env.map((each: string) => each.split('=')));
  const pod = start([...config.Entrypoint.map(inRoot), ...args], {
    cwd: inRoot(config.WorkingDir),
    env: {
      ...env,
      PATH: inRoot(env.PATH),
      KUBECONFIG: undefined,
      ...(await plane.inClusterEnv({ namespace, name })),
    },
  });
  const { port } = containers[0].readinessProbe.httpGet;
  const { containerPort } = containers[0].ports.find((each: any) => each.name === port);
  await until(async () => (await fetch(`http://${clusterIP}:${containerPort}/readyz`)).ok).catch((cause) => {
    throw new Error(`The operator did not become ready:\n${pod.output()}`, { cause });
  });
  return pod;
}
