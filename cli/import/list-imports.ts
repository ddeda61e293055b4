import { isScalar, isSeq, parseDocument, YAMLSeq } from 'yaml';

/** The text of a cdk8s.yaml that lists `prefix` and `file` as one import, in place of any other entry for `file`. */
export function withImport(config: string, prefix: string, file: string): string {
  const document = parseDocument(config);
  const found = document.get('imports') ?? new YAMLSeq();
  if (!isSeq(found)) throw new Error('cdk8s.yaml: imports must be a list');
  const entry = found.items.filter(isScalar).find(({ value }) => String(value).split(':=').at(-1) === file);
  if (entry?.value === prefix + file) return config;
  if (entry) entry.value = prefix + file;
  else found.add(prefix + file);
  found.flow = false;
  document.set('imports', found);
  return document.toString({ lineWidth: 0 });
}
