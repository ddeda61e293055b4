// The fields for backup and restore that MonitorStack and Redis have in common.
import { schema, Secret, z } from 'cdk8s-operator-kit';
import { containerFields } from './fields.js';
import { volumeState } from './full-volume.js';

const repository = {
  repository: z
    .string()
    .max(1024)
    .describe('A restic repository, such as s3:https://s3.example.com/bucket/path.'),
  secretRef: z
    .object({ name: schema.nameOf(Secret).describe('The name of the Secret, in the same namespace.') })
    .describe('It holds RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'),
  image: containerFields.image.describe(
    "An image with restic 0.18 or later and sh. Unset means restic's own.",
  ),
};

export const backupFields = {
  backup: z
    .object({
      schedule: z.string().max(256).describe('Five cron fields, in UTC, such as "30 2 * * *".'),
      keep: z.int().min(1).max(100_000).default(7).describe("How many of this volume's snapshots to keep."),
      ...repository,
      // restoreFrom falls back on this repository, and the backup signs in to the server.
      repository: schema
        .destination(repository.repository, ['restoreFrom'])
        .describe(repository.repository.description!),
      image: schema
        .destination(repository.image, ['restoreFrom', 'passwordSecretRef'])
        .describe(repository.image.description!),
      resources: containerFields.resources,
    })
    .optional()
    .describe(
      'Backs the data up on a schedule, and restores it into an empty volume. A new value in the annotation opkit.dev/backup-now backs up at once.',
    ),
  // It can use backup's Secret, to reach another repository or to read another resource's snapshots.
  restoreFrom: schema
    .destination(
      z.object({
        ...repository,
        repository: repository.repository.optional().describe("A restic repository. Unset means backup's."),
        secretRef: repository.secretRef.optional().describe("The repository's Secret. Unset means backup's."),
        namespace: schema
          .objectName()
          .optional()
          .describe('The namespace that was backed up. Unset means its own.'),
        name: schema
          .objectName()
          .optional()
          .describe('The resource that was backed up. Unset means its own name.'),
        snapshot: z
          .string()
          .max(64)
          .optional()
          .describe('The ID of a snapshot, or none to start empty. Unset means the latest of that resource.'),
        resources: containerFields.resources.describe("Unset means the server's."),
      }),
    )
    .optional()
    .describe(
      'What fills the next empty volume, once for each value. A volume that holds data is left as it is.',
    ),
};

const time = z.iso.datetime().describe('When it ended.');

export const backupStatusFields = {
  volume: volumeState,
  backup: z
    .object({
      lastSuccess: z
        .object({
          time,
          snapshot: z.string().optional().describe('The ID of its snapshot.'),
          message: z
            .string()
            .optional()
            .describe('What it did, and why if older snapshots could not be removed.'),
        })
        .optional()
        .describe('The last backup that was saved.'),
      lastFailure: z
        .object({ time, message: z.string().describe('The cause.') })
        .optional()
        .describe('The last try that failed. It stays after a later success.'),
      active: z.string().optional().describe('The backup that is under way, and what it waits for.'),
      dueTime: z.iso.datetime().optional().describe('When the schedule asks for the next success.'),
      lastRequest: z
        .string()
        .optional()
        .describe('The last value of opkit.dev/backup-now that was backed up.'),
    })
    .optional()
    .describe('The state of its backups.'),
  restore: z.string().optional().describe('The snapshot that was restored, or why none was.'),
};
