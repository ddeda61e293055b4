import { Yaml } from 'cdk8s';
import { writeYaml } from '../src/util/yaml/write.js';

function stringify(...documents: unknown[]): string {
  return documents
    .map((each) => (each === undefined ? '\n' : writeYaml(each, { keepUndefined: true })))
    .join('---\n');
}

/**
 * Makes cdk8s quote text such as `0o17`, which it writes plain and Kubernetes reads as 15. An App has no setting
 * for how it writes, so this replaces the function that it calls.
 */
export function quoteOutput(): void {
  Yaml.stringify = stringify;
}
