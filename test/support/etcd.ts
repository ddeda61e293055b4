import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from 'undici';
import { etcdMemberFlags, etcdSocket, etcdUrl } from '../../src/control-plane/control-plane.js';
import type { ControlPlane } from '../../src/control-plane/types.js';

/** The etcdctl that goes with the plane's etcd. envtest's archive has none. */
export function etcdctlOf(plane: ControlPlane) {
  return join(dirname(plane.binaries.etcd), 'etcdctl');
}

/** Saves a snapshot. The result restores it as an administrator would, with the control plane stopped meanwhile. */
export async function snapshotEtcd(plane: ControlPlane) {
  const cwd = dirname(plane.kubeconfig);
  const file = `snapshot-${randomUUID()}.db`;
  const etcdctl = (...args: string[]) => promisify(execFile)(etcdctlOf(plane), args, { cwd, env: {} });
  await etcdctl(`--endpoints=${etcdUrl}`, 'snapshot', 'save', file);
  return async function restore() {
    await plane.restartApiServer(() =>
      plane.restartEtcd(async () => {
        await rm(join(cwd, 'etcd'), { recursive: true });
        await etcdctl('snapshot', 'restore', file, ...etcdMemberFlags);
      }),
    );
    if (plane.binaries.controllerManager) await plane.restartControllerManager();
  };
}

/** Stores objects as the API server would, at a tenth of the cost of creating them through it. */
export async function putInEtcd(
  plane: ControlPlane,
  entries: readonly (readonly [key: string, object: object])[],
) {
  const socketPath = join(dirname(plane.kubeconfig), etcdSocket);
  const etcd = new Client('http://localhost', { socketPath });
  const puts = entries.map(([key, object]) => ({
    requestPut: { key: btoa(key), value: btoa(JSON.stringify(object)) },
  }));
  try {
    // etcd takes 128 operations in a transaction.
    while (puts.length > 0) {
      const body = JSON.stringify({ success: puts.splice(0, 128) });
      const response = await etcd.request({ method: 'POST', path: '/v3/kv/txn', body });
      const answer = await response.body.text();
      if (response.statusCode !== 200) throw new Error(`etcd refused a transaction: ${answer}`);
    }
  } finally {
    await etcd.close();
  }
}
