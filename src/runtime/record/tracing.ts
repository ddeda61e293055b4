// Where the runtime marks its spans. Until `startTracing` has set a tracer, each mark is a plain call.
import type { ApiRequest, ApiResponse } from '../../client/transport.js';
import { Transport } from '../../client/transport.js';
import type { Journal } from './journal.js';
import type { PassRecord } from './types.js';

export interface Tracer {
  pass<T extends { readonly record: PassRecord }>(
    controller: string,
    journal: Journal,
    run: () => Promise<T>,
  ): Promise<T>;
  step<T>(name: string, run: () => T): T;
  request(server: URL, request: ApiRequest, send: () => Promise<ApiResponse>): Promise<ApiResponse>;
}

export let tracer: Tracer | undefined;

export function setTracer(next: Tracer | undefined): void {
  tracer = next;
}

/** Runs one step of a pass, which may be async. */
export function traced<T>(name: string, run: () => T): T {
  return tracer ? tracer.step(name, run) : run();
}

/** Gives each request that is sent within a pass a span. */
export class TracedTransport extends Transport {
  override send(...args: Parameters<Transport['send']>): Promise<ApiResponse> {
    if (!tracer) return super.send(...args);
    return tracer.request(this.config.server, args[0], () => super.send(...args));
  }
}
