// Loaded only when the environment asks for traces. A bundle has it apart, so it shares no class or state with the rest.
import type * as Api from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, ConsoleSpanExporter } from '@opentelemetry/sdk-trace-base';
import type { Log } from '../../controller/define.js';
import { explain } from '../../util/errors.js';
import { wait } from '../../util/wait.js';
import { describePass } from './describe.js';
import type { TracingSettings } from './start-tracing.js';
import type { Tracer } from './tracing.js';

const exporterClasses = {
  'http/protobuf': ProtobufExporter,
  'http/json': JsonExporter,
  console: ConsoleSpanExporter,
};
const complainEveryMs = 60_000;
// The Pod's grace period is mostly spent on the last passes.
const flushMs = 3000;

export function openTelemetry(
  api: typeof Api,
  { exporters }: TracingSettings,
  service: string,
  log: Log,
): { tracer: Tracer; stop: () => Promise<void> } {
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': service }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: exporters.map((name) => new BatchSpanProcessor(new exporterClasses[name]())),
  });
  let complainedAt = -Infinity;
  const complain = (error: unknown): void => {
    if (performance.now() - complainedAt < complainEveryMs) return;
    complainedAt = performance.now();
    log.warn({ error: explain(error) }, 'Cannot send traces');
  };
  // Where the author has started an SDK of their own, that one stays, and gets our spans too.
  if (api.trace.setGlobalTracerProvider(provider)) {
    api.context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    setGlobalErrorHandler(complain);
  }
  return {
    tracer: tracerOn(api),
    stop: () => Promise.race([provider.shutdown().catch(complain), wait(flushMs)]),
  };
}

function tracerOn({ trace, SpanKind, SpanStatusCode }: typeof Api): Tracer {
  const spans = trace.getTracer('cdk8s-operator-kit');

  /** An error's message may quote a Secret, so only the pass's span has it, redacted. */
  function within<T>(name: string, options: Api.SpanOptions, run: (span: Api.Span) => T): T {
    return spans.startActiveSpan(name, options, (span) => {
      const fail = (error: unknown): void => {
        span.setAttribute('error.type', error instanceof Error ? error.name : '_OTHER');
        span.setStatus({ code: SpanStatusCode.ERROR }).end();
      };
      try {
        const result = run(span);
        if (result instanceof Promise) result.then(() => span.end(), fail);
        else span.end();
        return result;
      } catch (error) {
        fail(error);
        throw error;
      }
    });
  }

  return {
    // A root, since the context at hand may be that of the pass whose write has woken this one.
    pass: (name, journal, run) =>
      within(`pass ${name}`, { root: true }, async (span) => {
        if (span.isRecording()) journal.traceId = span.spanContext().traceId;
        const outcome = await run();
        if (!span.isRecording()) return outcome;
        const { id, controller, object, triggers, result } = outcome.record;
        span.setAttributes({
          'k8s.namespace.name': object.namespace,
          'opkit.controller': controller,
          'opkit.kind': object.kind,
          'opkit.name': object.name,
          'opkit.reconcile_id': id,
          'opkit.triggers': [...new Set(triggers.map(({ type }) => type))],
          'opkit.state': result.state,
          'opkit.reason': result.reason,
          'opkit.summary': describePass(outcome.record),
        });
        if (result.state === 'failed' || result.state === 'refused')
          span.setStatus({ code: SpanStatusCode.ERROR, message: result.message });
        return outcome;
      }),

    step: (name, run) => (trace.getActiveSpan()?.isRecording() ? within(name, {}, run) : run()),

    request(server, { method = 'GET', path }, send) {
      // Watches belong to no pass.
      if (!trace.getActiveSpan()?.isRecording()) return send();
      // Without the query, which for `exec` holds the command.
      const attributes = {
        'http.request.method': method,
        'server.address': server.hostname,
        'url.path': path,
      };
      return within(method, { kind: SpanKind.CLIENT, attributes }, async (span) => {
        try {
          const response = await send();
          span.setAttribute('http.response.status_code', response.code);
          return response;
        } catch (error) {
          const { name, code } = Object(error) as { name?: string; code?: number };
          if (name === 'ApiError' && code) span.setAttribute('http.response.status_code', code);
          throw error;
        }
      });
    },
  };
}
