// Which snapshots of one volume's data may go. A loss is a flush, or a fall to under half the size. Each snapshot's
// tag `losses` counts those before it, so the snapshots with one count are of the same data.

/** Routine flushes must not fill the store, so only the snapshots from before this many losses stay, and the fullest. */
const lossesKept = 3;

/**
 * An awk program. It reads the snapshots, the oldest first, and takes the variables `keep` and `tags`, which are those
 * of the one to come. It prints that one's count of losses, and then the IDs of the snapshots that it makes needless.
 */
export const planRetention = String.raw`
function tag(text, name) {
  return match(text, name "=[^\",]*") ? substr(text, RSTART + length(name) + 1, RLENGTH - length(name) - 1) : ""
}
{
  id[NR] = $1; count[NR] = losses = tag($0, "losses") + 0; flushes = tag($0, "flushes"); size = tag($0, "size") + 0
  if (size > peak[losses]) peak[losses] = size
  if (size > most) { most = size; fullest = losses }
}
END {
  flushed = tag(tags, "flushes") != "" && tag(tags, "flushes") != flushes
  if (peak[losses] > 0 && (flushed || tag(tags, "size") * 2 < peak[losses])) losses++
  print losses + 0
  for (n = 1; n <= NR - keep + 1; n++)
    if (count[n] == losses || (count[n] < losses - ${lossesKept} && count[n] != fullest)) print id[n]
}`;
