// The schemas of Kubernetes' own types are large, and esbuild cannot drop a member of a namespace such as `schema`.
import type { OutputFile, Plugin } from 'esbuild';

const stub = `export function k8s(name) {
  throw new Error('The bundle lacks the schema of ' + name + '; call the function by its own name, k8s');
}`;

const leaveOutK8s: Plugin = {
  name: 'leave-out-k8s',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]src[\\/]kind[\\/]k8s[\\/]k8s\.[jt]s$/ }, () => ({ contents: stub }));
  },
};

/** A call, a reference through the namespace, or the member taken out under another name. */
const use = /(?<!function\s)\bk8s\d*\((?!\))|schema_exports\d*\.k8s\b|[{,]\s*k8s:(?!\s*\(\))/;

/** Bundles without `schema.k8s`, and again with it only if the program turns out to use it. */
export async function withK8sIfUsed<Result extends { outputFiles: OutputFile[] }>(
  build: (plugins: Plugin[]) => Promise<Result>,
): Promise<Result> {
  const without = await build([leaveOutK8s]);
  return without.outputFiles.some(({ path, text }) => path.endsWith('.js') && use.test(text))
    ? build([])
    : without;
}
