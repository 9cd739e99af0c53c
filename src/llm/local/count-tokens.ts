/** How many tokens a text takes on a local model whose tokenizer is not known. */
import iconv from 'iconv-lite'

/** Roughly one token each. Digits stand alone, as they do for Qwen and Gemma, so a log or a table takes three times what its bytes suggest. */
const PIECE = / ?[A-Z]?[a-z]{1,6}| ?[A-Z]{1,2}|[\t-\r ]{1,16}| ?[!-/:-@[-`{-~]{1,2}| ?[\u0430-\u044f]{1,2}|[^]/gu
/** Each letter, then those that often follow it in English. Between any others a token tends to end, as in Finnish or a random name. */
const FOLLOWERS =
  'abcdgiklmnprstuvwy baeijlorsuy cacehiklortu dadeilorsuy eabcdefglmnpqrstvwxy faefilortu gaeghilnrsu haeiortu iabcdefglmnoprstvxz jeos keis ' +
  'ladefilostuy mabeimopsu nacdefgiklnostuvy oabcdfgijklmnoprstuvw paehiloprstu qu racdegikmnorstuvy saceghikopstuy tacehilorstuwy uabcdegilmnprst vaeio waehinors xept yeinops ze'
const ODD_PAIR = new RegExp(
  FOLLOWERS.split(' ')
    .map(letters => `${letters[0]}(?=[a-z])(?![${letters.slice(1)}])`)
    .join('|'),
  'g',
)
/** Encoded data, such as base64 or a random id, has no words. It is counted at a token for each character, which no tokenizer exceeds. */
const RUN = /[A-Za-z\d+/]{10,}/g
const ENCODED = /^(?=.*\d)(?=.*[a-z])(?=.*[A-Z])|[^/]{40}/
/** All but the letters and marks that vocabularies hold: Latin, Greek, Cyrillic, Hebrew, Arabic, Thai, punctuation, lines and kana. */
const WIDE =
  /[^\0-\u017f\u0391-\u03ce\u0400-\u045f\u05d0-\u05ea\u0621-\u064a\u0e01-\u0e4c\u1ea0-\u1ef9\u2010-\u2026\u2500-\u2503\u3000-\u30fc\uff01-\uff1f]/gu
/** The rows in which each national character set keeps the characters of everyday text. */
const EVERYDAY_ROWS = [
  ['gbk', 0xb0, 0xd7],
  ['big5', 0xa4, 0xc5],
  ['euc-jp', 0xb0, 0xcf],
  ['euc-kr', 0xb0, 0xc8],
] as const
const INDIC = /[\u0900-\u0dff]/

const WORD = /[\p{L}\p{N}]{1,24}/gu
/** A few tokens span two words, as in `don't`. */
const TOKENS_PER_WORD = 0.8

let everyday: Set<string> | undefined

/** Errs towards too many. */
export function countTokens(text: string): number {
  let count = 0
  const words = text.replace(RUN, run => {
    if (!ENCODED.test(run)) return run
    count += run.length
    return ''
  })
  for (const pattern of [PIECE, ODD_PAIR]) while (pattern.test(words)) count++
  for (const [character] of words.matchAll(WIDE)) count += tokensOf(character) - 1
  return count
}

/** No tokenizer gives fewer. */
export function fewestTokens(text: string): number {
  let words = 0
  while (WORD.test(text)) words++
  return words * TOKENS_PER_WORD
}

/** What a vocabulary lacks is spelled in bytes, a token for each. */
function tokensOf(character: string): number {
  everyday ??= new Set(EVERYDAY_ROWS.flatMap(([encoding, first, last]) => [...charactersIn(encoding, first, last)]))
  if (everyday.has(character)) return 1
  return INDIC.test(character) ? 2 : Buffer.byteLength(character)
}

function charactersIn(encoding: string, firstRow: number, lastRow: number): string {
  const bytes: number[] = []
  for (let row = firstRow; row <= lastRow; row++) {
    for (let cell = encoding === 'big5' ? 0x40 : 0xa1; cell < 0xff; cell++)
      if (cell < 0x7f || cell > 0xa0) bytes.push(row, cell)
  }
  return iconv.decode(Buffer.from(bytes), encoding).replaceAll('\ufffd', '')
}
