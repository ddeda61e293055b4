// What a pass says of its resource: in status, in Events, and where status cannot hold it, in an annotation.
import { isDeepStrictEqual } from 'node:util';
import { newer } from '../../client/collection.js';
import { isApiError } from '../../client/errors.js';
import { notReadyAnnotation } from '../../controller/cause.js';
import type { Log } from '../../controller/define.js';
import { pausedAnnotation } from '../../controller/ownership.js';
import {
  jobAnnotationsFor,
  jobRecordsOf,
  statedAnnotation,
  type JobRecords,
} from '../../controller/records.js';
import {
  conditionsOf,
  joined,
  nextStatus,
  readyCondition,
  soundStated,
  timeless,
  withCondition,
  withRecords,
  type Resource,
  type Stated,
  type Statement,
  type Status,
} from '../../controller/status.js';
import { rivalsOf } from '../../converge/drift.js';
import { isCustomKind } from '../../kind/define.js';
import { groupKindOf, isBuiltInGroup } from '../../kube/groups.js';
import { describeObject, keyOf, type Live } from '../../kube/kind.js';
import { keepAnnotation } from '../../kube/marks.js';
import { fitMessage } from '../../kube/refusal.js';
import { digest } from '../../util/digest.js';
import { editable } from '../../util/frozen.js';
import { AuthorStatus } from './author-status.js';
import type { Correction, Corrections } from './corrections.js';
import type { Memory } from './memory.js';
import type { Observer } from './observe.js';
import { isSameButForPeers, type OwnResource } from './own-resource.js';
import type { Observed } from './plan/types.js';
import type { PassResult } from './result.js';
import type { Services } from './services.js';
import { storedFields, validPart } from './stored-status.js';
import type { PassWriter } from './writer.js';

export interface StatusProps {
  readonly services: Services;
  readonly self: OwnResource;
  readonly observer: Pick<Observer, 'hasAny'>;
  readonly corrections: Corrections;
  readonly memory: Pick<Memory, 'reported' | 'departed'>;
  readonly writer: PassWriter;
  readonly manager: string;
  readonly log: Log;
}

// The server drops an Event after an hour.
const renewEventMs = 30 * 60_000;

export class StatusWriter {
  readonly author: AuthorStatus;
  private turn: Promise<void> = Promise.resolve();

  constructor(private readonly props: StatusProps) {
    this.author = new AuthorStatus(props);
  }

  /** Call it after the status is written. A CRD that drops conditions needs no record of them. */
  private async annotateStated(stated: Stated | undefined, writer: PassWriter): Promise<void> {
    const { self, services } = this.props;
    if (isCustomKind(self.kind) || !services.controller.definition.writesStatus || services.preview) return;
    const record = soundStated({
      ...stated,
      ...(!self.live.status?.conditions && { conditions: undefined }),
    });
    await self.annotate(
      { [statedAnnotation(self.peers.scope)]: record ? JSON.stringify(record) : null },
      writer,
    );
  }

  /** Writes the author's fields and conditions in the middle of a pass. `Ready` and `observedGeneration` stay. */
  writeInterim(part: Status, signal: AbortSignal): Promise<void> {
    const { self, writer } = this.props;
    const said = { ...part, conditions: conditionsOf(part).filter(({ type }) => type !== 'Ready') };
    const write = async (): Promise<void> => {
      signal.throwIfAborted();
      // It says nothing about the spec, so a change to that need not stop it.
      const over = await this.latest();
      const given = this.author.checked({ ...storedFields(self.kind, over), ...said });
      if (!given) return;
      const stated = this.author.statedAfter(over, said, { conditions: false, fields: false });
      const { observedGeneration, conditions, childKinds, opkit } = over.status ?? {};
      let status: Status = editable({ ...given, observedGeneration, conditions, childKinds });
      if (isCustomKind(self.kind)) status = withRecords(status, { ...opkit, stated });
      for (const condition of given.conditions ?? [])
        status = withCondition(status, condition.type, condition, self.live.metadata.generation);
      const isCurrent = over === self.live;
      if (!isDeepStrictEqual(status, over.status)) await self.writeStatus(status, over);
      this.author.interim = joined(this.author.interim, said);
      if (isCurrent) await this.annotateStated(stated, writer);
    };
    // Concurrent calls would conflict with each other, in every pass.
    return (this.turn = this.turn.then(write, write));
  }

  /** The resource as the watch has last told of it, where someone else has changed it during the pass. */
  private async latest(): Promise<Resource> {
    const { self, services } = this.props;
    const { controller, cluster } = services;
    const { store, props } = cluster.primary(controller);
    const key = keyOf(self.live.metadata);
    const cached = store.objects.get(key);
    if (!cached || !newer(cached.metadata.resourceVersion, self.live.metadata.resourceVersion))
      return self.live;
    const now = props.metadataOnly ? await cluster.fetch(controller, key) : cached;
    const isPeers = now && self.peers.others.length > 0 && isSameButForPeers(self.peers, now, self.live);
    return now?.metadata.uid === self.live.metadata.uid && !isPeers ? now : self.live;
  }

  /** Status goes first: with the annotations ahead of it, a record that was removed by hand would come back. */
  async writeJobRecords(jobs: JobRecords): Promise<void> {
    const { self, services, writer } = this.props;
    if (isCustomKind(self.kind) && !isDeepStrictEqual(jobs, self.live.status?.opkit?.jobs ?? {}))
      await this.send((stored = {}) => withRecords(stored, { ...stored.opkit, jobs }), writer);
    await self.annotate(jobAnnotationsFor(services.cluster.props.operatorName, self.live, jobs) ?? {});
  }

  /** Says that the resource is paused, and leaves the rest of its status as it is. */
  async writePause(): Promise<void> {
    const { self, services } = this.props;
    const message = `Nothing is done, also on deletion, while the annotation ${pausedAnnotation} is "true"`;
    if (services.controller.definition.writesStatus) {
      const condition = { status: 'True', reason: 'Paused', message } as const;
      const status = this.withOwnRecords(
        withCondition(self.live.status ?? {}, 'Paused', condition, self.live.metadata.generation),
        { ...self.live.status?.opkit },
      );
      if (self.has(status)) return;
      await self.writeStatus(status);
    }
    if (!services.controller.definition.secondary)
      services.events.record(self.live, 'Normal', 'Paused', message);
  }

  /** Ends a pass. Gives the result as the author's `status` function has left it. */
  async write(result: PassResult, { given, stated }: Statement, observed: Observed): Promise<PassResult> {
    const { self, services, memory } = this.props;
    const { kind, definition } = services.controller;
    // It is deleted, or belongs to another replica now.
    const isCached = services.cluster
      .primary(services.controller)
      .store.objects.has(keyOf(self.live.metadata));
    if (!isCached && !memory.departed) return result;
    // Another controller's conditions are not this one's to repeat.
    const before = definition.writesStatus ? self.live.status : undefined;
    const withdrawn = this.author
      .statedIn(self.live)
      ?.conditions?.filter((type) => !stated?.conditions?.includes(type));
    // The cause explains the runtime's reason, and not one that the author has put in its place.
    const causeIn = (status: Status): PassResult['cause'] =>
      readyCondition(status)?.reason === result.reason ? result.cause : undefined;
    const over = (stored: Status | undefined): Status => {
      const conditions = conditionsOf(stored).filter(({ type }) => !withdrawn?.includes(type));
      const next = this.withOrphans(
        nextStatus({ ...stored, conditions }, given, result, self.live.metadata.generation),
        result,
        observed,
      );
      return this.withOwnRecords(next, { cause: causeIn(next), stated });
    };
    const status = over(before);
    const { reason, message = '', status: isReady } = readyCondition(status) ?? {};
    const said = { ...result, reason: reason ?? result.reason, message, cause: causeIn(status) };
    // A pass that has timed out can write nothing else, but status must still report the timeout.
    const writer = this.props.writer.unabortable();

    if (definition.writesStatus && !self.has(status)) {
      const contested = await this.writeFinal(status, over, writer);
      if (contested) return contested;
      const dropped = Object.keys(given ?? {}).filter(
        (name) => name !== 'conditions' && !(name in (self.live.status ?? {})),
      );
      if (dropped.length > 0)
        this.author.warnOnce(
          `The CRD of ${kind.kind} has no status.${dropped.join(', status.')}, so the server drops it`,
        );
    }
    await this.annotateStated(stated, writer);
    const orphans = conditionsOf(status).find(({ type }) => type === 'Orphaned');
    if (
      orphans &&
      !conditionsOf(before).some(({ type, message }) => type === 'Orphaned' && message === orphans.message)
    )
      services.events.record(self.live, 'Warning', orphans.reason, orphans.message ?? '');

    const unready =
      isReady === 'True'
        ? undefined
        : {
            state: said.state,
            reason: said.reason,
            message: fitMessage(this.signed(message), 2000),
            cause: said.cause,
          };
    memory.reported = unready;
    if (definition.writesStatus && readyCondition(self.live.status)) {
      const isNews = !isDeepStrictEqual(readyCondition(status), readyCondition(before));
      if (isNews && result.state !== 'ready' && result.state !== 'waiting') this.announce(said);
      await this.annotate(undefined, writer);
      return said;
    }
    // With no Ready condition to show it, even a wait is announced.
    if (!isBuiltInGroup(kind.group)) {
      if ((await this.annotate(unready && JSON.stringify(unready), writer)) && unready) this.announce(said);
    } else if (unready) {
      this.announce(said);
      if (said.state === 'waiting')
        return { ...said, requeueMs: Math.min(said.requeueMs ?? Infinity, renewEventMs) };
    }
    return said;
  }

  private async writeFinal(
    status: Status,
    over: (stored: Status | undefined) => Status,
    writer: PassWriter,
  ): Promise<PassResult | undefined> {
    const { self, corrections, manager } = this.props;
    const ref = { kind: self.kind, metadata: self.live.metadata };
    const send = (): Promise<Live> => this.send(over, writer, status);
    const correction: Correction = {
      ref,
      change: digest(timeless(status)),
      before: self.live,
      isNew: true,
      mayRecur: true,
      undone: 'given another status',
      rivals: async () => rivalsOf({ status }, await writer.find(ref), (name) => name === manager),
    };
    try {
      // Only writing the same status twice running shows that someone else keeps changing it.
      const contested = self.wroteStatus ? void (await send()) : await corrections.attempt(correction, send);
      // The status write itself is contested, so use an Event.
      if (contested) this.announce(contested);
      return contested;
    } catch (error) {
      if (
        isCustomKind(self.kind) ||
        !isApiError(error, 'NotFound') ||
        !error.status.details?.name ||
        !(await writer.find(ref))
      )
        throw error;
      throw new Error(`${self.kind.kind} has no status subresource, so "writesStatus" cannot work`, {
        cause: error,
      });
    }
  }

  /** What is stored may break today's schema, and is then left out. */
  private async send(
    over: (stored: Status | undefined) => Status,
    writer: PassWriter,
    status = over(this.props.self.live.status),
  ): Promise<Live> {
    const { self } = this.props;
    try {
      return await self.writeStatus(status, self.live, writer);
    } catch (error) {
      const mended =
        isApiError(error, 'Invalid') &&
        isCustomKind(self.kind) &&
        over(validPart(self.kind, self.live.status));
      if (!mended || isDeepStrictEqual(mended, status)) throw error;
      return self.writeStatus(mended, self.live, writer);
    }
  }

  /** Resolves to whether that has changed anything. */
  private async annotate(notReady: string | undefined, writer: PassWriter): Promise<boolean> {
    const { self, services } = this.props;
    const before = self.live;
    if (!services.preview) await self.annotate(self.marking(notReadyAnnotation, notReady), writer);
    return self.live !== before;
  }

  /** A secondary controller's messages start with its name. */
  private signed(message: string): string {
    const { name, definition } = this.props.services.controller;
    return definition.secondary ? `Controller ${name}${message && ': '}${message}` : message;
  }

  announce({ state, reason, message, cause }: PassResult): void {
    const { self, services, log } = this.props;
    services.events.record(self.live, 'Warning', reason, this.signed(message), cause);
    if (state !== 'failed') log.warn({ reason }, `${describeObject(self.live)}: ${message}`);
  }

  private withOwnRecords(status: Status, records: NonNullable<Status['opkit']>): Status {
    const { self, services } = this.props;
    return isCustomKind(self.kind)
      ? withRecords(status, {
          ...records,
          jobs: jobRecordsOf(services.cluster.props.operatorName, self.live),
        })
      : status;
  }

  /**
   * Reports the children that are no longer rendered and yet stay. It records the kinds of all children, since a later
   * release that drops one from `owns` may not even list it.
   */
  private withOrphans(status: Status, { state }: PassResult, { outcomes }: Observed): Status {
    const { services, self, observer } = this.props;
    const { kind, definition } = services.controller;
    const { generation } = self.live.metadata;
    const spared = [...outcomes.values()].flatMap((each) =>
      each.is === 'spared'
        ? [`${describeObject(each.live)} is no longer rendered, and stays: ${each.message}`]
        : [],
    );
    let next = status;
    if (spared.length > 0) {
      const message = `${spared.sort().join('. ')}. Delete it, or annotate it ${keepAnnotation}: "false" or "true"`;
      next = withCondition(next, 'Orphaned', { status: 'True', reason: 'HoldsData', message }, generation);
    } else if (state === 'ready') next = withCondition(next, 'Orphaned', { unless: 'HoldsData' }, generation);
    if (!isCustomKind(kind) || !definition.writesStatus) return next;

    const recorded = Array.isArray(self.live.status?.childKinds)
      ? (self.live.status.childKinds as string[])
      : [];
    const owned = new Map(definition.owns.map((each) => [groupKindOf(each), each]));
    const ofPeers = self.peers.others.flatMap((each) => each.definition.owns.map(groupKindOf));
    const dropped = recorded.filter((name) => !owned.has(name) && !ofPeers.includes(name));
    const present = [...owned].filter(([name, each]) => observer.hasAny(each) ?? recorded.includes(name));
    const childKinds = [...dropped, ...present.map(([name]) => name)].sort();
    const { childKinds: earlier, ...rest } = next;
    const message = `It has children of a kind that the controller no longer owns: ${dropped.join(', ')}. To have them pruned, put the kind back in "owns" without rendering it`;
    const condition =
      dropped.length > 0
        ? ({ status: 'True', reason: 'KindNotOwned', message } as const)
        : { unless: 'KindNotOwned' };
    return withCondition(
      { ...rest, ...(childKinds.length > 0 && { childKinds }) },
      'Orphaned',
      condition,
      generation,
    );
  }
}
