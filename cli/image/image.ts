import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from '../../src/control-plane/run-program.js';
import { bundle } from '../bundle.js';
import { warn } from '../common.js';
import { packageRoot } from '../package.js';
import { runTool } from '../run-tool.js';
import { readDockerfile } from './dockerfile.js';
import { assets, stageFiles } from './files.js';
import { layer } from './layer.js';

export interface ImageOptions {
  readonly tag: string;
  readonly push?: boolean;
  readonly base?: string;
  readonly platform?: string;
  readonly helm?: string;
  readonly builder?: 'docker' | 'crane';
}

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
  if (platform !== undefined && !/^linux(\/\w+){1,2}$/.test(platform)) {
    throw new Error(`--platform is "${platform}"; name one, such as linux/amd64 or linux/arm64`);
  }
}

async function chooseBuilder(): Promise<'docker' | 'crane'> {
  // The docker command is often there with no engine behind it.
  const engine = promisify(execFile)('docker', ['version'], { timeout: 20_000 });
  if (await engine.then(Boolean, () => false)) return 'docker';
  if (findProgram('crane')) return 'crane';
  throw new Error('No Docker engine answers, and crane is not on PATH; start Docker, or install crane');
}

async function withDocker(
  root: string,
  file: string,
  { tag, push, base, platform, helm }: ImageOptions,
): Promise<void> {
  if (base && !readDockerfile(file).takesBase) {
    throw new Error(
      '--base has no effect, as the Dockerfile does not start from ${BASE}; change its FROM instead',
    );
  }
  await bundle(root);
  const staged = await stageFiles(root, helm);
  if (staged.length > 0 && !readDockerfile(file).steps.some((step) => /^COPY .*build\/files/.test(step))) {
    throw new Error(
      `The Dockerfile would leave out ${helm ? 'helm' : assets}; give it the COPY steps of ${ownDockerfile}, and .dockerignore the lines of the one beside that`,
    );
  }
  const flags = [
    `--file=${file}`,
    `--tag=${tag}`,
    ...(base ? [`--build-arg=BASE=${base}`] : []),
    ...(platform ? [`--platform=${platform}`] : []),
  ];
  await runTool('docker build', ['docker', 'build', ...flags, root], { show: true });
  if (push) await runTool('docker push', ['docker', 'push', tag], { show: true });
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

/** Does what the Dockerfile does, by adding one layer to the base. */
async function withCrane(root: string, file: string, options: ImageOptions): Promise<void> {
  const { tag, push, platform = `linux/${process.arch === 'x64' ? 'amd64' : process.arch}` } = options;
  const base = craneBase(file, options);
  const files = new Map<string, { content: Buffer; mode: number }>();
  const add = async (name: string, path: string): Promise<unknown> =>
    files.set(name, { content: await readFile(path), mode: (await stat(path)).mode });
  for (const path of [...(await bundle(root)), join(root, 'build/package.json')])
    await add(`app/${basename(path)}`, path);
  for (const path of await stageFiles(root, options.helm)) await add(path, join(root, 'build/files', path));
  const archive = join(root, 'build/image.tar');
  const work = await mkdtemp(join(tmpdir(), 'opkit-image-'));
  try {
    await writeFile(join(work, 'app.tar'), layer(files));
    const flags = [
      `--platform=${platform}`,
      `--append=${join(work, 'app.tar')}`,
      '--workdir=/app',
      '--env=NODE_ENV=production',
      '--user=65532:65532',
      '--entrypoint=node,/app/manager.js',
      `--tag=${tag}`,
      ...(push ? [] : [`--output=${archive}`]),
    ];
    const pushed = await runTool('crane', ['crane', 'mutate', ...flags, '--', base]);
    const digest = /@sha256:\w+/.exec(pushed)?.[0] ?? '';
    const kept = `Built ${tag} into ${relative(process.cwd(), archive)}; add --push to push it`;
    console.log(push ? `Pushed ${tag}${digest}` : kept);
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

/** Bundles the operator and makes an image of it. */
export async function buildImage(root: string, options: ImageOptions): Promise<void> {
  check(options);
  const file = existsSync(join(root, 'Dockerfile')) ? join(root, 'Dockerfile') : ownDockerfile;
  const builder = options.builder ?? (await chooseBuilder());
  await (builder === 'docker' ? withDocker : withCrane)(root, file, options);
}
