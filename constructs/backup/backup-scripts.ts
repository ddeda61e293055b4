import { planRetention } from './retention.js';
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
# Adds up the first field of each line of an INFO section that matches.
total() { cli info "$1" | awk -F '[=,]' -v name="$2" '$1 ~ name { sum += $2 } END { printf "%.0f", sum }'; }
keys() { total keyspace '^db[0-9]+:keys$'; }
flushes() { total commandstats '^cmdstat_flush(all|db):calls$'; }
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
size=$(keys) flushes=$(flushes)
redis-cli -h "$HOST" -p "$PORT" --rdb /data/dump.rdb &
wait $! || exit
# A change during the dump may or may not be in it.
size=$(printf '%s\n' "$size" "$(keys)" | sort -n | head -n 1) flushes=$flushes.$(flushes)
if [ -z "$started" ] || [ "$started" != "$(run_id)" ]; then
  echo 'Redis restarted during the dump' >&2
  exit 1
fi
tags=$tags,size=$size
[ "$flushes" = 0.0 ] || tags=$tags,flushes=$started.$flushes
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
# The blocks alone, as the log is cut every few hours.
tags=$tags,size=$(du -sk $(parts) | awk '$2 ~ /^0/ { sum += $1 } END { printf "%.0f", sum }')
`;

const save = String.raw`sign_in /etc/restic
# This one takes a lock, so that a store that is full is told as quickly as one that is down.
probe() { run timeout 45 restic list keys --quiet || { [ "$code" = 11 ] && code=0; }; }
${openOrCreate}# This removes only locks that have not been renewed for half an hour.
run restic unlock --quiet
host=$NAMESPACE/$NAME
same_data=$PROGRAM,owner=$OWNER,claim=$CLAIM,$(echo "$tags" | cut -d , -f 1)
list --host "$host" --tag "$same_data" || fail "Cannot list the snapshots: $(cause)"
awk -v keep="$KEEP" -v tags="$tags" '${planRetention}' /tmp/list >/tmp/plan || exit
# With no parent: one that has lost data would fail every later backup, also once the repository is repaired.
run restic backup . --host "$host" --tag "$same_data,$(echo "$tags" | cut -d , -f 2-)" \
  --tag "losses=$(head -n 1 /tmp/plan),memory=$MEMORY_MI" --force --retry-lock 30m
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

older=$(sed 1d /tmp/plan | grep -v "^$PINNED")
if [ -z "$older" ] || run restic forget $older --prune --retry-lock 2m; then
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
