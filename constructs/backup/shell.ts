// What the backup and restore scripts share. They keep to POSIX sh and what BusyBox has. The volume or the dump is at
// /data. What they say last is the container's termination message, and so reaches status.

export const messages = String.raw`say() { printf '%s\n' "$*" | tee /dev/termination-log; }
fail() { say "$*"; exit 1; }
`;

/** A snapshot has the tag `from=` with this file's content: the digest of the last `restoreFrom` that has acted. */
export const restoredFromFile = '.restored-from';

/**
 * Retention goes by the random ID in this file. It lies in the server's own log folder, so that data which starts anew
 * gets another however the old was lost. Both servers ignore it there.
 */
export const dataIdFile = '.data-id';

/** Sets `id` from that file in `folder`, which it creates if need be. */
export const readDataId = (folder: string): string => String.raw`id=$(grep -s . ${folder}/${dataIdFile}) || {
  id=$(od -An -N6 -tx1 /dev/urandom | tr -d ' \n')
  echo "$id" >${folder}/${dataIdFile} || true
}
`;

export const resticFunctions = String.raw`${messages}child=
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
    137) echo 'restic was killed, perhaps for lack of memory' ;;
    *) grep -ioE -m 1 'no space left on device|disk quota exceeded' /tmp/err ||
      grep -v 'context canceled' /tmp/err | grep -iE 'fatal|error|ignoring' | tail -n 1 |
      sed 's/.* returned error, retrying after [^ ]* //' | cut -c 1-500 | grep . ||
      echo "restic ended with code $code, or had no answer in time" ;;
  esac
}

trimmed() { [ ! -e "$keys/$1" ] || tr -d ' \t\r\n\357\273\277' <"$keys/$1"; }

# Takes the folder that the Secret is mounted in.
sign_in() {
  keys=$1
  unset RESTIC_CACERT
  for key in AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_DEFAULT_REGION; do
    unset "$key"
    [ ! -e "$keys/$key" ] || export "$key=$(trimmed "$key")"
  done
  # Without keys, restic would ask the node's metadata service for the node's own.
  [ -n "$(trimmed RESTIC_PASSWORD)" ] && [ -n "$AWS_ACCESS_KEY_ID" ] && [ -n "$AWS_SECRET_ACCESS_KEY" ] ||
    fail "Secret $SECRET must exist, with RESTIC_PASSWORD, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
  [ ! -s "$keys/ca.crt" ] || export RESTIC_CACERT="$keys/ca.crt"
  export RESTIC_PASSWORD_FILE="$keys/RESTIC_PASSWORD" RESTIC_CACHE_DIR=/tmp/cache
}

# By itself, restic tries a store that does not answer for a quarter of an hour.
probe() { run timeout 45 restic list locks --no-lock --quiet; }

# Writes the snapshots that match to /tmp/list, one on a line, the oldest first.
list() {
  run restic snapshots --json --no-lock "$@" >/dev/null || return
  awk '{ gsub(/[{]"time"/, "\n"); print }' /tmp/out | sed -n 's/\(.*\)"id":"\([0-9a-f]*\)".*/\2 \1/p' >/tmp/list
}
`;

// Servers often share a schedule, and two that create one repository with one password at once spoil it: restic then
// takes one's key for the other's config. So each creates it with a password of its own. Only the one whose config
// was written last can open it, and gives it the real password. If that one is killed first, its next try does so.
export const openOrCreate = String.raw`if ! probe && { [ "$code" = 10 ] || [ "$code" = 12 ] || grep -q 'bucket does not exist' /tmp/err; }; then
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
`;
