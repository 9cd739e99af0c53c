/** Which paths hold secrets, and which hold something that later runs outside the sandbox. Names match in any case. */
import { contains } from '../capabilities/fs/service.ts'

/** In the user's home. */
export const HOME_SECRETS: readonly string[] = [
  '.ssh',
  '.gnupg',
  '.aws',
  '.azure',
  '.kube',
  '.docker',
  '.password-store',
  '.netrc',
  '.pypirc',
  '.pgpass',
  '.vault-token',
  '.git-credentials',
  '.config/gcloud',
  '.config/gh',
  '.config/git/credentials',
  '.config/op',
  '.config/rclone',
  '.config/code-server',
  '.local/share/keyrings',
  'Library/Keychains',
  '.cargo/credentials.toml',
  '.cargo/credentials',
  '.m2/settings-security.xml',
  '.gem/credentials',
  '.terraform.d/credentials.tfrc.json',
  '.cache/huggingface/token',
  '.dsh',
  '.codex/auth.json',
  '.claude/.credentials.json',
  '.bash_history',
  '.zsh_history',
  '.mozilla',
  '.config/google-chrome',
  '.config/chromium',
  '.config/hub',
  '.config/github-copilot',
  '.config/sops',
  '.config/doctl',
  '.config/containers/auth.json',
  '.local/share/code-server',
  '.local/share/Trash',
  '.claude.json',
  '.claude/projects',
  '.codex/sessions',
  '.gemini/oauth_creds.json',
  '.vscode-server/data',
  '.thunderbird',
  '.var',
  '.pki',
  '.oci',
  '.my.cnf',
  '.s3cfg',
  '.boto',
  '.viminfo',
  '.Xauthority',
  '.Trash',
]
/** In the user's home. They matter when the home itself is open, or is granted. */
export const HOME_STARTUP: readonly string[] = [
  '.profile',
  '.bashrc',
  '.bash_profile',
  '.bash_login',
  '.zshrc',
  '.zshenv',
  '.zprofile',
  '.gitconfig',
  '.config',
  '.local/bin',
  'bin',
  'Library/LaunchAgents',
]

/** Shell patterns for what git, an editor, a shell or an agent runs by itself from the top of a workspace. */
const GUARDED_NAMES: readonly string[] = [
  '.husky',
  '.githooks',
  '.vscode',
  '*.code-workspace',
  '.devcontainer',
  '.envrc',
  '.reins',
  '.mcp.json',
  '.claude',
  '.codex',
]
/** Folders of installed packages, which are not scanned. */
export const DEPENDENCY_NAMES: readonly string[] = [
  'node_modules',
  '.venv',
  'venv',
  'site-packages',
  '__pycache__',
  '.tox',
]
const KEY_NAMES = [
  'id_rsa',
  'id_dsa',
  'id_ecdsa',
  'id_ecdsa_sk',
  'id_ed25519',
  'id_ed25519_sk',
  'ssh_host_*_key',
  '*.pem',
  '*.key',
  '*.p12',
  '*.pfx',
  '*.ppk',
  '*.jks',
]
/** Shell patterns for every name that `isSecretName` may accept. */
const SECRET_NAMES: readonly string[] = ['.env', '.env.*', ...KEY_NAMES]

/** Shell patterns for names, as the source of a regular expression. */
export const anyOf = (patterns: readonly string[]): string =>
  patterns.map(pattern => pattern.replaceAll('.', '\\.').replace('*', '[^/\\\\]*')).join('|')
// Windows ignores dots and spaces at the end of a name, and reads `name::$DATA` as the file itself.
const NAME_END = '[. ]*(?::[^/\\\\]*)?'
const SECRET = new RegExp(`^(?:${anyOf(SECRET_NAMES)})${NAME_END}$`, 'i')
const MAY_BE_SECRET = /^\.env|^id_|key|\.(?:p|jks)/i
const PUBLIC =
  /^\.env\..*\b(?:example|sample|template|dist|defaults|schema)\b|^(?!.*(?:key|priv)).*(?:cert|chain|\bca\b|\bpub).*\.pem$/i
const GUARDED = new RegExp(`^(?:${anyOf(GUARDED_NAMES)})${NAME_END}(?:$|[/\\\\])`, 'i')
// A folder with a file named HEAD can be a bare repository, whose config git obeys.
const IN_REPOSITORY = new RegExp(`(?:^|[/\\\\])(?:\\.git${NAME_END}(?:$|[/\\\\])|HEAD$)`, 'i')
const SHOWN_PATHS = 5

export function isSecretName(name: string): boolean {
  // Every name in the workspace is tested, and the first pattern is five times as quick.
  return MAY_BE_SECRET.test(name) && SECRET.test(name) && !PUBLIC.test(name)
}

export function isEnvName(name: string): boolean {
  return /^\.env/i.test(name)
}

/** `inside` is relative to a workspace folder. */
export function isGuardedName(inside: string): boolean {
  return GUARDED.test(inside) || IN_REPOSITORY.test(inside)
}

export function under(folders: readonly string[], path: string): boolean {
  return folders.some(folder => contains(folder, path))
}

/** The first few, for a sentence. */
export function some(names: Iterable<string>): string {
  const all = [...new Set(names)]
  return [...all.slice(0, SHOWN_PATHS), ...(all.length > SHOWN_PATHS ? ['…'] : [])].join(', ')
}
