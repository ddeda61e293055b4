import { writeYaml } from '../../src/util/yaml/write.js';

/** YAML in which every string is quoted, so that no reader takes one for anything but text. */
export function toYaml(value: unknown): string {
  return writeYaml(value, { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' });
}
