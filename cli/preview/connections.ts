import { Registry } from 'prom-client';
import type { Controller } from '../../src/controller/define.js';
import type { FlagSource } from '../../src/controller/flags.js';
import { Connections, unavailable } from '../../src/runtime/manager/connections.js';
import { silent } from '../../src/runtime/pass/alone.js';
import type { OpenConnections } from '../../src/runtime/pass/services.js';

/** Runs a preview with its controllers' connections: opened only if `act`. */
export async function withConnections<T>(
  controllers: readonly Controller[],
  { act = false, flags = {} }: { readonly act?: boolean; readonly flags?: FlagSource },
  preview: (connections: OpenConnections) => Promise<T>,
): Promise<T> {
  if (!act) {
    const handle = (name: string): unknown =>
      unavailable(`A preview does not open the connection ${name}; look at pass.preview, or add --act`);
    return preview({ secrets: [], handle });
  }
  const connections = new Connections({
    controllers,
    source: flags,
    log: silent,
    metrics: new Registry(),
    enqueue: () => undefined,
  });
  try {
    await connections.open();
    return await preview(connections);
  } finally {
    await connections.close();
  }
}
