// It runs in the Prometheus image, so it keeps to POSIX sh and what BusyBox has.

/**
 * An awk program. Arguments: prometheus.yml, and promtool's complaint about it on one line. It blanks what the complaint
 * quotes, and each word that the file has other than as a key.
 */
const redact = String.raw`
function wordsOf(text, words) { gsub(/[][ \t\r!"#$%&\047()*+,.\/:;<=>?@\\^\140{|}~-]+/, " ", text); return split(text, words, " ") }
FNR == NR {
  if ($0 ~ /^[ \t]*#/) next
  gsub(/(^|[ \t{,])[a-z_0-9]+:([ \t\r]|$)|"[a-z_0-9]+":/, " ")
  for (at = wordsOf($0, words); at > 0; at--) if (length(words[at]) > 2) values[words[at]] = 1
  next
}
{
  sub(/^.*FAILED: (parsing YAML file [^ ]* )?/, "")
  gsub(/\140.*\140/, "...")
  gsub(/"([^"\\]|\\.)*"/, "...")
  count = wordsOf($0, words)
  for (at = 1; at <= count; at++) {
    start = index($0, words[at])
    printf "%s%s", substr($0, 1, start - 1), (words[at] in values && words[at - 1] != "line") ? "..." : words[at]
    $0 = substr($0, start + length(words[at]))
  }
  print
}`;

/**
 * Argument: the folder with prometheus.yml and maybe rules.yml. Exits with 1 and one line if promtool refuses them. The
 * role `view` can read a Pod's log and status, so the line is redacted before it leaves the container.
 */
export const promtoolScript = String.raw`cd "$1" || exit
command -v promtool >/dev/null || { echo 'The image has no promtool'; exit 1; }
accepts() {
  output=$(promtool check "$@" 2>&1 >/dev/null)
  code=$?
  # A signal, as for lack of memory, is no verdict.
  [ "$code" -lt 128 ] || exit "$code"
  # 3 is for a finding of its linter, such as two rules of one name.
  [ "$code" = 0 ] || [ "$code" = 3 ]
}
oneLine() { printf '%s' "$output" | tr -s '\r\n\t ' ' '; echo; }
if [ -e rules.yml ] && ! accepts rules rules.yml; then
  # Rules are no secret. Without their quotes, the operator does not blank their names.
  echo "promtool refuses the rules: $(oneLine | sed 's/^ *FAILED: //' | tr -d '"' | cut -c 1-1000)"
  exit 1
fi
accepts config prometheus.yml && exit
echo "promtool refuses the configuration: $(oneLine | LC_ALL=C awk '${redact}' prometheus.yml - | cut -c 1-1000)"
exit 1
`;
