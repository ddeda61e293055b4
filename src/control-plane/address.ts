import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

export interface Address {
  readonly port: number;
  /** The first two octets of a /16 on loopback, for Services. */
  readonly servicePrefix: string;
  release(): void;
}

// Below the range from which Linux and macOS hand out ports, so no outgoing connection takes one of these.
const firstPort = 26_400;
const slots = 200;

/**
 * Reserves a port and a Service range that no other control plane on this machine has. The API server must bind
 * its port itself, so the reservation is the port above it, held for as long as the plane lives.
 */
export async function reserveAddress(): Promise<Address> {
  const start = randomInt(slots);
  for (let step = 0; step < slots; step++) {
    const slot = (start + step) % slots;
    const port = firstPort + 2 * slot;
    const lock = await listen(port + 1);
    if (!lock) continue;
    const probe = await listen(port);
    if (probe) {
      await new Promise((resolve) => probe.close(resolve));
      return { port, servicePrefix: `127.${32 + slot}`, release: () => void lock.close() };
    }
    lock.close();
  }
  throw new Error(
    `No port from ${firstPort} to ${firstPort + 2 * slots - 1} is free on 127.0.0.1; stop some control planes`,
  );
}

function listen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(undefined));
    server.listen(port, '127.0.0.1', () => resolve(server));
  });
}
