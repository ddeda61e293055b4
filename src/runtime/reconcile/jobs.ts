// A Job runs once for each Pod template. Its end is recorded on the resource, since the Job itself may be removed.
import { hashAnnotation } from '../../controller/ownership.js';
import { keyOf, type Live, type Rollout } from '../../kube/kind.js';
import { rolloutOf } from '../../kube/rollout.js';
import { digest } from '../../util/digest.js';
import { dig, type Json } from '../../util/json.js';
import { hashOf, syncChild, type ChildContext } from './child.js';
import type { OwnResource } from './own-resource.js';
import type { Child } from './render.js';

export function isJob({ kind }: Pick<Child, 'kind'>): boolean {
  return kind.group === 'batch' && kind.kind === 'Job';
}

/** The ends of one resource's Jobs, as annotations on it: `job.OPERATOR.opkit.dev/NAME: DIGEST Complete`. */
export class JobRecords {
  private readonly domain: string;

  constructor(
    operatorName: string,
    private readonly self: OwnResource,
  ) {
    this.domain = `job.${operatorName}.opkit.dev/`;
  }

  /** Gives the Job, or how it ended if it has been removed since. */
  async sync(child: Child, context: ChildContext): Promise<Live | Rollout> {
    const { kind, object } = child;
    const ref = { kind, metadata: object.metadata };
    const key = this.keyOf(child);
    const { ttlSecondsAfterFinished: ttl, ...untimed } = (object.spec ?? {}) as Json;
    const run = digest(JSON.stringify(untimed.template ?? null));
    const recorded = (): string | undefined => {
      const [of, end] = this.self.live.metadata.annotations?.[key]?.split(' ') ?? [];
      return of === run ? end : undefined;
    };
    const record = async (job: Live | undefined): Promise<boolean> => {
      const end = job && job.metadata.annotations?.[hashAnnotation] === hashOf(child, job) && endOf(job);
      if (!end || end === recorded()) return false;
      await this.self.annotate({ [key]: `${run} ${end}` });
      return true;
    };

    await record(context.family.cached(ref) ?? context.departed(ref));
    const live = context.family.cached(ref);
    if (recorded() && (!live || live.metadata.deletionTimestamp)) {
      if (recorded() === 'Complete') return { state: 'ready' };
      const why = live
        ? `${rolloutOf(kind, { ...live, metadata: { ...live.metadata, deletionTimestamp: undefined } }).message}; `
        : '';
      return {
        state: 'stuck',
        message: `${why}it has failed, and has been removed; to run it again, remove the annotation ${key} from ${this.self.live.kind} ${keyOf(this.self.live.metadata)}`,
      };
    }
    // That of an earlier template must not pass for this one's, should the earlier one come back.
    if (!recorded() && this.self.live.metadata.annotations?.[key]) await this.self.annotate({ [key]: null });

    // The Job gets its time to live once its end is on record, or it could come and go while the operator is down.
    const mayExpire =
      ttl === undefined || recorded() || dig(live, 'spec', 'ttlSecondsAfterFinished') !== undefined;
    const job = await syncChild(child, context, mayExpire ? object : { ...object, spec: untimed });
    return (await record(job)) && context.writer.stores ? this.sync(child, context) : job;
  }

  /** Forgets the Jobs that are no longer rendered. */
  async prune(children: readonly Child[]): Promise<void> {
    const keys = Object.keys(this.self.live.metadata.annotations ?? {}).filter((key) =>
      `.${key}`.includes(`.${this.domain}`),
    );
    if (keys.length === 0) return;
    const wanted = new Set(children.filter(isJob).map((child) => this.keyOf(child)));
    await this.self.annotate(
      Object.fromEntries(keys.filter((key) => !wanted.has(key)).map((key) => [key, null])),
    );
  }

  private keyOf({ object: { metadata } }: Child): string {
    return `${this.self.live.metadata.namespace ? '' : `${metadata.namespace}.`}${this.domain}${metadata.name}`;
  }
}

function endOf(job: Live): string | undefined {
  const conditions = (dig(job, 'status', 'conditions') ?? []) as { type: string; status: string }[];
  return conditions.find(
    ({ type, status }) => status === 'True' && (type === 'Complete' || type === 'Failed'),
  )?.type;
}
