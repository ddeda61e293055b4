// The parts of a spec that MonitorStack and Redis have in common.
import { schema, z } from 'cdk8s-operator-kit';

export const containerFields = {
  image: schema
    .image()
    .regex(/^[-._:/@a-zA-Z0-9]*$/)
    .optional()
    .describe('The image. Its own tag or digest wins over tag. Unset means the official one.'),
  // It chooses the image as much as the name does.
  tag: schema
    .image()
    .max(256)
    .regex(/^(\w[-.\w]{0,127}|(\w[-.\w]{0,127}@)?sha256:[0-9a-f]{64})?$/)
    .optional()
    .describe("A tag or a digest. Unset means the version that this operator's release pins."),
  resources: schema.resources().optional().describe('Unset means small requests and no limits.'),
};

export const storage = z
  .object({
    size: schema
      .quantity({ positive: true })
      .optional()
      .describe(
        'The size of the volume. It can grow but not shrink. Unset means 10Gi for Prometheus, else 1Gi.',
      ),
    storageClass: z
      .string()
      .max(253)
      .regex(/^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$/)
      .optional()
      .describe("It cannot change once the volume exists. Unset means the cluster's default."),
    retain: z
      .boolean()
      .optional()
      .describe('With false, the volume and its data are deleted with the workload. Unset means true.'),
    ephemeral: z
      .boolean()
      .optional()
      .describe('With true there is no volume, and the data is lost whenever the Pod is replaced.'),
  })
  .optional()
  .describe('Where the data is kept. Unset means a volume of the default size and class.');

export const warnings = z
  .array(z.string())
  .optional()
  .describe('What puts its data at risk, though it may be ready.');

/** As it will be stored, so that it can be compared with that. */
export function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}
