// These run in restic's image, so they keep to POSIX sh and what BusyBox has. The volume or the copy is at /data.
// What they say last is the container's termination message, and so reaches status.

/** A backup that takes longer is stopped. The next one reuses what it had uploaded. */
export const deadlineSeconds = 12 * 3600;

const common = String.raw`say() { printf '%s\n' "$*" | tee /dev/termination-log; }
fail() { say "$*"; exit 1; }
child=
trap '[ -z "$child" ] || kill "$child"; wait; fail "It was stopped before it had finished"' TERM INT

# In the background, so that a signal reaches restic and it gives up its lock. A store may quote a key in its error.
run() {
  "$@" >/tmp/out 2>/tmp/raw &
  child=$!
  wait "$child"
  code=$? child=
  awk 'BEGIN { split("AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_ACCESS_KEY_ID", names) } {
    for (n = 1; n <= 3; n++) {
      secret = ENVIRON[names[n]]; rest = $0; $0 = ""
      while (secret != "" && (at = index(rest, secret))) {
        $0 = $0 substr(rest, 1, at - 1) "***"; rest = substr(rest, at + length(secret))
      }
      $0 = $0 rest
    }
    print
  }' /tmp/raw >/tmp/err
  cat /tmp/out /tmp/err
  return "$code"
}

cause() {
  case $code in
    10) echo "there is no repository at $RESTIC_REPOSITORY" ;;
    11) echo 'another restic holds the lock' ;;
    12) echo "RESTIC_PASSWORD in Secret $SECRET is the wrong password" ;;
    137) echo 'restic was killed, perhaps for want of memory' ;;
    *) grep -v 'context canceled' /tmp/err | grep -iE 'fatal|error' | tail -n 1 |
      sed 's/.* returned error, retrying after [^ ]* //' | cut -c 1-500 | grep . ||
      echo "restic ended with code $code, or had no answer in time" ;;
  esac
}

trimmed() { [ ! -e "/etc/restic/$1" ] || tr -d ' \t\r\n\357\273\277' <"/etc/restic/$1"; }

sign_in() {
  for key in AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_DEFAULT_REGION; do
    [ ! -e "/etc/restic/$key" ] || export "$key=$(trimmed "$key")"
  done
  # Without keys, restic would ask the node's metadata service for the node's own.
  [ -n "$(trimmed RESTIC_PASSWORD)" ] && [ -n "$AWS_ACCESS_KEY_ID" ] && [ -n "$AWS_SECRET_ACCESS_KEY" ] ||
    fail "Secret $SECRET must exist, with RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
  [ ! -s /etc/restic/ca.crt ] || export RESTIC_CACERT=/etc/restic/ca.crt
  export RESTIC_PASSWORD_FILE=/etc/restic/RESTIC_PASSWORD RESTIC_CACHE_DIR=/tmp/cache
}

# By itself, restic tries a store that does not answer for a quarter of an hour.
probe() { run timeout 45 restic list locks --no-lock --quiet; }
`;

// Servers often share a schedule, and two that create one repository with one password at once spoil it: restic then
// takes one's key for the other's config. So each creates it with a password of its own. Only the one whose config
// was written last can open it, and gives it the real password. If that one is killed first, its next try does so.
const open = String.raw`sign_in
if ! probe && { [ "$code" = 10 ] || [ "$code" = 12 ] || grep -q 'bucket does not exist' /tmp/err; }; then
  real=$RESTIC_PASSWORD_FILE refusal=
  export RESTIC_PASSWORD_FILE= RESTIC_PASSWORD="$(echo "$NAMESPACE/$NAME/$PROGRAM" | cat - "$real" | sha256sum)"
  if [ "$code" != 12 ]; then
    if run restic init --quiet; then sleep 10; else refusal=$(cause); fi
  fi
  # Under this password, a lock can only be that of an earlier try.
  [ -z "$refusal" ] && run restic unlock --quiet --remove-all &&
    run restic key passwd --quiet --new-password-file "$real" || sleep 20
  export RESTIC_PASSWORD_FILE="$real" RESTIC_PASSWORD=
  probe || [ "$code" = 12 ] || [ -z "$refusal" ] || fail "Cannot create the repository: $refusal"
fi
[ "$code" = 0 ] || fail "Cannot open the repository: $(cause)"
# This removes only locks that have not been renewed for half an hour.
run restic unlock --quiet
`;

const save = String.raw`host=$NAMESPACE/$NAME tags=$PROGRAM,owner=$OWNER
run restic backup . --host "$host" --tag "$tags" --group-by host,tags --ignore-ctime --retry-lock 30m
saved=$(sed -n 's/^snapshot \([0-9a-f]*\) saved$/\1/p' /tmp/out)
if [ "$code" != 0 ] || [ -z "$saved" ]; then
  problem=$(cause)
  # restic saves a snapshot even if it could not read every file, and a restore would take that for the latest.
  [ -z "$saved" ] || run restic forget "$saved" --retry-lock 30m || problem="$problem; do not restore $saved"
  fail "Cannot back up: $problem"
fi
if run restic forget --host "$host" --tag "$tags" --group-by '' --keep-last "$KEEP" --prune --retry-lock 2m; then
  say "Saved snapshot $saved"
else
  say "Saved snapshot $saved, but could not remove older ones: $(cause)"
fi
`;

/** Runs in Redis' image. The server forks and sends its data as of one instant, as it does to a replica. */
export const dumpRedis = String.raw`trap 'exit 1' TERM INT
tries=60
until answer=$(redis-cli -h "$HOST" -p "$PORT" ping 2>&1); [ "$answer" = PONG ]; do
  tries=$((tries - 1))
  if [ "$tries" = 0 ]; then
    echo "Redis does not answer: $answer" >&2
    exit 1
  fi
  sleep 2
done
redis-cli -h "$HOST" -p "$PORT" --rdb /data/dump.rdb &
wait $!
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
rm -rf "$copy"/wal/*.tmp
cd "$copy" || exit
`;

export const backUp = {
  redis: `${common}${open}cd /data || exit\n${save}`,
  prometheus: common + open + linkPrometheus + save,
};

/**
 * A download becomes `.restore.whole` in one rename, and is then moved into place. So after a kill at any point the
 * next start either begins anew or finishes the move. `.restored` only remembers what was done.
 */
const restoreInto = (sign: string, arrange: string): string => String.raw`${common}cd /data || exit
rm -rf .restore.part
if [ ! -d .restore.whole ]; then
  for entry in *; do
    [ -e "$entry" ] && [ "$entry" != lost+found ] || continue
    say "$(cat .restored 2>/dev/null || echo 'Nothing was restored, as the volume already held data')"
    exit 0
  done
  sign_in
  probe || fail "Cannot open the repository: $(cause)"
  # Labels such as SELinux's belong to the volume that was backed up.
  if ! run restic restore "$SNAPSHOT" --host "$NAMESPACE/$NAME" --tag "$PROGRAM" --target .restore.part \
    --exclude-xattr '*' --no-lock; then
    rm -rf .restore.part
    ! grep -q 'no snapshot found' /tmp/err || fail "The repository has no $PROGRAM snapshot of $NAMESPACE/$NAME"
    ! grep -q 'no matching ID' /tmp/err || fail "The repository has no snapshot $SNAPSHOT"
    fail "Cannot restore: $(cause)"
  fi
  if [ ! -e .restore.part/${sign} ]; then
    rm -rf .restore.part
    fail "Snapshot $SNAPSHOT is not a backup of $PROGRAM"
  fi
  sed -n 's/^restoring snapshot \([0-9a-f]*\) of .* at \([-0-9]* [:0-9]*\)[.0-9]* \([-+0-9]*\) .*/Restored snapshot \1, taken at \2 \3/p' \
    /tmp/out >.restore.part/.restored &&
    ${arrange}sync && mv .restore.part .restore.whole || fail 'Cannot write to the volume'
fi
for entry in .restore.whole/* .restore.whole/.restored; do
  [ -e "$entry" ] || continue
  name=$(basename "$entry")
  # Only if the server was started in between, without restoreFrom.
  [ ! -e "$name" ] && [ ! -e appendonlydir ] || [ "$name" = .restored ] ||
    fail 'The volume holds both data and an unfinished restore; remove restoreFrom, or delete the claim'
  mv "$entry" . || fail 'Cannot write to the volume'
done
rmdir .restore.whole && sync
say "$(cat .restored)"
`;

export const restore = {
  // With appendonly on, Redis ignores dump.rdb. But an append-only file may start with a dump, or be nothing else.
  redis: restoreInto('dump.rdb', 'mv .restore.part/dump.rdb .restore.part/appendonly.aof && '),
  prometheus: restoreInto('wal', ''),
};
