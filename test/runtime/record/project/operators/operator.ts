import { trace } from '@opentelemetry/api';
import {
  access,
  ConfigMap,
  defineConnection,
  defineController,
  defineKind,
  defineOperator,
  Secret,
  TerminalError,
  z,
} from 'cdk8s-operator-kit';
import { Manifest } from 'cdk8s-operator-kit/constructs';

export const Note = defineKind({
  group: 'record.opkit.dev',
  version: 'v1',
  kind: 'Note',
  spec: z.object({
    text: z.string().default('hello'),
    secret: z.string().optional(),
    extra: z.boolean().optional(),
    mode: z.enum(['clock', 'timer', 'schedule', 'throw', 'terminal']).optional(),
  }),
});

// Taken before tracing starts, as authors do.
const tracer = trace.getTracer('notes');
export const bell: { ring?: (which: { name: string; namespace: string }) => void } = {};
let ticks = 0;

function connect(password: string) {
  const parts = [
    new Error('connect ECONNREFUSED ::1'),
    new Error(`bad password ${JSON.stringify(password)}`),
  ];
  return new AggregateError(parts);
}

const controller = defineController(Note, {
  owns: [ConfigMap],
  uses: {
    secrets: access(Secret, 'read'),
    bell: defineConnection({ open: ({ enqueue }) => void (bell.ring = (which) => enqueue(Note, which)) }),
  },
  render(scope, { metadata: { name }, spec }) {
    const clock = spec.mode === 'clock' && { at: String(ticks++) };
    new Manifest(scope, 'map', ConfigMap, { metadata: { name }, data: { text: spec.text, ...clock } });
    if (spec.extra) new Manifest(scope, 'extra', ConfigMap, { metadata: { name: `${name}-extra` } });
  },
  async reconcile({ spec }, { secrets }, pass) {
    const secret = await tracer.startActiveSpan('look up', async (span) => {
      const found = spec.secret ? await secrets.get(spec.secret) : undefined;
      span.end();
      return found;
    });
    const password = atob(secret?.data?.password ?? '');
    if (spec.mode === 'timer') pass.requeueAfter(50);
    if (spec.mode === 'schedule') pass.schedule('* * * * *');
    if (spec.mode === 'throw') throw new Error('Cannot sign in', { cause: connect(password) });
    if (spec.mode === 'terminal')
      throw new TerminalError('Refused', 'It will not do', { cause: connect(password) });
  },
});

export const operator = defineOperator({ name: 'notes', controllers: [controller] });
