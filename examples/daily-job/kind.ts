import { defineKind, schema, withVersion, z } from 'cdk8s-operator-kit';

const image = schema.image().min(1).describe('The container image to run.');
const status = z.object({ schedule: z.string().optional().describe("The CronJob's schedule.") });

/** The hub: the version that is stored, and the only one that the controller and the webhook know. */
const v1 = defineKind({
  group: 'jobs.example.com',
  version: 'v1',
  kind: 'DailyJob',
  description: 'Runs a container once a day.',
  spec: z.object({
    image,
    at: z.object({ hour: z.int().min(0).max(23), minute: z.int().min(0).max(59).default(0) }),
    timeZone: z.string().min(1).max(64).optional().describe('Such as Europe/Oslo. Unset means UTC.'),
  }),
  status,
});

/** v1alpha1 has no time zone. It rides in this annotation, so that an old client's edit does not erase it. */
const timeZoneKey = 'jobs.example.com/time-zone';

const twoDigits = (value: number): string => String(value).padStart(2, '0');

export const DailyJob = withVersion(v1, {
  version: 'v1alpha1',
  deprecated: 'jobs.example.com/v1alpha1 DailyJob is deprecated; use v1, where spec.time is spec.at',
  spec: z.object({
    image,
    time: z
      .string()
      .regex(/^([01][0-9]|2[0-3]):[0-5][0-9]$/)
      .describe('Such as "03:30".'),
  }),
  status,
  toHub({ metadata, spec }) {
    const { [timeZoneKey]: timeZone, ...annotations } = metadata.annotations ?? {};
    const at = { hour: Number(spec.time.slice(0, 2)), minute: Number(spec.time.slice(3)) };
    return { metadata: { annotations }, spec: { image: spec.image, at, timeZone } };
  },
  fromHub: ({ metadata, spec: { image, at, timeZone } }) => ({
    metadata: { annotations: { ...metadata.annotations, ...(timeZone && { [timeZoneKey]: timeZone }) } },
    spec: { image, time: `${twoDigits(at.hour)}:${twoDigits(at.minute)}` },
  }),
});
