/** Whether a setting looks secret, by its name and value. */

/** A name that ends so holds a secret. Plurals such as `MAX_TOKENS` are counts. */
const SECRET_WORD =
  /(?:token|secrets?|passwords?|passwd|passphrase|credentials?|(?:api|access|secret|private|license|master)keys?)$|^(?:key|pass|pwd|pat|auth|authorization|cookie|dsn|jwt|salt)$/
/** For a quick search: every secret name holds one of these. */
export const SECRET_STEMS = 'key|token|secret|pass|pwd|_pat|auth|credential|cookie|dsn|jwt|salt'
/** Words that may follow the secret word, as in `TOKEN_PROD` or `SECRET_KEY_BASE`. */
const QUALIFIER =
  /^(?:v?\d+|base|b64|base64|hex|json|value|string|prod|production|staging|dev|test|live|old|new|ro|rw)$/
/** These make a secret wherever they stand, as in `GITHUB_TOKEN_WORK`, unless the last word says otherwise. */
const STRONG_WORDS = / (?:token|secret|password|passwd|apikey|api key|private key) /
const ABOUT_A_SECRET =
  /^(?:path|file|dir|url|uri|endpoint|host|id|arn|name|type|header|prefix|field|env|var|cmd|command|ttl|timeout|expir\w*|in|at|lifetime|length|limit|size|count|budget|mode|algorithm|region|version|store|provider|issuer|audience|enabled|required|policy|regex|pattern)$/
const PUBLIC_WORDS = / (?:public|publishable|pub|anon|site) |^ git config key \d+ $|^ (?:pwd|azure token credentials) $/
const PLAIN_KEYS = / (?:primary|foreign|sort|partition|cache|idempotency|routing|object|s3|hot|gpg|project|row) key $/

const SWITCH = /^(?:|true|false|yes|no|on|off|none|null|-?\d{1,5})$/i
const PATH = /^(?:(?:~|\.{1,2}|\$\{?\w+\}?)\/|[A-Za-z]:\\|\/[a-zA-Z][a-z.]*\/[^+=]*$)/
const URL_PASSWORD = /:\/\/[^/\s@:]{0,256}:([^/\s@]{1,256})@/

/** `npm_config__authToken` gives npm, config, auth, token. */
function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase()
  return spaced.match(/[a-z\d]+/g) ?? []
}

export function isSecretName(name: string): boolean {
  const words = wordsOf(name)
  const phrase = ` ${words.join(' ')} `
  if (PUBLIC_WORDS.test(phrase) || PLAIN_KEYS.test(phrase)) return false
  const last = words.findLast(word => !QUALIFIER.test(word)) ?? ''
  if (SECRET_WORD.test(last.replace(/\d{1,3}$/, ''))) return true
  return STRONG_WORDS.test(phrase) && !ABOUT_A_SECRET.test(last)
}

/** The part of a setting's value that is secret: the password in a URL, or all of it. */
export function secretIn(name: string, value: string): string | undefined {
  const password = URL_PASSWORD.exec(value)?.[1]
  if (password) return password
  if (value.includes('PRIVATE KEY-----')) return value
  if (SWITCH.test(value) || PATH.test(value) || !isSecretName(name)) return undefined
  return value
}

export function looksSecret(name: string, value: string): boolean {
  return secretIn(name, value) !== undefined
}

export type Environment = Readonly<Record<string, string | undefined>>

const OWN_SERVICES =
  'DEEPSEEK|ANTHROPIC|OPENAI|OPENAI_COMPATIBLE|GEMINI|OPENROUTER|OLLAMA|LMSTUDIO|BRAVE|AZURE_OPENAI|GOOGLE_CLOUD|' +
  'CEREBRAS|DASHSCOPE|FIREWORKS|GROQ|MISTRAL|MOONSHOT|TOGETHER|XAI|ZAI|LLAMACPP|VLLM'
const OWN_KEY = new RegExp(`^(?:(?:${OWN_SERVICES})_API_KEY|AWS_BEARER_TOKEN_BEDROCK|AZURE_OPENAI_AD_TOKEN)$`, 'i')

/** Whether Reins reads the key of a model or of web search from this variable. */
export function isOwnKey(name: string): boolean {
  return OWN_KEY.test(name)
}

/** The variables that look secret, Reins' own keys among them. */
export function secretVariables(env: Environment): Record<string, string> {
  const secrets: Record<string, string> = {}
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue
    // Git's numbered settings keep their name in a second variable.
    const setting = /^GIT_CONFIG_VALUE_\d+$/.test(name) ? env[name.replace('VALUE', 'KEY')] : name
    if (isOwnKey(name) || looksSecret(setting ?? name, value)) secrets[name] = value
  }
  return secrets
}

/** Those that the project's programs get once the user has agreed. Reins' own keys are never among them. */
export function projectSecrets(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(secretVariables(env)).filter(([name]) => !isOwnKey(name)))
}
