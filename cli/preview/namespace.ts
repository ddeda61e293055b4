import { InvalidArgumentError } from 'commander';
import { NAMESPACE_NAME } from '../../src/kube/names.js';

/** Parses the value of `--namespace`. */
export function namespaceName(text: string): string {
  if (NAMESPACE_NAME.test(text)) return text;
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits and "-".');
}
