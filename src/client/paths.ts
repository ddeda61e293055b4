import type { Kind } from '../kube/kind.js';

/** Where objects of a kind are listed: in one namespace, or without one in all. */
export function collectionPath(kind: Kind, namespace?: string): string {
  const scope =
    kind.namespaced && namespace !== undefined ? `/namespaces/${segment('namespace', namespace)}` : '';
  return `${kind.group ? '/apis' : '/api'}/${kind.apiVersion}${scope}/${kind.plural}`;
}

export function objectPath(kind: Kind, namespace: string | undefined, name: string | undefined): string {
  return `${collectionPath(kind, namespace)}/${segment(`${kind.kind} name`, name)}`;
}

// An empty name would address the whole collection, and ".." something else altogether.
function segment(what: string, text: string | undefined): string {
  if (!text || text === '.' || text === '..' || /[/%]/.test(text)) {
    throw new Error(
      `The ${what} is ${JSON.stringify(text)}; it may not be empty, "." or "..", or hold "/" or "%"`,
    );
  }
  return encodeURIComponent(text);
}
