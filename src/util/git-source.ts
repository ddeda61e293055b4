interface GitSource {
  readonly repository: string;
  readonly path?: string;
  readonly hasToken: boolean;
}

/** Why a Git source cannot be used. The construct says it at synthesis, as the service would at start. */
export function problemWithSource({ repository, path = '.', hasToken }: GitSource): string | undefined {
  const url = URL.parse(repository);
  // The address is not quoted, as it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol))
    return 'repository must be an https:// address; SSH is not supported';
  if (url.username || url.password || url.search) {
    return 'repository holds credentials or a query; put a token in a Secret or a file';
  }
  if (hasToken && url.protocol === 'http:' && !/^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname)) {
    return 'a token is not sent over http://; use https://';
  }
  return path.split('/').includes('..') ? `path is "${path}"; it may not hold ".."` : undefined;
}
