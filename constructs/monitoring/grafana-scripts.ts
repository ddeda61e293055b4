// These run in the Grafana image, so they keep to POSIX sh and what BusyBox has.

/** Arguments: the file of a Secret that may be absent, and the file that Grafana reads. */
export const makePassword = String.raw`if [ -s "$1" ]; then
  cp "$1" "$2"
elif [ ! -s "$2" ]; then
  od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$2"
fi
test -s "$2"
`;

/**
 * Arguments: the password's file, and the data folder. Grafana reads that file only into an empty database, so its CLI
 * writes it into any other. The CLI can exit with 0 after a failure, so its words count. A failure stops the Pod only
 * if the password has changed, as the earlier one would still work. A salted digest on the volume tells.
 */
export const resetPassword = String.raw`password=$(sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' "$1")
record=$2/.admin-password
salt=$(head -n 1 "$record" 2>/dev/null || od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
digest=$(printf '%s%s' "$salt" "$password" | sha256sum)
reset() {
  output='it must be one line'
  [ "$(printf '%s' "$password" | wc -l)" -eq 0 ] || return
  output=$(printf '%s\n' "$password" |
    grafana cli --homepath "$GF_PATHS_HOME" --config "$GF_PATHS_CONFIG" admin reset-admin-password --password-from-stdin 2>&1)
  printf '%s' "$output" | grep -q 'changed successfully'
}
if [ -s "$2/grafana.db" ] && ! reset; then
  echo "Cannot set the password of admin: $(printf '%s\n' "$output" | grep '[[:alpha:]]' | tail -n 1)" >&2
  [ "$digest" = "$(tail -n 1 "$record" 2>/dev/null)" ]
fi
printf '%s\n' "$salt" "$digest" >"$record.new" && mv "$record.new" "$record"
`;

/**
 * Arguments: a folder with a NAME.url for each dashboard and `uids`, a line of "type uid" for each datasource; and
 * the folder that Grafana watches. It tries until it has them all, then idles: a container that ends is restarted.
 */
export const fetchDashboards = String.raw`from=$1 to=$2
trap 'exit 0' TERM INT

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --location --globoff --proto =http,https --max-time 60 --url "$1"
  else
    wget -q -T 60 -O - "$1" 2>/dev/null
  fi || : >"$to/failed"
}

field() {
  printf '%s\n' "$input" | sed -n 's/.*"'"$1"'"[[:space:]]*:[[:space:]]*"\([^"\\]*\)".*/\1/p'
}

# Prints a sed command for each input of the exported dashboard on standard input.
inputs() {
  tr -d '\r\n' | sed -n 's/.*"__inputs"[[:space:]]*:[[:space:]]*\[\([^]]*\)\].*/\1/p' | tr '}' '\n' |
    while read -r input; do
      name=$(field name | grep -x '[A-Za-z0-9_.-]*') || continue
      value=$(field value | sed 's/[&|]/\\&/g')
      if [ "$(field type)" = datasource ]; then
        value=$(awk -v type="$(field pluginId)" '$1 == type { print $2; exit }' "$from/uids")
        [ -n "$value" ] || echo "No datasource fits the input $name" >&2
      fi
      [ -z "$value" ] || printf 's|[$][{]%s[}]|%s|g\n' "$name" "$value"
    done
}

fetch() {
  rm -f "$to/failed"
  download "$(cat "$from/$1.url")" | head -c 10000001 >"$to/body"
  [ ! -e "$to/failed" ] && [ "$(wc -c <"$to/body")" -le 10000000 ] || return
  [ "$(tr -d ' \t\r\n\357\273\277' <"$to/body" | head -c 1)" = '{' ] || return
  inputs <"$to/body" >"$to/inputs"
  LC_ALL=C sed -e '1s/^[^{]*//' -f "$to/inputs" "$to/body" >"$to/next" && mv "$to/next" "$to/$1.json"
}

pause=2
while :; do
  for file in "$from"/*.url; do
    name=$(basename "$file" .url)
    [ ! -e "$to/$name.json" ] || continue
    # The address is left out of the log, as it may hold a token.
    if fetch "$name"; then
      echo "Fetched dashboard $name"
    else
      echo "Cannot fetch dashboard $name as JSON of up to 10 MB; trying again in $pause s" >&2
    fi
  done
  sleep "$pause" &
  wait $!
  [ "$pause" -ge 256 ] || pause=$((pause * 2))
done
`;
