/** Mends tool arguments whose form is wrong but whose meaning is clear. It never completes or guesses a value. */
import { isRecord, parseJson } from '../base/json.ts'

/** A string, perhaps unclosed, or a comma with nothing after it. */
const STRING_OR_SPARE_COMMA = /"[^"\\]*(?:\\.[^"\\]*)*"?|,(?=\s*[}\]])/gs

/** Gives back `raw` if it is sound or beyond repair. In that case the tool's caller tells the model what is wrong with it. */
export function mendArguments(raw: string): string {
  const value = parseJson(raw)
  if (isRecord(value)) return raw
  const text = raw.trim()
  if (!text || value === null) return '{}'
  const half = text.slice(0, text.length / 2)
  const candidates = [
    typeof value === 'string' ? value : '',
    text.startsWith('```') && text.endsWith('```')
      ? text
          .slice(0, -3)
          .replace(/^```(?:json)?/i, '')
          .trim()
      : '',
    // Some servers stream the arguments and then send them again whole, or open with an empty object.
    text === half + half ? half : '',
    text.startsWith('{}') ? text.slice(2) : '',
    text.replace(STRING_OR_SPARE_COMMA, token =>
      token === ',' ? '' : token.replace(/[\t\n\r]/g, control => JSON.stringify(control).slice(1, -1)),
    ),
  ]
  return candidates.find(candidate => isRecord(parseJson(candidate))) ?? raw
}
