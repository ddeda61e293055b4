// The sealed node can pull nothing, so it gets these under the upstream images' names. Paths, users and entrypoints
// follow upstream. The programs are those of tools.sh, whatever version the tag says.

export interface StandIn {
  /** As a Pod names it. */
  names: string[];
  /** By folder. Each comes with its libraries, from tools.sh or else from this machine. BusyBox fills /bin. */
  programs?: Record<string, string[]>;
  /** Executable files, by path. */
  scripts?: Record<string, string>;
  /** An entry for /etc/passwd, and the folders that it owns. */
  user?: { name: string; id: number; owns?: string[] };
  /** Flags for `crane mutate`. */
  config: string[];
}

export const nodeImage = 'node:24.22.3-trixie-slim';
export const gitImage = 'node:24.22.3-trixie';
export const busyboxImage = 'busybox:1.37.0';

// conda-forge has no promtool, and Debian's has no Kubernetes discovery. So that part of a config is hidden from it.
const promtool = String.raw`if [ "$2" = config ] && grep -q '^ *kubernetes_sd_configs:$' "$3"; then
  awk '{ depth = match($0, /[^ ]/) } depth <= block { block = 0 } /^ *kubernetes_sd_configs:$/ { block = depth } !block' "$3" >/dev/shm/config.yml
  set -- check config /dev/shm/config.yml
fi
exec /usr/libexec/promtool "$@"`;

export const standIns: StandIn[] = [
  { names: ['pause:local'], config: ['--user=65535:65535', '--entrypoint=sleep,inf'] },
  { names: [busyboxImage], config: ['--cmd=sh'] },
  {
    names: [nodeImage],
    programs: { '/usr/local/bin': ['node'] },
    user: { name: 'node', id: 1000 },
    config: ['--cmd=node'],
  },
  {
    names: [gitImage],
    programs: { '/usr/local/bin': ['node'], '/usr/bin': ['git'] },
    user: { name: 'node', id: 1000 },
    config: ['--cmd=node'],
  },
  {
    names: ['prom/prometheus:v3.14.0', 'prom/prometheus:latest'],
    programs: { '/bin': ['prometheus'], '/usr/libexec': ['promtool'] },
    scripts: { '/bin/promtool': promtool },
    user: { name: 'nobody', id: 65534, owns: ['/prometheus', '/etc/prometheus'] },
    config: [
      '--user=nobody',
      '--workdir=/prometheus',
      '--entrypoint=/bin/prometheus',
      '--cmd=--config.file=/etc/prometheus/prometheus.yml,--storage.tsdb.path=/prometheus',
    ],
  },
  {
    names: ['redis:8.2.10', 'redis:8.2.9'],
    // Upstream's is Debian, so the tools that the Pod's script uses are not BusyBox's.
    programs: { '/bin': ['sh', 'od', 'tr', 'sed', 'grep'], '/usr/local/bin': ['redis-server', 'redis-cli'] },
    scripts: { '/usr/local/bin/docker-entrypoint.sh': 'exec "$@"' },
    user: { name: 'redis', id: 999, owns: ['/data'] },
    config: ['--workdir=/data', '--entrypoint=docker-entrypoint.sh', '--cmd=redis-server'],
  },
  {
    // Neither Debian nor conda-forge has Grafana. This only answers its health check.
    names: ['grafana/grafana:13.1.7', 'grafana/grafana:13.1.3', 'grafana/grafana:latest'],
    programs: { '/usr/bin': ['curl'] },
    scripts: {
      '/run.sh': `trap 'exit 0' TERM\nhttpd -f -p 3000 -h /usr/share/grafana &\nwait`,
      '/usr/share/grafana/api/health': '',
    },
    user: { name: 'grafana', id: 472, owns: ['/var/lib/grafana'] },
    config: ['--user=472', '--entrypoint=/run.sh'],
  },
  {
    names: ['restic/restic:0.18.1'],
    programs: { '/usr/bin': ['restic', 'jq'] },
    config: ['--entrypoint=/usr/bin/restic'],
  },
  {
    // Upstream's entrypoint adds flags, so give a Pod `command: ['weed', …]`.
    names: ['chrislusf/seaweedfs:4.18'],
    programs: { '/usr/bin': ['weed'] },
    user: { name: 'seaweed', id: 1000, owns: ['/data'] },
    config: ['--workdir=/data', '--entrypoint=/usr/bin/weed'],
  },
];
