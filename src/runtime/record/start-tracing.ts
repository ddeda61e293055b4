import type { Log } from '../../controller/define.js';
import { explain } from '../../util/errors.js';
import { explainMissingPeer } from '../../util/peers.js';
import { setTracer } from './tracing.js';

export interface TracingSettings {
  readonly exporters: readonly ('http/protobuf' | 'http/json' | 'console')[];
}

/** The optional peers that open-telemetry.ts imports. */
const sdkPackages = [
  '@opentelemetry/context-async-hooks',
  '@opentelemetry/core',
  '@opentelemetry/exporter-trace-otlp-http',
  '@opentelemetry/exporter-trace-otlp-proto',
  '@opentelemetry/resources',
  '@opentelemetry/sdk-trace-base',
];

/** What the standard variables ask for, or undefined for no traces. The SDK reads the rest of them itself. */
export function tracingSettings(env: NodeJS.ProcessEnv): TracingSettings | undefined {
  const first = (...names: string[]): [name: string, value: string] | undefined =>
    names.map((name): [string, string] => [name, env[name]?.trim() ?? '']).find(([, value]) => value);
  if (first('OTEL_SDK_DISABLED')?.[1].toLowerCase() === 'true') return undefined;
  const endpoint = first('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT');
  const asked = first('OTEL_TRACES_EXPORTER')?.[1] ?? (endpoint ? 'otlp' : 'none');
  const names = [...new Set(asked.toLowerCase().split(/\s*,\s*/))].filter(Boolean);
  if (names.includes('none')) return undefined;

  const exporters = names.map((name): TracingSettings['exporters'][number] => {
    if (name === 'console') return name;
    if (name !== 'otlp') throw new Error(`OTEL_TRACES_EXPORTER has "${name}"; use otlp, console or none`);
    // The SDK would send to its default address instead. The value is not shown, as it may hold a password.
    if (endpoint && !(/^https?:\/\//i.test(endpoint[1]) && URL.canParse(endpoint[1])))
      throw new Error(`${endpoint[0]} is no URL; write it as http://HOST:4318`);
    const [variable, given = 'http/protobuf'] =
      first('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', 'OTEL_EXPORTER_OTLP_PROTOCOL') ?? [];
    const protocol = given.toLowerCase();
    if (protocol === 'http/protobuf' || protocol === 'http/json') return protocol;
    throw new Error(
      `${variable} is "${given}"; use http/protobuf or http/json, which a collector takes on port 4318`,
    );
  });
  return { exporters };
}

/**
 * Starts tracing if the environment asks for it, and gives what sends the last spans and stops it. Settings that cannot
 * be used are logged, as an operator without traces is better than none.
 */
export async function startTracing(service: string, log: Log): Promise<(() => Promise<void>) | undefined> {
  try {
    const settings = tracingSettings(process.env);
    if (!settings) return undefined;
    // A bundle has the SDK in a file of its own, which must register with the copy of the API that the author's code has.
    const [api, { openTelemetry }] = await Promise.all([
      import('@opentelemetry/api'),
      import('./open-telemetry.js').catch((error: unknown) =>
        explainMissingPeer(
          error,
          "The operator must be built with OpenTelemetry's SDK",
          sdkPackages.join(' '),
        ),
      ),
    ]);
    const { tracer, stop } = openTelemetry(api, settings, service, log);
    setTracer(tracer);
    log.info({ exporters: settings.exporters }, 'Tracing passes');
    return () => {
      setTracer(undefined);
      return stop();
    };
  } catch (error) {
    log.error({ error: explain(error) }, 'Tracing is off');
    return undefined;
  }
}
