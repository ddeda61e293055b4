// A download goes from `.restore.part` to `.restore.new` when it is complete, and to `.restore.whole` once the server is
// known to hold it. Each step is one rename, so after a kill at any point the next start goes on, and the server never
// sees a part. `.restored` only remembers what was done.
import { messages, openOrCreate, resticFunctions, restoredFromFile } from './shell.js';

const moveIntoPlace = String.raw`for entry in .restore.whole/* .restore.whole/.restored*; do
  [ -e "$entry" ] || continue
  name=$(basename "$entry")
  case $name in
    .*) ;;
    # Only if the server was started in between, with no restore step.
    *) [ ! -e "$name" ] && [ ! -e appendonlydir ] ||
      fail 'The volume holds both data and an unfinished restore; delete .restore.whole on it, or the claim' ;;
  esac
  mv "$entry" . || fail 'Cannot write to the volume'
done
rm -r .restore.whole && sync
`;

// `from` stands for the value of restoreFrom. One that names the server's own latest snapshot adds nothing to backup.
const identifySource = String.raw`source_of() { echo "$(echo "$1" | sed 's,/*$,,') $2 $3"; }
wanted=$(source_of "$RESTIC_REPOSITORY" "$NAMESPACE/$NAME" "$SNAPSHOT")
own=$(source_of "$BACKUP_REPOSITORY" "$OWN_NAMESPACE/$OWN_NAME" latest)
from=none
[ -z "$SNAPSHOT" ] || [ "$wanted" = "$own" ] || from=$(echo "$wanted" | sha256sum | cut -c 1-12)
`;

// Nothing here may stop a server that has data, be its volume full or the store down.
const keepData = String.raw`for entry in *; do
  [ -e "$entry" ] && [ "$entry" != lost+found ] || continue
  rm -rf .restore.new
  acted=$(cat ${restoredFromFile} 2>/dev/null)
  # A restore by release 0.1 left no digest. A value that has left the spec may be given again.
  if [ -z "$acted" ] && [ -e .restored ] || { [ "$from" = none ] && [ "$acted" != none ]; }; then
    acted=$from
    echo "$from" >${restoredFromFile}
  fi
  if [ "$acted" = "$from" ]; then
    say "$(cat .restored 2>/dev/null || echo 'Nothing was restored, as the volume already held data')"
  else
    say 'restoreFrom has not acted, as the volume holds data. It will fill the next empty volume'
  fi
  exit 0
done
`;

// Leaves the snapshot's line in `chosen`, and its repository open.
const choose = String.raw`start_empty() {
  echo "$from" >${restoredFromFile} && echo "Started empty, as $1" >.restored || fail 'Cannot write to the volume'
  say "$(cat .restored)"
  exit 0
}
# restic only warns of a snapshot that it cannot read, which may be the latest.
latest_of() {
  list --host "$1" --tag "$PROGRAM" && ! grep -q '^Ignoring' /tmp/err || fail "Cannot list the snapshots: $(cause)"
  chosen=$(tail -n 1 /tmp/list)
}
use() { export RESTIC_REPOSITORY="$1" SECRET="$2" NAMESPACE="$3" NAME="$4"; sign_in "$5"; }
set -- "$RESTIC_REPOSITORY" "$SECRET" "$NAMESPACE" "$NAME" /etc/restic
chosen=
if [ -n "$BACKUP_REPOSITORY" ]; then
  use "$BACKUP_REPOSITORY" "$BACKUP_SECRET" "$OWN_NAMESPACE" "$OWN_NAME" /etc/backup
  # Creating it proves that there was none: restic refuses where one has only lost its config.
  ${openOrCreate}latest_of "$NAMESPACE/$NAME"
  [ "$from" != none ] || [ -n "$chosen" ] || start_empty "the repository has no snapshot of $NAMESPACE/$NAME"
  case $from:$chosen in
    none:* | *"\"from=$from\""*) ;;
    *'"from='*) chosen= ;;
    # Release 0.1 did not tag what had acted. Only a named snapshot is taken for a new wish.
    *) [ "$SNAPSHOT" = latest ] || chosen= ;;
  esac
fi
if [ -z "$chosen" ]; then
  [ "$SNAPSHOT" != none ] || start_empty 'restoreFrom.snapshot is none'
  use "$@"
  probe || fail "Cannot open the repository: $(cause)"
  if [ "$SNAPSHOT" = latest ]; then
    latest_of "$NAMESPACE/$NAME"
    [ -n "$chosen" ] || fail "The repository has no $PROGRAM snapshot of $NAMESPACE/$NAME"
  else
    list "$SNAPSHOT" || fail "Cannot list the snapshots: $(cause)"
    ! grep -q 'no matching ID' /tmp/err || fail "The repository has no snapshot $SNAPSHOT"
    chosen=$(grep . /tmp/list) || fail "Cannot read snapshot $SNAPSHOT: $(cause)"
  fi
fi
`;

interface Steps {
  /** A file that every snapshot of this program has. */
  readonly sign: string;
  /** Runs in the download's folder, and prints the Mi of memory that the data needs, if that is known. */
  readonly prepare: string;
  readonly finish: string;
}

const restoreWith = ({
  sign,
  prepare,
  finish,
}: Steps): string => String.raw`${resticFunctions}cd /data || exit
rm -rf .restore.part
if [ -d .restore.whole ]; then
${moveIntoPlace}fi
${identifySource}${keepData}if [ "$(cat .restore.new/.source 2>/dev/null)" != "$from $own" ]; then
rm -rf .restore.new
${choose}snapshot=$(echo "$chosen" | cut -c 1-8)
give_up() { rm -rf .restore.part; fail "$1"; }
# Labels such as SELinux's belong to the volume that was backed up.
run restic restore "$(echo "$chosen" | cut -d ' ' -f 1)" --target .restore.part --exclude-xattr '*' --no-lock ||
  give_up "Cannot restore snapshot $snapshot: $(cause)"
[ -e .restore.part/${sign} ] || give_up "Snapshot $snapshot is not a backup of $PROGRAM"
taken=$(sed -n 's/^restoring snapshot .* at \([-0-9]* [:0-9]*\)[.0-9]* \([-+0-9]*\) .*/\1 \2/p' /tmp/out)
(
  cd .restore.part && echo "Restored snapshot $snapshot, taken at $taken" >.restored &&
    echo "$from" >${restoredFromFile} && echo "$from $own" >.source && { ${prepare}; } >.memory
) 2>/tmp/err && sync && mv .restore.part .restore.new || give_up "Cannot write to the volume: $(cause)"
fi
# The autoscaler reads this. Only the Pod that restores says it, as the need changes later.
needs=$(sed -n 's/^[1-9][0-9]*$/, which needs about &Mi of memory/p' .restore.new/.memory)
${finish}`;

// A dump starts with fields such as "used-mem", whose value is 194 and four bytes, or a length and that many digits.
const usedMemory = String.raw`od -An -v -tu1 -N 512 appendonly.aof | tr -s ' \n' '  ' | awk '{
  name = " 117 115 101 100 45 109 101 109 "
  if (!(at = index($0, name))) exit
  split(substr($0, at + length(name)), value)
  if (value[1] == 194) for (n = 5; n > 1; n--) bytes = bytes * 256 + value[n]
  else if (value[1] < 64) for (n = 2; n <= value[1] + 1; n++) bytes = bytes * 10 + value[n] - 48
  print int(bytes / 1048576) + 1
}'`;

export const restore = {
  redis: restoreWith({
    sign: 'dump.rdb',
    // With appendonly on, Redis ignores dump.rdb. But an append-only file may start with a dump, or be nothing else.
    prepare: `mv dump.rdb appendonly.aof && ${usedMemory}`,
    finish: 'say "$(sed s/^Restored/Downloaded/ .restore.new/.restored)$needs"\n',
  }),
  prometheus: restoreWith({
    sign: 'wal',
    prepare: String.raw`echo "$chosen" | sed -n 's/.*"memory=\([0-9]*\)".*/\1/p'`,
    // Prometheus deletes its oldest blocks when it is over its size bound. In ordinary life it overshoots that a little.
    finish: String.raw`size=$(du -sk .restore.new | cut -f 1)
[ -z "$MAX_BYTES" ] || [ "$size" -le $((MAX_BYTES / 1024 * 11 / 10)) ] ||
  fail "The snapshot has $((size / 1024))Mi, of which Prometheus would keep $((MAX_BYTES / 1048576))Mi; raise $BOUND_BY"
mv .restore.new .restore.whole || fail 'Cannot write to the volume'
${moveIntoPlace}say "$(cat .restored)$needs"
`,
  }),
};

/**
 * Runs in Redis' image, with the server's resources and modules. It loads the download where no client can reach it and
 * no maxmemory evicts from it.
 */
export const loadRedis = String.raw`${messages}cd /data || exit
[ -d .restore.new ] || exit 0
trap 'exit 1' TERM INT
cli() { redis-cli -s /tmp/redis.sock "$@" 2>/dev/null; }
redis-server --port 0 --unixsocket /tmp/redis.sock --dir /data/.restore.new --appendonly yes --save '' \
  --auto-aof-rewrite-percentage 0 "$@" >/tmp/log 2>&1 &
server=$!
until [ "$(cli ping)" = PONG ]; do
  if ! kill -0 "$server" 2>/dev/null; then
    wait "$server"
    [ $? != 137 ] || fail 'Redis was killed as it loaded the snapshot; give it more memory'
    cat /tmp/log
    errors=$(sed '1,/Server initialized/d' /tmp/log | grep ' # ' | grep -v WARNING || tail -n 1 /tmp/log)
    fail "Redis cannot load the snapshot: $(echo "$errors" | sed 's/^[^#]*# //; q')"
  fi
  sleep 1
done
used=$(cli info memory | sed -n 's/^used_memory:\([0-9]*\).*/\1/p')
cli shutdown nosave
wait "$server"
[ "$EVICTS_AT" = 0 ] || [ "$used" -le "$EVICTS_AT" ] ||
  fail "The snapshot takes $((used / 1048576 + 1))Mi, so Redis would evict keys at its maxmemory of $((EVICTS_AT / 1048576))Mi; give it more memory"
mv .restore.new .restore.whole || fail 'Cannot write to the volume'
${moveIntoPlace}say "$(cat .restored)"
`;
