import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../util/errors.js';
import { cacheDir, download, verify } from './download.js';
import { envtestChecksums } from './envtest-checksums.js';
import { findProgram, runProgram } from './run-program.js';

/** The paths of a control plane's programs. */
export interface Binaries {
  readonly etcd: string;
  readonly apiServer: string;
  readonly kubectl: string;
  /** The envtest archives have none. */
  readonly controllerManager?: string;
}

/** What the search depends on. */
export interface BinarySources {
  readonly env: NodeJS.ProcessEnv;
  readonly progress: (line: string) => void;
  readonly releasesUrl: string;
  readonly checksums: Readonly<Record<string, string>>;
}

/** Each Kubernetes version on offer, and the nearest one that has an envtest archive. */
const envtestVersions = new Map([
  ['1.34.3', '1.34.1'],
  ['1.29.4', '1.29.4'],
]);
const defaultVersion = '1.34.3';
const required = ['etcd', 'kube-apiserver', 'kubectl'];

/**
 * Finds etcd, kube-apiserver and kubectl: in `KUBEBUILDER_ASSETS`, else in the cache, else by installing them
 * with micromamba or conda, else by downloading the envtest archive. Progress goes to standard error.
 */
export function findBinaries(): Promise<Binaries> {
  return findBinariesIn({
    env: process.env,
    progress: (line) => process.stderr.write(`${line}\n`),
    releasesUrl: 'https://github.com/kubernetes-sigs/controller-tools/releases/download',
    checksums: envtestChecksums,
  });
}

export async function findBinariesIn(sources: BinarySources): Promise<Binaries> {
  const { env, progress } = sources;
  const assets = env.KUBEBUILDER_ASSETS;
  if (assets) {
    const found = binariesIn(assets);
    if (found) return found;
    const missing = required.filter((name) => !findProgram(name, assets)).join(', ');
    throw new Error(
      `KUBEBUILDER_ASSETS is ${assets}, which has no executable ${missing}; correct it, or unset it to have them installed`,
    );
  }

  const version = env.OPKIT_KUBERNETES_VERSION?.trim().replace(/^v/, '') || defaultVersion;
  const envtestVersion = envtestVersions.get(version);
  if (!envtestVersion) {
    throw new Error(
      `OPKIT_KUBERNETES_VERSION is ${version}; use ${[...envtestVersions.keys()].join(' or ')}, ` +
        'or set KUBEBUILDER_ASSETS to a folder with the programs of another version',
    );
  }
  const home = join(cacheDir(env), `kubernetes-${version}-${process.platform}-${process.arch}`);
  const cached = binariesIn(join(home, 'bin'));
  if (cached) return cached;

  const installers = new Map<string, (prefix: string) => Promise<void>>();
  for (const name of ['micromamba', 'conda']) {
    const tool = findProgram(name, env.PATH ?? '');
    if (tool) installers.set(name, (prefix) => installWithConda(tool, version, prefix, env));
  }
  const failures = installers.size === 0 ? ['neither micromamba nor conda is on PATH'] : [];
  installers.set('the envtest archive', (prefix) => installEnvtest(envtestVersion, prefix, sources));

  for (const [name, install] of installers) {
    progress(`Installing Kubernetes ${version} and etcd into ${home} with ${name}. This happens once.`);
    try {
      const installed = await installAtomically(home, install);
      progress('Installed.');
      return installed;
    } catch (error) {
      failures.push(`${name}: ${messageOf(error)}`);
      progress(`That failed: ${messageOf(error)}`);
    }
  }
  throw new Error(
    [
      `Cannot get ${required.join(', ')} for Kubernetes ${version}:`,
      ...failures.map((failure) => `  - ${failure}`),
      'Put them in one folder and set KUBEBUILDER_ASSETS to it. Either of these makes such a folder:',
      `  micromamba create -p DIR -c conda-forge ${condaPackages(version).join(' ')}    (then use DIR/bin)`,
      `  setup-envtest use ${envtestVersion} -p path`,
    ].join('\n'),
  );
}

function binariesIn(dir: string): Binaries | undefined {
  const [etcd, apiServer, kubectl] = required.map((name) => findProgram(name, dir));
  if (!etcd || !apiServer || !kubectl) return undefined;
  return { etcd, apiServer, kubectl, controllerManager: findProgram('kube-controller-manager', dir) };
}

/** Installs beside `home` and then renames, so that no other process ever sees half an installation. */
async function installAtomically(
  home: string,
  install: (prefix: string) => Promise<void>,
): Promise<Binaries> {
  await mkdir(join(home, '..'), { recursive: true });
  const staging = await mkdtemp(`${home}.partial-`);
  const installed = (): Binaries | undefined => binariesIn(join(home, 'bin'));
  try {
    const prefix = join(staging, 'prefix');
    await install(prefix);
    if (!binariesIn(join(prefix, 'bin'))) throw new Error(`it did not provide all of ${required.join(', ')}`);
    await rename(prefix, home).catch(async () => {
      // What is in the way is either another process's finished work, or a damaged cache.
      if (installed()) return;
      await rm(home, { recursive: true, force: true });
      await rename(prefix, home);
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
  const binaries = installed();
  if (!binaries) throw new Error(`${home} was removed during the installation`);
  return binaries;
}

function condaPackages(version: string): string[] {
  return [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
}

function installWithConda(
  tool: string,
  version: string,
  prefix: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return mustRun(tool, ['create', '--yes', '--prefix', prefix, ...channel, ...condaPackages(version)], env);
}

async function installEnvtest(version: string, prefix: string, sources: BinarySources): Promise<void> {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const file = `envtest-v${version}-${platform}.tar.gz`;
  const checksum = sources.checksums[file];
  if (!checksum) throw new Error(`there is none for ${platform}`);
  const url = `${sources.releasesUrl}/envtest-v${version}/${file}`;
  sources.progress(`Downloading ${url}`);
  const content = await download(url, sources.progress);
  verify(url, content, 'sha512', checksum);

  const bin = join(prefix, 'bin');
  const archive = join(prefix, '..', file);
  await mkdir(bin, { recursive: true });
  await writeFile(archive, content);
  // The programs are in controller-tools/envtest/.
  await mustRun('tar', ['-xzf', archive, '-C', bin, '--strip-components=2'], process.env);
}

async function mustRun(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<void> {
  const { code, stdout, stderr } = await runProgram(program, args, { env });
  if (code === 0) return;
  const tail = (stderr || stdout).trim().split('\n').slice(-5).join('\n      ');
  throw new Error(`${program} ended with exit code ${code}: ${tail}`);
}
