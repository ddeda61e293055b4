import type { Client } from '../../src/client/client.js';
import { isApiError, isTransient } from '../../src/client/errors.js';
import { resourceName } from '../../src/kube/kind.js';
import { messageOf } from '../../src/util/errors.js';
import { wait } from '../../src/util/wait.js';
import type { ClusterOptions } from '../cluster-options.js';
import { explainer } from './explain.js';
import { kindsSpelled, readCatalog } from './kinds.js';
import { asJson, asText, terminalSafe } from './print.js';
import type { Report } from './report.js';

export interface WhyOptions extends ClusterOptions {
  readonly namespace?: string;
  readonly operatorNamespace?: string;
  readonly output?: 'json';
  readonly watch?: boolean;
  readonly print: (text: string) => void;
  readonly warn: (text: string) => void;
  /** Ends a watch. */
  readonly signal?: AbortSignal;
  /** @default 2000 */
  readonly intervalMs?: number;
}

/** Prints why the resource that `words` name is as it is, and gives whether it is ready. */
export async function why(client: Client, words: readonly string[], options: WhyOptions): Promise<boolean> {
  try {
    return await run(client, words, options);
  } catch (error) {
    // A refusal may quote what anyone has written, as a conversion webhook's does.
    if (error instanceof Error) error.message = terminalSafe(error.message);
    throw error;
  }
}

async function run(client: Client, words: readonly string[], options: WhyOptions): Promise<boolean> {
  const {
    kubeconfig,
    context,
    operatorNamespace,
    output,
    watch,
    print,
    warn,
    signal,
    intervalMs = 2000,
  } = options;
  const [spelling, name, ...extra] = words.join('/').split('/');
  if (!spelling || !name || extra.length > 0)
    throw new Error(`"${words.join(' ')}" does not name one resource; use KIND/NAME, such as redis/cache`);
  const catalog = await readCatalog(client);
  const [kind, ...others] = kindsSpelled(catalog, spelling);
  if (others.length > 0 && kind.group)
    warn(
      terminalSafe(
        `"${spelling}" is taken for ${resourceName(kind)}, and could also be ${others.map(resourceName).join(' or ')}`,
      ),
    );

  const namespace = options.namespace ?? client.namespace;
  const cluster = [
    ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []),
    ...(context ? ['--context', context] : []),
  ];
  const explain = explainer(client, catalog, { kind, namespace, name, operatorNamespace, cluster });
  const isGone = (error: unknown): boolean => isApiError(error, 'NotFound');
  const gone = `There is no ${kind.kind} ${name}${kind.namespaced ? ` in the namespace ${namespace}` : ''}`;
  let report: Report = await explain().catch((error: unknown) => {
    throw isGone(error) ? new Error(gone) : error;
  });
  // A watch gives one line of JSON for each change.
  const format = (): string => (output ? asJson(report, watch ? undefined : 2) : asText(report));
  print(format());

  let shown = asJson(report);
  let problem: string | undefined;
  while (watch && !signal?.aborted) {
    await wait(intervalMs, signal).catch(() => undefined);
    try {
      report = await explain();
      problem = undefined;
    } catch (error) {
      if (!isGone(error) && !isTransient(error)) throw error;
      problem = terminalSafe(`${isGone(error) ? gone : messageOf(error)}; still watching`);
    }
    const now = problem ?? asJson(report);
    if (now === shown) continue;
    shown = now;
    if (problem) warn(problem);
    else print(output ? format() : `\n--- ${new Date().toTimeString().slice(0, 8)}\n${format()}`);
  }
  return report.ready && !problem;
}
