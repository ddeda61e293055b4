import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { TestContext } from 'vitest';

/** Passes TCP to the API server. Unlike the fault proxy it leaves TLS alone, and so lets HTTP/2 through. */
export async function startRelay({ onTestFinished }: TestContext, url: string) {
  const pairs = new Set<[Socket, Socket]>();
  let opened = 0;
  const server = createServer({ noDelay: true }, (near) => {
    opened++;
    const far = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
    const pair: [Socket, Socket] = [near, far];
    pairs.add(pair);
    near.pipe(far).pipe(near);
    for (const socket of pair)
      socket
        .on('error', () => undefined)
        .on('close', () => pairs.delete(pair) && pair.forEach((each) => each.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const reset = () => pairs.forEach(([near]) => near.destroy());
  onTestFinished(() => (reset(), void server.close()));
  return {
    /** How many connections there have been. */
    opened: () => opened,
    reset,
    /** Every connection that is open now stays open, and never carries another byte. */
    silence: () => pairs.forEach((pair) => pair.forEach((socket) => socket.unpipe())),
    /** A copy of this kubeconfig that leads through the relay. */
    kubeconfig(original: string) {
      const file = `${original}-${port}`;
      writeFileSync(file, readFileSync(original, 'utf8').replace(url, `https://127.0.0.1:${port}`));
      return file;
    },
  };
}
