import { InvalidArgumentError, Option, type Command } from 'commander';
import { checkOptions } from '../../src/apply/options.js';
import type { RemoteOptions } from '../../src/git-sync/remote.js';
import type { Address, ServiceOptions } from '../../src/git-sync/service.js';
import { duration, notEmpty, withWriteFlags, writeOptions, type WriteFlags } from '../apply-options.js';
import { withClient, withClusterOptions, type ClusterOptions } from '../cluster-options.js';

interface Flags extends ClusterOptions, RemoteOptions, ServiceOptions, WriteFlags {
  readonly namespace?: string;
  readonly once?: boolean;
}

function addressOption(name: string, description: string, port: number): Option {
  return new Option(`--${name}-bind-address <host:port>`, description)
    .default({ port }, `:${port}`)
    .argParser((text): Address => {
      const [, host, digits] = /^\[?(.*?)\]?:(\d+)$/.exec(text) ?? [];
      if (!(Number(digits) <= 65_535)) throw new InvalidArgumentError('Use HOST:PORT or :PORT.');
      return { host: host || undefined, port: Number(digits) };
    });
}

function interval(text: string): number {
  const milliseconds = duration(text);
  if (milliseconds < 1000 || milliseconds > 86_400_000) throw new InvalidArgumentError('Use 1s to 24h.');
  return milliseconds;
}

export function define(command: Command): void {
  command
    .requiredOption('--repository <url>', "the repository's https:// address")
    .option('--ref <name>', 'a branch, a tag or a whole commit hash (default: the default branch)')
    .option('--path <path>', 'the file or folder to apply (default: the root)')
    .option('-R, --recursive', 'read the folders within the folder too')
    .option(
      '-n, --namespace <name>',
      'the namespace of objects that name none, and of the ApplySet',
      notEmpty,
    )
    .option('--token-file <file>', 'the token for a private repository')
    .option('--username <name>', 'the user that goes with the token (default: x-access-token)')
    .option('--webhook-secret-file <file>', "the webhook's secret; without one it only polls")
    .addOption(
      new Option('--interval <duration>', 'how often to poll').default(60_000, '1m').argParser(interval),
    )
    .addOption(addressOption('webhook', 'where /webhook is served', 8080))
    .addOption(addressOption('status', 'where /status, /metrics and /healthz are served', 8081))
    .option('--once', 'sync once, serve nothing, and exit with 1 if it fails');
  withWriteFlags(withClusterOptions(command), 'my-github-webhook-controller')
    .addHelpText(
      'after',
      '\nAn address with no host binds every interface in a Pod, and loopback elsewhere.\n\nExample:\n  opkit sync --repository https://git.example.com/shop.git --ref main --path dist -R',
    )
    .action(async (flags: Flags) => {
      const options = { ...writeOptions(flags), namespace: flags.namespace, recursive: flags.recursive };
      checkOptions(options);
      const [{ default: pino }, { Remote }, { serve }, { Syncer }] = await Promise.all([
        import('pino'),
        import('../../src/git-sync/remote.js'),
        import('../../src/git-sync/service.js'),
        import('../../src/git-sync/syncer.js'),
      ]);
      const remote = new Remote(flags);
      const log = pino({
        base: null,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      });
      const stop = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
      await withClient(flags, async (client) => {
        const syncer = new Syncer(client, remote, options, log);
        if (flags.once) process.exitCode = (await syncer.sync(stop.signal)) ? 0 : 1;
        else {
          // As in the operator: /status has no authentication, and a laptop's network is not the cluster's.
          const host = client.transport.config.inCluster ? undefined : '127.0.0.1';
          const at = (address: Address): Address => ({ ...address, host: address.host ?? host });
          const webhookBindAddress = at(flags.webhookBindAddress);
          const statusBindAddress = at(flags.statusBindAddress);
          await serve(syncer, { ...flags, webhookBindAddress, statusBindAddress }, log, stop.signal);
        }
      });
    });
}
