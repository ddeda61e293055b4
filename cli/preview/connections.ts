import { Registry } from 'prom-client';
import type { Controller } from '../../src/controller/define.js';
import { Connections, unavailable } from '../../src/runtime/manager/connections.js';
import { silent } from '../../src/runtime/pass/alone.js';
import type { OpenConnections } from '../../src/runtime/pass/services.js';

/** Runs a preview with its controllers' connections: opened, with settings from the environment, only if `act`. */
export async function withConnections<T>(
  controllers: readonly Controller[],
  act: boolean,
  preview: (connections: OpenConnections) => Promise<T>,
): Promise<T> {
  if (!act) {
    const handle = (name: string): unknown =>
      unavailable(`A preview does not open the connection ${name}; look at pass.preview, or add --act`);
    return preview({ secrets: [], handle });
  }
  const connections = new Connections({
    controllers,
    settings: {},
    env: process.env,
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
