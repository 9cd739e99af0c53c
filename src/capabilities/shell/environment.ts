/** The environment that programs get. */

const SECRET_NAME =
  /KEY|SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTHORIZATION|(?:^|_)(?:PASS|PAT|AUTH|DSN|JWT)$|_PWD$/i
/** Git refuses to start if one of a numbered set is missing. */
const NOT_SECRET = /^GIT_CONFIG_KEY_\d+$/
const SECRET_VALUE = /:\/\/[^/\s@:]*:[^/\s@]+@|PRIVATE KEY-----/

export function withoutSecrets(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  const kept: Record<string, string> = {}
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined || (SECRET_NAME.test(name) && !NOT_SECRET.test(name))) continue
    if (!SECRET_VALUE.test(value)) kept[name] = value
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
