import type { Command } from 'commander';
import { findProject } from '../project.js';
import { createApi, createWebhook, type ApiOptions, type WebhookOptions } from '../scaffold/create.js';

const apiExample = '  opkit create api --group apps --version v1 --kind Website';
const webhookExample = '  opkit create webhook --kind Website --validation';
const groupHelp = "the API group; the project's domain is added to it";
const domainHelp = "another domain than the project's";

export function define(command: Command): void {
  command.addHelpText('after', `\nExamples:\n${apiExample}\n${webhookExample}`);
  command
    .command('api')
    .description('Add a kind, with a controller, a sample and a test')
    .requiredOption('--group <group>', groupHelp)
    .requiredOption('--version <version>', 'such as v1 or v1alpha1')
    .requiredOption('--kind <Kind>', 'in CamelCase')
    .option('--plural <name>', 'its name in URLs and RBAC (default: the English plural)')
    .option('--scope <scope>', 'Namespaced or Cluster (default: Namespaced)')
    .option('--domain <domain>', domainHelp)
    .option('--no-controller', 'add only the kind, for other programs to use')
    .addHelpText('after', `\nExample:\n${apiExample}`)
    .action((options: ApiOptions) => createApi(findProject(), options));
  command
    .command('webhook')
    .description('Add admission webhooks to a kind, with a test')
    .requiredOption('--kind <Kind>', 'one of the project')
    .option('--group <group>', groupHelp)
    .option('--version <version>', "the kind's version")
    .option('--domain <domain>', domainHelp)
    .option('--defaulting', 'add the function that edits objects')
    .option('--validation', 'add the function that refuses objects')
    .addHelpText(
      'after',
      `\nWith neither of the last two flags, it adds both.\n\nExample:\n${webhookExample}`,
    )
    .action((options: WebhookOptions) => createWebhook(findProject(), options));
}
