/**
 * Colours diffs, test reports and compiler messages that came without colours. Commands have no terminal, so most programs write plain text.
 * Forcing colours on them would also put escapes into their pipes, files and child processes.
 */

const [BOLD, RED, GREEN, YELLOW, CYAN] = [1, 31, 32, 33, 36]

const DIFF_HEADER =
  /^(?:diff -|index [\da-f,]+\.\.|(?:new|deleted) file mode |(?:old|new) mode |similarity index |rename (?:from|to) )/
const HUNK = /^@@+ -\d/
const SIGNS: Record<string, number> = { '+': GREEN, '-': RED, ' ': 0, '\\': 0 }

/** A count of zero is no news. */
const WORDS: readonly (readonly [colour: number, pattern: RegExp])[] = [
  [
    RED,
    /[✗✘✖✕❌]|^ *×|^ *not ok\b|\b(?:FAIL(?:ED|URES?)?|ERROR)\b|\b[1-9]\d* (?:failed|failing|errors?)\b|\bfail [1-9]\d*$|^E {3}.*/,
  ],
  [
    RED,
    /\b(?:fatal error|fatal|error(?:\[\w+\]| [A-Z]+\d+)?|panic|(?:[A-Z][a-z]+){0,5}(?:Error|Exception)(?: \[\w+\])?):|^ +\d+:\d+ +error\b/,
  ],
  [
    GREEN,
    /[✓✔√]|^ *ok(?= +\d| {2}|\t)|(?<=\.\.\. |result: )ok\b|^OK$|\bPASS(?:ED)?\b|\b[1-9]\d* (?:passed|passing)\b|\bpass [1-9]\d*$/,
  ],
  [
    YELLOW,
    /\bwarning(?:\[\w+\]| [A-Z]+\d+)?:|^ +\d+:\d+ +warning\b|\b(?:WARN(?:ING)?|SKIP(?:PED)?)\b|\b[1-9]\d* (?:skipped|warnings?)\b|^commit [\da-f]{40}\b/,
  ],
  [CYAN, /\b(?:note|help|hint):/],
]
const ANY_WORD = new RegExp(WORDS.map(([, { source }]) => `(${source})`).join('|'), 'g')
const DIFFSTAT = /^( \S.* \| +\d+ )(\+*)(-*)$/

const paint = (text: string, colour: number | undefined): string =>
  colour && text ? `\x1b[${colour}m${text}\x1b[0m` : text

function paintWords(line: string): string {
  const [, name, added = '', removed = ''] = DIFFSTAT.exec(line) ?? []
  if (name) return name + paint(added, GREEN) + paint(removed, RED)
  return line.replace(ANY_WORD, (word, ...groups: unknown[]) => paint(word, WORDS[groups.findIndex(Boolean)]?.[0]))
}

/** Output that has colours of its own is left alone. */
export function tinted(output: string): string {
  if (output.includes('\x1b[')) return output
  let inHunk = false
  return output
    .split('\n')
    .map((line, at, lines) => {
      const namesFile =
        (line.startsWith('--- ') && lines[at + 1]?.startsWith('+++ ')) ||
        (line.startsWith('+++ ') && lines[at - 1]?.startsWith('--- '))
      if (namesFile || DIFF_HEADER.test(line)) return paint(line, BOLD)
      const sign = inHunk ? SIGNS[line.charAt(0)] : undefined
      if (sign !== undefined) return paint(line, sign)
      inHunk = HUNK.test(line)
      return inHunk ? paint(line, CYAN) : paintWords(line)
    })
    .join('\n')
}
