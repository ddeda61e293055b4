import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { connect, type Client } from '../src/client/client.js';
import { warn } from './common.js';

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** Adds kubectl's flags for choosing a cluster. */
export function withClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use')
    .option('--context <name>', "the kubeconfig's context to use");
}

/** Runs `work` with a client that prints each of the server's warnings once, and closes it after. */
export async function withClient<T>(
  options: ClusterOptions,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  // V8 would optimize undici's WebAssembly parser after a few dozen answers, which costs more than all the parsing.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  const shown = new Set<string>();
  const client = connect({
    kubeconfig: options.kubeconfig,
    context: options.context,
    onWarning(message) {
      if (!shown.has(message)) warn(message);
      shown.add(message);
    },
  });
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}
