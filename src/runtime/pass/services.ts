import type { Logger } from 'pino';
import type { Cause } from '../../controller/cause.js';
import type { Connection } from '../../controller/connection.js';
import type { Controller } from '../../controller/define.js';
import type { Live } from '../../kube/kind.js';
import type { Cluster } from '../cache/cluster.js';

/** The external systems, as passes see them. */
export interface OpenConnections {
  /** What the connection of this name in `uses` has opened, or a stand-in that throws when it is used. */
  handle(name: string, connection: Connection): unknown;
  /** Values of its settings that must not be shown. */
  readonly secrets: readonly string[];
}

export interface Events {
  record(object: Live, type: 'Normal' | 'Warning', reason: string, message: string, cause?: Cause): void;
}

/** What the passes of one controller share. */
export interface Services {
  readonly controller: Controller;
  readonly cluster: Cluster;
  readonly events: Events;
  readonly connections: OpenConnections;
  readonly log: Logger;
  /** Set for `opkit render` and `plan`. `acts` says whether they were asked to run `reconcile`. */
  readonly preview?: { readonly acts: boolean };
}

/** Marks the changes that a resource's own passes make to the caches. */
export function originOf(controller: Controller, key: string): string {
  return `${controller.name} ${key}`;
}
