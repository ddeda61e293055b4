// What a YAML parser can tell about a prometheus.yml. promtool judges the rest.
import { dig, isRecord } from '../../src/util/json.js';
import { YamlFault } from '../../src/util/yaml/fault.js';
import { parseConfig } from './prometheus-config.js';

const MAX_CONFIG_BYTES = 256 * 1024;

export function badConfig(text: string): string | undefined {
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_CONFIG_BYTES) return `is ${bytes} bytes; use at most ${MAX_CONFIG_BYTES}`;
  let config: unknown;
  try {
    config = parseConfig(text).value ?? {};
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error;
    const { line, column } = error.placeIn(text);
    return `is not valid YAML at line ${line}, column ${column}: ${error.message.replace(/^invalid YAML: /, '')}`;
  }
  if (!isRecord(config)) return 'must be a mapping, such as "scrape_configs: []"';
  // Prometheus would then ignore both of its retention flags.
  if (isRecord(dig(config, 'storage', 'tsdb', 'retention')))
    return 'sets storage.tsdb.retention, which would override retention; use the fields retention and retentionSize';
  return undefined;
}
