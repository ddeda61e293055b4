import { compareQuantities, parseDuration, schema, z, type Frozen } from 'cdk8s-operator-kit';

const amount = schema.quantity({ positive: true });

export const autoscaling = z
  .object({
    mode: z
      .enum(['Recommend', 'Apply'])
      .default('Recommend')
      .describe('Status has the recommendation in both. Apply also acts on it, within the bounds.'),
    memory: z
      .object({
        min: amount.describe('The least memory that the server is given.'),
        max: amount.describe('The most memory that the server is given.'),
        cooldown: schema.duration().default('10m').describe('The least time between two restarts.'),
        shrinkAfter: schema
          .duration()
          .default('24h')
          .describe('How long use must stay low before memory shrinks.'),
      })
      .optional()
      .describe('The bounds of the memory request and limit. Unset, memory is never changed.'),
    storage: z
      .object({ max: amount.describe('The largest size that the volume is given.') })
      .optional()
      .describe('The bound of the volume, which starts at storage.size. Unset, it is never changed.'),
    interval: schema.duration().default('30s').describe('How often the server is asked for its metrics.'),
  })
  .optional()
  .describe("Sizes memory and the volume from the server's own metrics.");

const advice = {
  recommended: z.string().optional().describe('The size that it should have. Unset until there are metrics.'),
  reason: z.string().describe('Why, as one word for programs.'),
  message: z.string().describe('Why, for people.'),
};

const memoryStatus = z.object({
  ...advice,
  applied: z.string().optional().describe('The request and limit that replace those of resources.'),
  lastScaleTime: z.iso.datetime().optional().describe('When applied last changed.'),
  lowSince: z.iso.datetime().optional().describe('Since when use has been low enough to shrink.'),
  floor: z.string().optional().describe('It was OOMKilled with less, so it does not shrink below this.'),
  previous: z
    .string()
    .optional()
    .describe('What it goes back to if the new Pod finds no place. 0 means resources.'),
  pendingSince: z.iso.datetime().optional().describe('Since when the new Pod has had no place.'),
  didNotFit: z.string().optional().describe('The size that was last taken back.'),
});

const volumeStatus = z.object(advice);

export const autoscalingStatus = z
  .object({
    memory: memoryStatus.describe('The recommendation for memory.'),
    storage: volumeStatus.optional().describe('The recommendation for the volume, if there is one.'),
  })
  .optional()
  .describe('What autoscaling recommends, and why.');

export type Autoscaling = Frozen<NonNullable<z.infer<typeof autoscaling>>>;
export type AutoscalingStatus = Frozen<NonNullable<z.infer<typeof autoscalingStatus>>>;
export type MemoryStatus = Frozen<z.infer<typeof memoryStatus>>;
export type VolumeStatus = Frozen<z.infer<typeof volumeStatus>>;

// Neither server starts in less, so a smaller amount is a slip of the unit.
const leastMemory = '32Mi';

/** What the schema cannot say, as CEL has no quantities before Kubernetes 1.29. Paths start at the server's spec. */
export function* autoscalingProblems(server: {
  readonly autoscaling?: Autoscaling;
  readonly storage?: { readonly size?: string | number };
}): Generator<{ path: string; message: string }> {
  if (!server.autoscaling) return;
  const { mode, memory, storage, interval } = server.autoscaling;
  const size = server.storage?.size;
  if (mode === 'Apply' && !memory && !storage)
    yield {
      path: 'autoscaling.mode',
      message: 'is Apply, which needs bounds; set memory or storage beside it',
    };
  if (parseDuration(interval) < 1000 || parseDuration(interval) > 3_600_000)
    yield { path: 'autoscaling.interval', message: `is ${interval}; use 1s to 1h` };
  if (memory && compareQuantities(memory.min, leastMemory) < 0)
    yield { path: 'autoscaling.memory.min', message: `is ${memory.min}; use ${leastMemory} or more` };
  if (memory && compareQuantities(memory.max, memory.min) < 0)
    yield { path: 'autoscaling.memory.max', message: `is ${memory.max}, which is below min, ${memory.min}` };
  if (storage && size && compareQuantities(storage.max, size) < 0)
    yield {
      path: 'autoscaling.storage.max',
      message: `is ${storage.max}, which is below storage.size, ${size}`,
    };
}
