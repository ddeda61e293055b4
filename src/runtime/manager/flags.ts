import { hostname } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { flagText, inputOf, parseBoolean, passwordsIn, variableOf } from '../../controller/flags.js';
import type { Operator } from '../../controller/operator.js';
import { isShardable } from '../../controller/ring.js';
import { flagsOf } from '../../controller/settings.js';
import { NAMESPACE_NAME } from '../../kube/names.js';
import { compileSelector } from '../../kube/selector.js';
import { messageOf } from '../../util/errors.js';

/** `host` is undefined where the flag gave only a port. */
export interface Address {
  readonly host: string | undefined;
  readonly port: number;
}

/** The manager's command line. An address is false for a server that is off. */
export interface Flags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly leaderElect: boolean;
  readonly metricsBindAddress: Address | false;
  readonly metricsSecure: boolean;
  readonly healthProbeBindAddress: Address | false;
  readonly webhookBindAddress: Address | false;
  readonly webhookCertDir?: string;
  readonly webhookName?: string;
  readonly rightsWebhookService?: string;
  readonly namespace?: readonly string[];
  readonly namespaceSelector?: string;
  readonly selector?: string;
  readonly controllers?: readonly string[];
  readonly shardRing?: string;
  /** Set whenever `shardRing` is. */
  readonly shardName?: string;
  readonly concurrency: number;
  readonly logLevel: string;
  /** The flags of settings and connections, by name. */
  readonly settings: Readonly<Record<string, string | undefined>>;
}

const maxConcurrency = 1000;

/** Throws commander's error, already printed, for a bad flag and after `--help`. */
export function parseFlags(operator: Operator, argv: readonly string[]): Flags {
  const names = operator.controllers.map(({ name }) => name);
  const isController = (name: string): string | true =>
    names.includes(name) || `Use any of ${names.join(', ')}.`;
  const isNamespace = (name: string): string | true =>
    NAMESPACE_NAME.test(name) || 'Use up to 63 lower-case letters, digits and "-".';
  const server = (flag: string, what: string, initial: string): Option =>
    new Option(`--${flag}-bind-address <address>`, `where to serve ${what}; 0 is off`)
      .argParser(address)
      .default(address(initial), initial);

  const command = new Command(operator.name)
    .description(`Runs the operator ${operator.name}.`)
    .option(
      '--kubeconfig <file>',
      "the kubeconfig to use (default: KUBECONFIG, the Pod's account, ~/.kube/config)",
    )
    .option('--context <name>', "the kubeconfig's context to use")
    .option('--leader-elect [boolean]', 'work only while holding a Lease', boolean, false)
    .addOption(server('metrics', '/metrics', '0'))
    .option(
      '--metrics-secure [boolean]',
      'serve metrics over HTTPS, to authorized tokens only',
      boolean,
      true,
    )
    .addOption(server('health-probe', '/healthz and /readyz', ':8081'))
    .addOption(server('webhook', 'the webhooks', '0'))
    .option('--webhook-cert-dir <folder>', 'take tls.crt and tls.key from here instead of making them')
    .option(
      '--rights-webhook-service <name>',
      "keep the webhooks that check writers' rights, for this Service, as under OLM",
    )
    .option(
      '--webhook-name <name>',
      "what the chart's object names start with (default: the operator's name)",
    )
    .option(
      '--namespace <name>',
      'work in this namespace only; repeatable (default: all)',
      listOf(isNamespace),
    )
    .addOption(
      new Option(
        '--namespace-selector <labels>',
        'work in the namespaces that have these labels, as they change',
      )
        .argParser(namespaceSelector)
        .conflicts('namespace'),
    )
    .addOption(
      new Option('--target-namespaces <names>', 'like --namespace, but empty means all, as from OLM')
        .argParser((text) => (text ? listOf(isNamespace)(text) : []))
        .conflicts(['namespace', 'namespaceSelector']),
    )
    .option('--selector <labels>', 'look after only the resources with these labels', selector)
    .option('--controllers <names>', `run only these of ${names.join(', ')}`, listOf(isController))
    .addOption(
      new Option('--shard-ring <name>', 'be a shard of this ControllerRing; implies --leader-elect')
        .argParser(labelName)
        // The sharder would give resources to a replica that never looks at them.
        .conflicts(['selector', 'controllers']),
    )
    .option(
      '--shard-name <name>',
      "this shard's name, which no other may have (default: the host's)",
      labelName,
    )
    .option('--concurrency <count>', 'passes at a time, for each controller', concurrency, 16)
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .addHelpText(
      'after',
      '\nAn address with no host, such as :8081, binds every interface in a Pod and loopback elsewhere.\n\nExample:\n  --namespace team-a --metrics-bind-address :8080 --metrics-secure=false',
    )
    .configureOutput({ outputError })
    .exitOverride();
  const settings = addOwnFlags(command, operator);
  const given = command.parse(argv, { from: 'user' }).opts<Flags>();
  const targets = command.getOptionValue('targetNamespaces') as string[] | undefined;
  const { shardRing, shardName = hostname().toLowerCase() } = given;
  if (given.rightsWebhookService && !(given.webhookCertDir && given.webhookBindAddress))
    command.error('error: --rights-webhook-service needs --webhook-cert-dir and --webhook-bind-address');
  if (!shardRing && given.shardName) command.error('error: --shard-name needs --shard-ring');
  if (shardRing && !isLabelName(shardName))
    command.error(`error: the host's name, ${shardName}, cannot be a shard's; give --shard-name`);
  if (shardRing && !operator.controllers.some(isShardable))
    command.error(
      'error: --shard-ring: each controller has a cluster-scoped kind, "only" or a connection, so none can be sharded',
    );
  return {
    ...given,
    ...(shardRing && { shardName, leaderElect: true }),
    ...(targets?.length && { namespace: targets }),
    settings: settings(),
  };
}

/** Reads a command line that may hold only the flags of settings and connections. */
export function parseOwnFlags(
  operator: Operator,
  argv: readonly string[],
): Record<string, string | undefined> {
  const command = new Command(operator.name).helpOption(false).configureOutput({
    outputError: (text) =>
      outputError(text, (message) => {
        throw new Error(message.replace(/^error: /, '').trim());
      }),
  });
  const settings = addOwnFlags(command, operator);
  command.parse(argv, { from: 'user' });
  return settings();
}

/** Gives what reads them, as text. Their schemas are applied later, as an error here would quote the value. */
function addOwnFlags(command: Command, operator: Operator): () => Record<string, string | undefined> {
  const options = [...flagsOf(operator)].map(([flag, schema]) => {
    const input = inputOf(schema);
    const { success, data } = schema.safeParse(undefined);
    const initial = flagText(input.default ?? data) as string | undefined;
    const notes = [
      `or ${variableOf(flag)}`,
      input.enum && `one of ${input.enum.join(', ')}`,
      success ? initial && passwordsIn(initial).length === 0 && `default: ${initial}` : 'required',
    ];
    const help =
      `${schema.description ?? input.description ?? ''} (${notes.filter(Boolean).join('; ')})`.trim();
    return input.type === 'boolean'
      ? new Option(`--${flag} [boolean]`, help).preset('true')
      : new Option(`--${flag} <value>`, help);
  });
  for (const option of options) command.addOption(option);
  return () =>
    Object.fromEntries(
      options.map((option) => [
        option.name(),
        command.getOptionValue(option.attributeName()) as string | undefined,
      ]),
    );
}

/** The value of a mistyped flag may be a connection's password. */
function outputError(text: string, write: (text: string) => void): void {
  write(text.replace(/(unknown option '[^=]*)=.*'/, "$1'"));
}

function boolean(text: string): boolean {
  const value = parseBoolean(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError('Use true or false.');
}

function address(text: string): Address | false {
  if (text === '0') return false;
  const [, ipv6, host, port] = /^(?:\[(.+)\]|([^:\s]*)):(\d{1,5})$/.exec(text) ?? [];
  if (!port || Number(port) > 65_535) throw new InvalidArgumentError('Use host:port, :port, or 0 for none.');
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}

function listOf(check: (item: string) => string | true): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    const items = text.split(',').map((item) => item.trim());
    for (const verdict of items.map(check)) if (verdict !== true) throw new InvalidArgumentError(verdict);
    return [...new Set([...earlier, ...items])].sort();
  };
}

function selector(text: string): string {
  try {
    compileSelector(text);
    return text.trim();
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function namespaceSelector(text: string): string {
  // As from a variable that is not set. It would select every namespace.
  if (!text.trim()) throw new InvalidArgumentError('Give a label, or leave the flag out for all namespaces.');
  return selector(text);
}

/** It names an object, and is part of a label. */
function isLabelName(text: string): boolean {
  return text.length <= 63 && text.split('.').every((part) => NAMESPACE_NAME.test(part));
}

function labelName(text: string): string {
  if (isLabelName(text)) return text;
  throw new InvalidArgumentError('Use up to 63 lower-case letters, digits, "-" and ".".');
}

function concurrency(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= maxConcurrency) return Number(text);
  throw new InvalidArgumentError(`Use 1 to ${maxConcurrency}.`);
}
