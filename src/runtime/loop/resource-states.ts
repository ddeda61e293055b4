import type { Cache } from '../cache/cache.js';
import { originOf, type Services } from '../pass/services.js';
import { PassWriter } from '../pass/writer.js';
import { Recorder } from '../record/recorder.js';
import { Dependencies } from './dependencies.js';
import type { ResourceState } from './resource-state.js';

/** What a loop knows of its resources, by key. Its `Enqueuer` and its `Worker` share this. */
export class ResourceStates {
  readonly byKey = new Map<string, ResourceState>();
  readonly dependencies = new Dependencies();
  readonly recorder = new Recorder();

  constructor(
    private readonly services: Services,
    private readonly primary: Cache,
  ) {}

  of(key: string): ResourceState {
    let state = this.byKey.get(key);
    if (!state) this.byKey.set(key, (state = {}));
    return state;
  }

  /** For a resource that is gone. One that has taken its name inherits only what is still under way. */
  forget(key: string): void {
    const state = this.of(key);
    this.dependencies.clear(key, state);
    this.recorder.history.take(key);
    const { pass, overdue, uncertain } = state;
    if (!pass && !overdue && !this.primary.store.objects.has(key)) return void this.byKey.delete(key);
    // In place, as a pass that is under way holds it.
    for (const name of Object.keys(state)) delete state[name as keyof ResourceState];
    Object.assign(state, { pass, overdue, uncertain });
  }

  writerFor(key: string): PassWriter {
    const { cluster, controller } = this.services;
    return new PassWriter({ cluster, origin: originOf(controller, key), memory: this.of(key) });
  }
}
