// What an installation may delete: its own namespace only, and through GitOps pruning nothing that holds data.
import { spawnSync } from 'node:child_process';
import { basename, dirname, resolve } from 'node:path';
import type { OperatorNames } from './names.js';

/** The namespace that is the operator's own. Any other is the user's, and others may use it too. */
export const ownNamespace = (prefix: string): string => `${prefix}-system`;

export const podSecurityLabels = { 'pod-security.kubernetes.io/enforce': 'restricted' };

/** Keeps Flux and Argo CD from deleting an object that leaves the manifests, or whose application is deleted. */
export const neverPruned = {
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
};

/** Whether the chart holds its Namespace, where `createNamespace` is unset. */
export function holdsNamespace({ prefix, namespace }: OperatorNames): boolean {
  // Flux and Argo CD would prune one that left dist/. `opkit synth` lists those that it found there.
  const listed = process.env.OPKIT_HELD_NAMESPACES;
  if (namespace === ownNamespace(prefix) || listed === '*') return true;
  const held = listed?.split(',').includes(namespace) ?? isCommitted(namespace);
  if (held)
    console.warn(
      `Warning: dist/ keeps the Namespace ${namespace}, because it held it before, and "kubectl delete -f dist" deletes it. ` +
        "If it is the operator's alone, set createNamespace: true. If not, apply this dist/, which marks it as never to be pruned, and then set createNamespace: false",
    );
  return held;
}

/** `cdk8s synth` empties dist/ before it runs the app, so only the last commit can tell what that held. */
function isCommitted(namespace: string): boolean {
  const { CDK8S_OUTDIR: outdir } = process.env;
  if (!outdir) return false;
  const git = (...args: string[]): string =>
    spawnSync('git', args, { cwd: dirname(resolve(outdir)), encoding: 'utf8', maxBuffer: Infinity }).stdout ??
    '';
  const files = git('grep', '-lz', '^kind: Namespace', 'HEAD', '--', basename(outdir))
    .split('\0')
    .filter(Boolean);
  return files
    .flatMap((file) => git('show', file.replace('HEAD:', 'HEAD:./')).split(/^---$/m))
    .some(
      (text) => /^kind: Namespace$/m.test(text) && new RegExp(`^  name: "?${namespace}"?$`, 'm').test(text),
    );
}
