/** The environment that programs get. */
import { secretVariables, type Environment } from '../../base/secrets.ts'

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
