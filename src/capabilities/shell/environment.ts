/** The environment that programs get. */
import { looksSecret } from '../../base/secrets.ts'

type Environment = Readonly<Record<string, string | undefined>>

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

export function withoutSecrets(env: Environment): Record<string, string> {
  const secrets = secretVariables(env)
  const kept: Record<string, string> = {}
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue
    if (!Object.hasOwn(secrets, name)) kept[name] = value
    // Git refuses to start if one of a numbered set is missing.
    else if (name.startsWith('GIT_CONFIG_')) kept[name] = 'reins.removed'
  }
  return kept
}

export const NO_PAGERS = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  SYSTEMD_PAGER: 'cat',
  AWS_PAGER: '',
}
/** Git takes the message it would have offered for editing. Any other editor fails at once. */
export const NO_PROMPTS = {
  ...NO_PAGERS,
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  GIT_EDITOR: 'true',
  EDITOR: 'false',
  VISUAL: 'false',
  DEBIAN_FRONTEND: 'noninteractive',
  TERM: 'dumb',
  PYTHONUNBUFFERED: '1',
  // Vim goes on waiting with no input. This ends it after the commands that it was given.
  EXINIT: 'autocmd VimEnter * if !has("nvim") | cquit | endif',
}
