import { once } from 'node:events';
import { connect as dial, createServer, type Socket } from 'node:net';
import { connect } from '../../../src/client/client.js';
import type { Operator } from '../../../src/controller/operator.js';
import { createLog } from '../../../src/runtime/manager/log.js';
import { serveWebhooks, type ServeWebhooksProps } from '../../../src/runtime/webhooks/serve.js';
import type { Account } from '../../support/operator.js';
import type { TestPlane } from '../../support/plane.js';

export const configurations = '/apis/admissionregistration.k8s.io/v1';

/** Where the API server dials for the synthesized webhook Service: an address on loopback. */
export async function serviceAddress(plane: TestPlane, { namespace, name }: Account) {
  const service = name.replace(/controller-manager$/, 'webhook');
  const { spec } = await plane.request<any>('GET', `/api/v1/namespaces/${namespace}/services/${service}`);
  return { host: spec.clusterIP as string, port: spec.ports[0].port as number };
}

/** The flag that makes an operator answer for its Service, as no kube-proxy runs. */
export async function behindService(plane: TestPlane, account: Account) {
  const { host, port } = await serviceAddress(plane, account);
  return `--webhook-bind-address=${host}:${port}`;
}

/** Does kube-proxy's job: each new connection to the Service goes to the next of `ports()`. */
export async function balance(service: { host: string; port: number }, ports: () => number[]) {
  const sockets = new Set<Socket>();
  let turn = 0;
  const server = createServer((near) => {
    const ready = ports();
    if (ready.length === 0) return void near.destroy();
    const far = dial(ready[turn++ % ready.length], service.host);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
  });
  await once(server.listen(service.port, service.host), 'listening');
  return async () => {
    sockets.forEach((socket) => socket.destroy());
    await once(server.close(), 'close');
  };
}

/** The webhook half of one replica, as its ServiceAccount. Unlike a manager, it can be given a faster clock. */
export async function startReplica(
  kubeconfig: string,
  operator: Operator,
  props: Pick<ServeWebhooksProps, 'address' | 'timing' | 'certDir'>,
) {
  const client = connect({ kubeconfig });
  const logs: any[] = [];
  const codes: number[] = [];
  const webhooks = await serveWebhooks({
    ...props,
    operator,
    client,
    name: operator.name,
    log: await createLog('debug', { write: (line) => logs.push(JSON.parse(line)) }),
    observe: (_path, code) => codes.push(code),
    signal: new AbortController().signal,
  });
  return {
    ...props.address,
    logs,
    codes,
    problem: () => webhooks.problem(),
    async stop() {
      await webhooks.close();
      await client.close();
    },
  };
}
