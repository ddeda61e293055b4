import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../../src/control-plane/run-program.js';
import { messageOf } from '../../src/util/errors.js';
import { bundle } from '../bundle.js';
import { warn } from '../common.js';
import { packageRoot } from '../package.js';
import { runTool } from '../run-tool.js';
import { withTempFolder } from '../temp-folder.js';
import { readDockerfile } from './dockerfile.js';
import { readHelm, stageFiles, type Program } from './files.js';
import { layer } from './layer.js';
import {
  hostPlatform,
  nameOf,
  platformsIn,
  parsePlatforms,
  planBuilds,
  type Descriptor,
  type BasePlatforms,
} from './platforms.js';

export interface ImageOptions {
  readonly tag: string;
  readonly push?: boolean;
  readonly base?: string;
  /** One, or several with commas between them. */
  readonly platform?: string;
  /** One for each platform. */
  readonly helm?: string | readonly string[];
  readonly builder?: 'docker' | 'crane';
}

type Request = ImageOptions & { readonly helms: readonly Program[] };

const HOST = String.raw`(?:[a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?`;
const PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const NAME = String.raw`(?:${HOST}/)?${PART}(?:/${PART})*(?::\w[\w.-]{0,127})?`;

const ownDockerfile = join(packageRoot, 'Dockerfile');

function check({ tag, base, platform }: ImageOptions): void {
  if (!new RegExp(`^${NAME}$`).test(tag)) {
    throw new Error(
      `--tag is "${tag}"; use a lower-case name and a tag, such as registry.example.com/demo:1.0.0`,
    );
  }
  if (base !== undefined && !new RegExp(`^${NAME}(?:@sha256:[0-9a-f]{64})?$`).test(base)) {
    throw new Error(`--base is "${base}"; use an image's name with a tag or digest, such as node:24-slim`);
  }
  if (platform !== undefined) parsePlatforms(platform);
}

function splitTag(image: string): { repository: string; tag: string } {
  const [, repository = image, tag = 'latest'] = /^(.+):([^:/]+)$/.exec(image) ?? [];
  return { repository, tag };
}

async function chooseBuilder(): Promise<'docker' | 'crane'> {
  // The docker command is often there with no engine behind it.
  const engine = promisify(execFile)('docker', ['version'], { timeout: 20_000 });
  if (await engine.then(Boolean, () => false)) return 'docker';
  if (findProgram('crane')) return 'crane';
  throw new Error('No Docker engine answers, and crane is not on PATH; start Docker, or install crane');
}

/**
 * Builds and pushes each platform by itself, then joins them in the registry. One build for them all would need
 * the containerd image store, or a builder of its own.
 */
async function withDocker(root: string, file: string, options: Request): Promise<void> {
  const { tag, push, base } = options;
  const dockerfile = readDockerfile(file);
  if (base && !dockerfile.takesBase) {
    throw new Error(
      '--base has no effect, as the Dockerfile does not start from ${BASE}; change its FROM instead',
    );
  }
  const from = base ?? dockerfile.base;
  const offered = async (): Promise<BasePlatforms | undefined> => {
    if (!from || !push) return undefined;
    // It fails for a base that only this engine holds, and where Docker has no buildx to make an index with.
    return runTool('docker buildx', ['docker', 'buildx', 'imagetools', 'inspect', '--raw', from])
      .then(platformsIn)
      .catch((error: unknown) => {
        warn(`Cannot see which platforms ${from} has: ${messageOf(error)}`);
        return 'one' as const;
      });
  };
  const builds = await planBuilds({ ...options, offered });
  await bundle(root);
  const parts: string[] = [];
  for (const { platform, helm } of builds) {
    await stageFiles(root, helm);
    const { repository, tag: version } = splitTag(tag);
    const part = builds.length > 1 ? `${repository}:${version}-${platform?.replaceAll('/', '-')}` : tag;
    const flags = [
      `--file=${file}`,
      `--tag=${part}`,
      ...(base ? [`--build-arg=BASE=${base}`] : []),
      ...(platform ? [`--platform=${platform}`] : []),
    ];
    await runTool('docker build', ['docker', 'build', ...flags, root], { show: true });
    if (push) await runTool('docker push', ['docker', 'push', part], { show: true });
    parts.push(part);
  }
  if (parts.length > 1) {
    const create = ['buildx', 'imagetools', 'create', `--tag=${tag}`, ...parts];
    await runTool('docker buildx', ['docker', ...create], { show: true });
  }
  console.log(push ? `Pushed ${tag}` : `Built ${tag}, which Docker now has; add --push to push it`);
}

function craneBase(file: string, { base, builder }: ImageOptions): string {
  const dockerfile = readDockerfile(file);
  const { steps } = readDockerfile(ownDockerfile);
  const extra = dockerfile.steps.find((step) => !steps.includes(step));
  if (extra) {
    const problem = `crane cannot carry out "${extra}" of the Dockerfile`;
    if (!builder) throw new Error(`${problem}; start Docker, or pass --builder crane to build without it`);
    warn(problem);
  }
  const image = base ?? dockerfile.base;
  if (!image) throw new Error("Cannot tell the Dockerfile's base image; name it with --base");
  return image;
}

const crane = async (...args: string[]): Promise<string> =>
  (await runTool('crane', ['crane', ...args])).trim();

async function platformsOfBase(base: string): Promise<BasePlatforms> {
  const offered = platformsIn(await crane('manifest', '--', base));
  if (offered !== 'one') return offered;
  const config = JSON.parse(await crane('config', '--', base)) as Descriptor;
  return config.architecture ? [nameOf(config)] : offered;
}

async function layerOf(root: string, bundled: readonly string[], helm?: Program): Promise<Buffer> {
  const files = new Map<string, { content: Buffer; mode: number }>();
  const add = async (name: string, path: string): Promise<unknown> =>
    files.set(name, { content: await readFile(path), mode: (await stat(path)).mode });
  for (const path of [...bundled, join(root, 'build/package.json')]) await add(`app/${basename(path)}`, path);
  for (const path of await stageFiles(root, helm)) await add(path, join(root, 'build/files', path));
  return layer(files);
}

/** Does what the Dockerfile does, by adding one layer to the base of each platform. */
async function withCrane(root: string, file: string, options: Request): Promise<void> {
  const { tag, push } = options;
  const base = craneBase(file, options);
  const builds = await planBuilds({ ...options, offered: () => platformsOfBase(base) });
  const bundled = await bundle(root);
  const archive = join(root, 'build/image.tar');
  // An index's images are pushed by digest, so the tag moves only once all exist.
  const destination =
    builds.length > 1
      ? [`--repo=${splitTag(tag).repository}`]
      : [`--tag=${tag}`, ...(push ? [] : [`--output=${archive}`])];
  const parts: string[] = [];
  await withTempFolder('image', async (work) => {
    for (const { platform = hostPlatform, helm } of builds) {
      await writeFile(join(work, 'app.tar'), await layerOf(root, bundled, helm));
      const flags = [
        `--platform=${platform}`,
        `--append=${join(work, 'app.tar')}`,
        '--workdir=/app',
        '--env=NODE_ENV=production',
        '--user=65532:65532',
        '--entrypoint=node,/app/manager.js',
      ];
      parts.push(await crane('mutate', ...flags, ...destination, '--', base));
    }
  });
  const pushed =
    parts.length > 1
      ? await crane('index', 'append', ...parts.map((part) => `--manifest=${part}`), `--tag=${tag}`)
      : parts.join();
  const digest = /@sha256:\w+/.exec(pushed)?.[0] ?? '';
  const kept = `Built ${tag} into ${relative(process.cwd(), archive)}; add --push to push it`;
  console.log(push ? `Pushed ${tag}${digest}` : kept);
}

/** Bundles the operator and makes an image of it. */
export async function buildImage(root: string, options: ImageOptions): Promise<void> {
  check(options);
  const file = existsSync(join(root, 'Dockerfile')) ? join(root, 'Dockerfile') : ownDockerfile;
  const builder = options.builder ?? (await chooseBuilder());
  const helms = await Promise.all([options.helm ?? []].flat().map(readHelm));
  await (builder === 'docker' ? withDocker : withCrane)(root, file, { ...options, helms });
}
