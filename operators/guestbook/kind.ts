import { defineKind, schema, z } from 'cdk8s-operator-kit';

const entry = z.object({
  author: z.string().min(1).max(64).describe('Who signed. Each author has one entry.'),
  message: z.string().min(1).max(280).describe('What they wrote.'),
  rating: z.number().gt(0).max(5).optional().describe('Stars out of five.'),
  signedAt: z.iso.datetime().optional().describe('When they signed.'),
});

const storage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('Memory').describe('Where entries are kept.') }),
  z.object({
    type: z.literal('Volume'),
    size: schema.quantity({ positive: true }).describe('The size of the volume. For type Volume.'),
  }),
  z.object({
    type: z.literal('Redis'),
    host: z.hostname().max(253).describe('The Redis server. For type Redis.'),
    password: schema.secretKeyRef({ key: 'password' }).optional().describe('Its password. For type Redis.'),
  }),
]);

const autoscaling = schema.rule(
  z.object({
    min: z.int().min(1).default(1).describe('The fewest replicas.'),
    max: z.int().min(1).max(100).describe('The most replicas.'),
  }),
  'self.min <= self.max',
  'min may not be above max',
);

/** A kind with no controller, for other services to use through the client. */
export const Guestbook = defineKind({
  group: 'example.my.domain',
  version: 'v1',
  kind: 'Guestbook',
  shortNames: ['gb'],
  categories: ['opkit'],
  description: 'A book that visitors sign. No controller acts on it: other services read and write it.',
  spec: z.object({
    title: z.string().min(1).max(80).describe('The heading of the book.'),
    slug: schema
      .immutable(
        z
          .string()
          .max(40)
          .regex(/^[a-z0-9]+(-[a-z0-9]+)*$/),
        { onceSet: true },
      )
      .optional()
      .describe('The last part of its address.'),
    contact: z.email().max(254).optional().describe('Who to write to about it.'),
    visibility: z.enum(['Public', 'Private']).default('Public').describe('Who may read it.'),
    replicas: z.int().min(0).max(100).default(1).describe('How many copies serve it.'),
    autoscaling: autoscaling.optional().describe('Limits for an autoscaler.'),
    port: z
      .union([z.int().min(1).max(65535), z.string().min(1).max(15)])
      .default('http')
      .describe('The number or name of its port.'),
    tags: schema
      .set(z.array(z.string().min(1).max(32)).max(16))
      .optional()
      .describe('Words to find it by.'),
    entries: schema.mapList(z.array(entry).max(1000), 'author').optional().describe('The signatures.'),
    links: schema
      .size(z.record(z.string(), schema.destination(z.url().max(2048), false)), { max: 8 })
      .optional()
      .describe('Addresses to show, by their text.'),
    display: z
      .object({
        pageSize: z.int().min(10).max(100).multipleOf(10).default(20).describe('Entries on one page.'),
        color: schema.format('hexcolor').default('#336699').describe('The colour of the heading.'),
      })
      .prefault({})
      .describe('How it looks.'),
    retention: schema
      .duration()
      .nullable()
      .default('720h')
      .describe('How long an entry is kept. Null keeps it for ever.'),
    storage: storage.prefault({ type: 'Memory' }).describe('Where entries are kept.'),
    resources: schema.resources().optional().describe('The CPU and memory of each replica.'),
    readers: schema.labelSelector().optional().describe('The Pods that may read a private book.'),
    tolerations: schema.tolerations().optional().describe('Taints that its Pods tolerate.'),
    theme: schema.freeForm().optional().describe('Settings for the theme, kept as they are given.'),
    banner: schema
      .embedded()
      .optional()
      .describe('A Kubernetes object, such as a ConfigMap, to show on top.'),
  }),
  status: z.object({
    replicas: z.int().min(0).optional().describe('How many copies are running.'),
    selector: z.string().optional().describe('The label selector of those copies.'),
    entryCount: z.int().min(0).optional().describe('How many entries it has.'),
  }),
  columns: {
    Title: 'spec.title',
    Visibility: 'spec.visibility',
    Entries: 'status.entryCount',
    Storage: { path: 'spec.storage.type', wide: true },
  },
  scale: { spec: 'spec.replicas', status: 'status.replicas', selector: 'status.selector' },
});
