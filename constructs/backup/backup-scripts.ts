import { dataIdFile, openOrCreate, readDataId, resticFunctions, restoredFromFile } from './shell.js';

/** A backup that takes longer is stopped. The next one reuses what it had uploaded. */
export const deadlineSeconds = 12 * 3600;

/** Sets `tags` to those that the data gives its snapshot: `data=ID,from=DIGEST`. */
const dataTags = (logFolder: string): string =>
  String.raw`${readDataId(logFolder)}tags=data=$id,from=$(grep -s . /data/${restoredFromFile} || echo none)
`;

/** For Redis' start. A backup does not mount the volume, so it reads the tags from a setting that nothing else uses. */
export const publishRedisTags = String.raw`mkdir -p /data/appendonlydir
${dataTags('/data/appendonlydir')}set -- "$@" --syslog-ident "$tags"
`;

/** Runs in Redis' image. The server forks and sends its data as of one instant, as it does to a replica. */
export const dumpRedis = String.raw`trap 'exit 1' TERM INT
cli() { redis-cli -h "$HOST" -p "$PORT" "$@"; }
run_id() { cli info server | sed -n 's/^run_id:\([0-9a-f]*\).*/\1/p'; }
has_keys() { cli info keyspace | grep -q '^db'; }
tries=60
# A server whose volume is full refuses PING, but its data can still be saved.
until answer=$(cli ping 2>&1); echo "$answer" | grep -qE '^(PONG|MISCONF)'; do
  tries=$((tries - 1))
  if [ "$tries" = 0 ]; then
    echo "Redis does not answer: $answer" >&2
    exit 1
  fi
  sleep 2
done
started=$(run_id)
# A server with no volume has no tags, and its data may last no longer than its process.
tags=$(cli config get syslog-ident | grep -x 'data=[0-9a-f]*,from=[0-9a-z]*') || tags=data=$started,from=none
empty=
has_keys || empty=yes
redis-cli -h "$HOST" -p "$PORT" --rdb /data/dump.rdb &
wait $! || exit
has_keys || empty=yes
if [ -z "$started" ] || [ "$started" != "$(run_id)" ]; then
  echo 'Redis restarted during the dump' >&2
  exit 1
fi
# So that the snapshots of a flushed server push out none that has keys.
[ -z "$empty" ] || tags=$(echo "$tags" | sed 's/,/-empty,/')
echo "$tags" >/tmp/tags
`;

// Prometheus replaces or appends to its files and never rewrites one, so hard links hold them still while it compacts.
// The links count only if no block or segment came or went meanwhile. The head's chunks are rebuilt from the log.
const linkPrometheus = String.raw`cd /data || exit
find . -maxdepth 1 -name '.backup.*' -mmin +${deadlineSeconds / 60} -exec rm -rf {} +
copy=$(mktemp -d "$PWD/.backup.XXXXXX") || fail 'Cannot write to the volume'
trap 'rm -rf "$copy"' EXIT
parts() { ls -d wal wbl 0????????????????????????? 2>/dev/null; }
listing() { parts; ls wal wbl 2>/dev/null; }
link() {
  problem='Prometheus has not started yet'
  [ -d wal ] && [ ! -e .restore.whole ] || return
  before=$(listing)
  problem=$(cp -Rl $(parts) "$copy" 2>&1) || return
  problem='its files keep changing'
  [ "$before" = "$(listing)" ]
}
tries=30
until link; do
  tries=$((tries - 1))
  [ "$tries" != 0 ] || fail "Cannot link the data: $(echo "$problem" | head -n 1)"
  rm -rf "$copy"/*
  sleep 2
done
${dataTags('wal')}rm -rf "$copy"/wal/*.tmp "$copy"/wal/${dataIdFile}
cd "$copy" || exit
`;

const save = String.raw`sign_in /etc/restic
${openOrCreate}# This removes only locks that have not been renewed for half an hour.
run restic unlock --quiet
host=$NAMESPACE/$NAME
same_data=$PROGRAM,owner=$OWNER,claim=$CLAIM,$(echo "$tags" | cut -d , -f 1)
run restic backup . --host "$host" --tag "$same_data,$(echo "$tags" | cut -d , -f 2),memory=$MEMORY_MI" \
  --group-by host,tags --ignore-ctime --retry-lock 30m
saved=$(sed -n 's/^snapshot \([0-9a-f]*\) saved$/\1/p' /tmp/out)
# restic saves a snapshot even if it could not read every file, and a restore would take that for the latest.
discard() {
  problem=$1
  [ -z "$saved" ] || run restic forget "$saved" --retry-lock 30m || problem="$problem; do not restore $saved"
  fail "$problem"
}
[ "$code" = 0 ] && [ -n "$saved" ] || discard "Cannot back up: $(cause)"
# restic uploads nothing that the index lists, even if the store has lost or spoilt it.
run sh -c 'exec restic dump --no-cache --retry-lock 30m "$0" / >/dev/null' "$saved" ||
  discard "Cannot read the new snapshot back: $(cause). Run 'restic check --read-data', and repair as it says"

remove_older() {
  list --host "$host" --tag "$same_data" || return
  older=$(cut -d ' ' -f 1 /tmp/list | grep -v "^$saved" | awk -v keep="$KEEP" '
    { ids[NR] = $0 } END { for (n = 1; n <= NR - keep + 1; n++) print ids[n] }' | grep -v "^$PINNED")
  [ -z "$older" ] || run restic forget $older --prune --retry-lock 2m
}
if remove_older; then
  say "Saved snapshot $saved"
else
  say "Saved snapshot $saved, but could not remove older ones: $(cause)"
fi
`;

// Each waits for its server before it opens the repository, which a new server's restore may be creating.
export const backUp = {
  redis: `${resticFunctions}cd /data && tags=$(cat /tmp/tags) || exit\n${save}`,
  prometheus: resticFunctions + linkPrometheus + save,
};
