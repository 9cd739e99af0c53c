/** Puts what the user typed after a slash command into its text. */

const PLACEHOLDER = /\$ARGUMENTS(?:\[(\d+)\]|\b)|\$(\d)(?![\d.,]?\d)/g
const WORD = /"([^"]*)"|'([^']*)'|\S+/g

/**
 * `$ARGUMENTS` is all of it and `$1` to `$9` are its words. A text that uses none of what was given gets it at the end.
 * Claude Code has counted words both ways, and a text with `$0` is written for the later one.
 */
export function fillArguments(text: string, args: string): string {
  const words = [...args.matchAll(WORD)].map(([word, double, single]) => double ?? single ?? word)
  const first = [...text.matchAll(PLACEHOLDER)].some(([placeholder]) => placeholder === '$0') ? 0 : 1
  let used = false
  const filled = text.replace(PLACEHOLDER, (placeholder, index?: string, position?: string) => {
    let value: string | undefined = args
    if (index) value = words[Number(index)]
    if (position) value = words[Number(position) - first]
    used ||= Boolean(value)
    return value ?? placeholder
  })
  return used || !args ? filled : `${filled}\n\n${args}`
}
