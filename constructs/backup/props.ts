import { parseSchedule } from '../../src/kube/cron.js';
import { orUndefined } from '../../src/util/errors.js';
import { quoted, resourceProblems, type Problem } from '../workload/problems.js';
import type { StorageProps } from '../workload/storage.js';
import type { ContainerProps } from '../workload/workload.js';

/** A restic repository, and the container that runs restic. */
export interface RepositoryProps extends ContainerProps {
  /** As restic spells it: `s3:https://HOST/BUCKET/PATH`. */
  readonly repository: string;
  /** A Secret with the keys `RESTIC_PASSWORD`, `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. */
  readonly secretRef: { readonly name: string };
}

export interface BackupProps extends RepositoryProps {
  /** Five cron fields, in UTC. */
  readonly schedule: string;
  /** How many snapshots of the volume's present data to keep. @default 7 */
  readonly keep?: number;
  /**
   * Only snapshots of the same owner, namespace and name are ever forgotten. A controller gives its resource's UID.
   * @default 'none'
   */
  readonly owner?: string;
  /** Tells the volume from a copy of it. A controller gives the claim's UID. @default 'none' */
  readonly claim?: string;
  /** Adds a Job that backs up at once, and whose name follows this text. @default - none */
  readonly request?: string;
}

export interface RestoreProps extends Partial<RepositoryProps> {
  /** A snapshot's ID, or `none` to start empty. @default - the latest of `namespace` and `name` */
  readonly snapshot?: string;
  /** The namespace that was backed up. @default - its own */
  readonly namespace?: string;
  /** The name that was backed up. @default - its own */
  readonly name?: string;
}

/** What a server whose data can be backed up takes. */
export interface DataProps {
  /** An empty volume is also filled from the latest of them. @default - no backups */
  readonly backup?: BackupProps;
  /** What fills the next empty volume, once for each value. @default - its own latest backup, if any */
  readonly restoreFrom?: RestoreProps;
}

export type ServerData = DataProps & { readonly storage?: StorageProps };

/** `restoreFrom`, with the repository and Secret of `backup` where it names none. */
export function sourceOf({ backup, restoreFrom }: DataProps): (RestoreProps & RepositoryProps) | undefined {
  const repository = restoreFrom?.repository ?? backup?.repository;
  const secretRef = restoreFrom?.secretRef ?? backup?.secretRef;
  return restoreFrom && repository !== undefined && secretRef
    ? { ...restoreFrom, repository, secretRef }
    : undefined;
}

export function dataProblems(prefix: string, props: ServerData): Problem[] {
  const { backup, restoreFrom, storage } = props;
  const problems: Problem[] = [];
  const unless = (fine: boolean, path: string, message: string): void => {
    if (!fine) problems.push({ path: prefix + path, message });
  };
  const source = sourceOf(props);
  unless(!restoreFrom || !!source, 'restoreFrom', 'needs repository and secretRef, as there is no backup');
  for (const [path, props] of Object.entries({ backup, restoreFrom: source })) {
    if (!props) continue;
    // Not quoted, as it may hold a password. restic would take most other text for a folder in the Pod.
    unless(
      /^s3:(https?:\/\/)?(\w[-.\w]*|\[[\da-f:]+\])(:\d+)?\/[^\s/@$?#][^\s@$?#]*$/i.test(props.repository),
      `${path}.repository`,
      'is not like s3:https://HOST/BUCKET/PATH; credentials go in the Secret',
    );
    problems.push(...resourceProblems(`${prefix}${path}.resources`, props));
  }
  if (backup) {
    const { schedule, keep = 7, owner = 'none', claim = 'none' } = backup;
    const remedy = 'use five cron fields that some day matches, such as "30 2 * * *", with Sunday as 0';
    unless(isSchedule(schedule), 'backup.schedule', `is ${quoted(schedule)}; ${remedy}`);
    // A server that an earlier release started without a volume keeps its backups.
    unless(!storage?.ephemeral || !!storage.running, 'backup', 'needs a volume; remove storage.ephemeral');
    unless(Number.isInteger(keep) && keep >= 1, 'backup.keep', `is ${keep}; keep at least 1`);
    for (const [field, tag] of Object.entries({ owner, claim }))
      unless(/^[-.\w]+$/.test(tag), `backup.${field}`, `is ${quoted(tag)}; use letters, digits and "-"`);
  }
  const snapshot = restoreFrom?.snapshot ?? 'latest';
  unless(
    /^(latest|none|[\da-f]{8,64})$/.test(snapshot),
    'restoreFrom.snapshot',
    `is ${quoted(snapshot)}; use latest, none, or an ID of 8 to 64 hex digits`,
  );
  return problems;
}

/** `parseSchedule` takes more than a CronJob does. */
function isSchedule(schedule: string): boolean {
  const fields = schedule.trim().split(/\s+/);
  const items = (names: string): RegExp => {
    const range = `(\\*|(${names})(-(${names}))?)(/\\d+)?`;
    return new RegExp(`^${range}(,${range})*$`, 'i');
  };
  const number = '\\d\\d?';
  const months = `${number}|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec`;
  const patterns = [number, number, number, months, '0?[0-6]|sun|mon|tue|wed|thu|fri|sat'].map(items);
  if (fields.length !== 5 || !fields.every((field, index) => patterns[index]!.test(field))) return false;
  // croner reads a range that ends on Sunday as ending on day 7, which a CronJob does not have.
  if (/-sun/i.test(schedule)) return false;
  return !!orUndefined(() => parseSchedule(schedule));
}
