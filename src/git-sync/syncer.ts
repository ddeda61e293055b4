// The loop: find the head, download it if it is new, dry-run, apply.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { apply } from '../apply/apply.js';
import type { ApplyOptions } from '../apply/options.js';
import type { Client } from '../client/client.js';
import { groupKindOf } from '../kube/groups.js';
import { describeObject } from '../kube/kind.js';
import { ManifestError } from '../manifests/errors.js';
import { ManifestEntry } from '../manifests/objects.js';
import { readManifests } from '../manifests/read.js';
import { messageOf } from '../util/errors.js';
import { isRecord } from '../util/json.js';
import type { Remote } from './remote.js';

export interface SyncStatus {
  /** The last commit that was applied whole. `at` is when it first was. */
  lastApplied: { commit: string; at: string; objects: number } | null;
  /** Null once a run succeeds. `commit` is null when the repository could not be reached. */
  lastError: { commit: string | null; at: string; message: string } | null;
  lastSuccessAt: string | null;
  runs: { success: number; error: number };
}

// Pushes within this time of the last run are served by one run.
const restMs = 1000;
const firstRetryMs = 5000;

export class Syncer {
  readonly status: SyncStatus = {
    lastApplied: null,
    lastError: null,
    lastSuccessAt: null,
    runs: { success: 0, error: 0 },
  };
  private read?: { readonly commit: string; readonly outcome: ManifestEntry[] | ManifestError };
  private pushed = new AbortController();

  constructor(
    private readonly client: Client,
    private readonly remote: Remote,
    private readonly options: ApplyOptions,
    private readonly log: Logger,
  ) {}

  /** Asks for a run soon. However many ask meanwhile, one run follows, and it takes the newest commit. */
  notify(): void {
    this.pushed.abort();
  }

  /** Runs until `stop` aborts. A poll applies even an old commit, which restores what was deleted. */
  async loop(intervalMs: number, stop: AbortSignal): Promise<void> {
    stop.addEventListener('abort', () => this.notify());
    let [pollAt, failures] = [0, 0];
    while (!stop.aborted) {
      this.pushed = new AbortController();
      const polling = performance.now() >= pollAt;
      failures = (await this.sync(stop, !polling)) ? 0 : failures + 1;
      const delay = failures > 0 ? Math.min(firstRetryMs * 2 ** (failures - 1), intervalMs) : intervalMs;
      if (polling || failures > 0) pollAt = performance.now() + delay;
      await sleep(Math.min(restMs, intervalMs), null, { signal: stop }).catch(() => undefined);
      await sleep(Math.max(pollAt - performance.now(), 0) + 1, null, { signal: this.pushed.signal }).catch(
        () => undefined,
      );
    }
  }

  /** One run. Says whether it succeeded; the status says why not. */
  async sync(signal: AbortSignal, onlyIfNew = false): Promise<boolean> {
    const { status, log } = this;
    let commit: string | null = null;
    try {
      const head = await this.remote.head(signal);
      ({ commit } = head);
      if (onlyIfNew && commit === status.lastApplied?.commit && !status.lastError) return true;
      if (this.read?.commit !== commit) {
        // The last commit's objects would take as much memory again.
        this.read = undefined;
        try {
          const download = await this.remote.download(head, signal);
          ({ commit } = download);
          const onWarning = (message: string): void => log.warn({ commit }, message);
          const entries = await readManifests(await download.files, { onWarning });
          this.read = { commit, outcome: entries.map((entry) => withoutJobTtl(entry, onWarning)) };
        } catch (error) {
          if (!(error instanceof ManifestError)) throw error;
          this.read = { commit, outcome: error };
        }
      }
      if (this.read.outcome instanceof ManifestError) throw this.read.outcome;
      await this.applyCommit(commit, this.read.outcome, signal);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      status.lastError = { commit, at: new Date().toISOString(), message: messageOf(error) };
      status.runs.error++;
      log.error({ commit }, status.lastError.message);
      return false;
    }
  }

  private async applyCommit(commit: string, entries: ManifestEntry[], signal: AbortSignal): Promise<void> {
    const { status, log, client } = this;
    const fresh = commit !== status.lastApplied?.commit;
    // The server judges all of a new commit before any of it is stored.
    if (fresh) await apply(client, entries, { ...this.options, signal, dryRun: true });
    await apply(client, entries, {
      ...this.options,
      signal,
      onWarning: (message) => log.warn({ commit }, message),
      onResult({ action, message, ...object }) {
        const news = action === 'spared' ? fresh : action !== 'unchanged' && action !== 'failed';
        if (news) log.info({ commit, object, reason: message }, action);
      },
    });
    const at = new Date().toISOString();
    if (fresh) {
      status.lastApplied = { commit, at, objects: entries.length };
      log.info({ commit, objects: entries.length }, 'Applied');
    }
    status.lastSuccessAt = at;
    status.lastError = null;
    status.runs.success++;
  }
}

/** A Job is its own record of having run. One that expired would be restored by the next poll, and run again. */
function withoutJobTtl(entry: ManifestEntry, warn: (message: string) => void): ManifestEntry {
  const { object } = entry;
  if (groupKindOf(object) !== 'Job.batch' || !isRecord(object.spec)) return entry;
  const { ttlSecondsAfterFinished, ...spec } = object.spec;
  if (ttlSecondsAfterFinished === undefined) return entry;
  warn(
    `${describeObject(object)} gets no ttlSecondsAfterFinished, or it would run again; it stays until it is pruned`,
  );
  return new ManifestEntry({ ...object, spec }, entry.file, entry.line);
}
