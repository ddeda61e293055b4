// Which platforms an image is built for. Neither builder refuses a base or a program of the wrong architecture.
import { warn } from '../common.js';
import type { Program } from './files.js';

export const hostPlatform = `linux/${process.arch === 'x64' ? 'amd64' : process.arch}`;
const pushedPlatforms = ['linux/amd64', 'linux/arm64'];

export interface Descriptor {
  readonly os?: string;
  readonly architecture?: string;
}

/** The platforms of a base image. A single-platform manifest may not name its platform. */
export type BasePlatforms = readonly string[] | 'one';

export interface Build {
  /** Undefined leaves it to the builder, which uses the host's architecture. */
  readonly platform?: string;
  readonly helm?: Program;
}

interface BuildRequest {
  readonly platform?: string;
  readonly push?: boolean;
  readonly helms: readonly Program[];
  /** Undefined where the base cannot be looked at. */
  readonly offered: () => Promise<BasePlatforms | undefined>;
}

export function parsePlatforms(text: string): string[] {
  const platforms = [...new Set(text.split(',').map((each) => each.trim()))];
  if (platforms.every((each) => /^linux(\/\w+){1,2}$/.test(each))) return platforms;
  throw new Error(`--platform is "${text}"; name one or several, such as linux/amd64,linux/arm64`);
}

export function nameOf({ os, architecture }: Descriptor): string {
  return `${os}/${architecture}`;
}

/** The platforms that an image's manifest lists. */
export function platformsIn(manifest: string): BasePlatforms {
  const { manifests } = JSON.parse(manifest) as { manifests?: { platform?: Descriptor }[] };
  return manifests?.map(({ platform = {} }) => nameOf(platform)) ?? 'one';
}

/** A platform that was named is built or refused. One of the defaults that cannot be built is left out. */
export async function planBuilds({ platform, push, helms, offered }: BuildRequest): Promise<Build[]> {
  const named = platform === undefined ? undefined : parsePlatforms(platform);
  if (named && named.length > 1 && !push)
    throw new Error('--platform names several, and only a registry can hold their index; add --push');
  const base = named || push ? await offered() : undefined;

  const withoutVariant = (name: string): string => name.split('/', 2).join('/');
  const helmFor = (name: string): Program | undefined =>
    helms.find((helm) => (helm.platform ?? withoutVariant(name)) === withoutVariant(name));
  const obstacle = (name: string): string | undefined => {
    if (typeof base === 'object' && !base.includes(withoutVariant(name)))
      return `the base image has no ${name}`;
    return helms.length > 0 && !helmFor(name) ? `no --helm is a program for ${name}` : undefined;
  };
  const build = (name?: string): Build => {
    const problem = obstacle(name ?? hostPlatform);
    if (problem) throw new Error(`Cannot build the image: ${problem}; choose another with --platform`);
    return { platform: name, helm: helmFor(name ?? hostPlatform) };
  };

  if (base === 'one' && (named?.length ?? 2) > 1) {
    const problem = 'the base image is not known to have several platforms';
    if (named) throw new Error(`Cannot build for ${named.join(' and ')}: ${problem}`);
    warn(`${problem}, so this image has one`);
    return [build()];
  }
  if (named) return named.map(build);
  if (!push) return [build()];
  const possible = pushedPlatforms.filter((name) => !obstacle(name));
  if (possible.length === 0) return [build()];
  for (const problem of pushedPlatforms.flatMap((name) => obstacle(name) ?? []))
    warn(`${problem}, so that platform is left out`);
  return possible.map(build);
}
