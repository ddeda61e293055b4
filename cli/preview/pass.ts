import { pino } from 'pino';
import type { Controller } from '../../src/controller/define.js';
import type { Live } from '../../src/controller/ownership.js';
import type { Cluster } from '../../src/runtime/cache/cluster.js';
import { Contention } from '../../src/runtime/reconcile/contention.js';
import { Dependencies } from '../../src/runtime/reconcile/dependencies.js';
import type { EventRecorder } from '../../src/runtime/reconcile/events.js';
import { RunningPass } from '../../src/runtime/reconcile/pass.js';

export const silent = pino({ enabled: false });

/** The runtime's own pass, on its own: nothing queues another, and its Events go only to `record`. */
export function lonePass(
  cluster: Cluster,
  controller: Controller,
  self: Live,
  record: EventRecorder['record'] = () => undefined,
): RunningPass {
  const events = { record } as EventRecorder;
  const memory = { dependencies: new Dependencies(), contention: new Contention() };
  const pass = new RunningPass({ controller, cluster, events, log: silent, ...memory }, self);
  pass.aborted.catch(() => undefined);
  return pass;
}
