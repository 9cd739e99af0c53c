/** Tells a value that is worth hiding from one that ordinary code and output hold too. */

/** What stands where a secret is yet to be filled in, or refers to one that is kept elsewhere. */
const TEMPLATE =
  /(?<![a-z])(?:your|example|sample|dummy|fake|todo|here)(?![a-z])|change.?(?:me|this)|replace.?(?:me|this|with)|placeholder|EXAMPLE|xxxx|\*\*\*|\.\.\.|\$[{(]|\{\{|^\$[a-z_]+$|^[<[%{].*[>\]%}]$|^(?:op|vault):/i
const COMMON_WORDS =
  /p.{1,5}sw[o0]rd|pass|secret|token|key|api|test(?:ing)?|dev(?:elopment)?|local(?:host)?|default|admin|root|user|guest|postgres(?:ql)?|mysql|mongo|redis|minio|super|my|(?<!\d)(?:1234?5?6?7?8?9?0?|\d)(?!\d)|[\W_]/gi
/** A name with none of these, such as `STORAGE_KEY`, often holds no secret. */
const CREDENTIAL_NAME =
  /token|secret|pass|pwd|credential|(?:api|access|private|license|master).?key|_auth$|authorization/i

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name)
}

/** Such as `your-key-here`, `postgres` or `password123`. */
export function isDummy(value: string): boolean {
  return TEMPLATE.test(value) || value.replace(COMMON_WORDS, '').length < 3
}

/** Generated text changes between digits, small letters and capitals far more often than words and identifiers do. */
export function looksRandom(text: string): boolean {
  const changes = text.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[a-zA-Z])/g)?.length ?? 0
  return changes >= Math.max(3, text.length / 5)
}

/** Whether a text that holds this value most likely has it from the secret, and not by chance. */
export function isDistinctive(name: string, value: string): boolean {
  if (value.length < 8 || isDummy(value)) return false
  if (looksRandom(value)) return true
  const plainWords = /^[a-z_. -]+$/i.test(value)
  if (plainWords || /^\d+$/.test(value)) return value.length >= 16 && isCredentialName(name)
  return value.length >= 16 || isCredentialName(name) || name.includes('URL')
}
