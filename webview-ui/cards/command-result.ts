/** Parts a command's output from the closing notes that tell the model how it ended. The card has a badge for that. */

const CLOSING_NOTE =
  /(?:^|\n)\[(Exit code \d+\.|Ended by \w+\.|The user stopped it\.|Timed out after .*|What it left running is now job .*)\]$|^Started job \S+\. You will be told when it ends\.$/

export function splitResult(result: string): { output: string; stopped: boolean } {
  let output = result
  let stopped = false
  for (let note; (note = CLOSING_NOTE.exec(output));) {
    stopped ||= note[1] === 'The user stopped it.'
    output = output.slice(0, note.index)
  }
  return { output: output.replace(/^(?:\r?\n)+/, '').trimEnd(), stopped }
}
