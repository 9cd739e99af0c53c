/** Where secrets are known from: Reins' keys, the environment, and the settings files of the project and the home. */
import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { parse as parseDotenv } from 'dotenv'
import { parse as parseIni } from 'ini'
import { codeOf } from '../../base/errors.ts'
import { isRecord } from '../../base/json.ts'
import { once } from '../../base/lazy.ts'
import { within } from '../../base/waiting.ts'
import { userHome } from '../../boot/service.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../capabilities/tracker/service.ts'
import type {} from '../../llm/credentials/service.ts'
import type {} from '../../llm/service.ts'
import { Redactor } from './redactor.ts'

const SETTINGS_NAME =
  /^\.env(?:rc)?(?:$|[._-])|\.(?:env|tfvars|tfvars\.json)$|^\.(?:npmrc|pypirc|yarnrc\.yml|dev\.vars|flaskenv|secrets)$|^(?:gradle|local)\.properties$|^secrets?\.(?:ya?ml|toml|json|properties)$/i
const EXAMPLE_NAME = /\b(?:example|sample|template|dist|defaults|schema)\b/i
const INI_PATH = /(?:npmrc|pypirc|credentials)$/
const HOME_FILES = [
  ...['.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile'],
  ...['.env', '.npmrc', '.pypirc', '.aws/credentials'],
]
const MAX_FILE_BYTES = 256 << 10
/** Until the first scan of a huge project ends, its deeper files are covered by the patterns alone. */
const SCAN_WAIT_MS = 2000
/** How long after a reading the next is skipped. A change that a tool makes is read at once. */
const NEARBY_FRESH_MS = 30_000
const PROJECT_FRESH_MS = 1000

const isSettingsName = (name: string): boolean => SETTINGS_NAME.test(name) && !EXAMPLE_NAME.test(name)

export class Sources {
  readonly redactor: Redactor
  private readonly ctx: Context
  /** The size and time of each file as it was last read. */
  private readonly stamps = new Map<string, string>()
  private readonly updates = new Map<string, { readonly at: number; readonly done: Promise<void> }>()
  private readonly scanning = new Set<string>()

  constructor(ctx: Context) {
    this.ctx = ctx
    this.redactor = new Redactor(once(() => digestKey(join(ctx.app.home, 'redaction.key'))))
    for (const [name, value = ''] of Object.entries(ctx.app.env)) this.redactor.addSetting(name, value)
  }

  /** Reads what is cheap to find: the keys, the home, and the top of each folder of the project. */
  readNearby(cwd: string | undefined): Promise<void> {
    return this.unlessFresh(`nearby ${cwd}`, NEARBY_FRESH_MS, async () => {
      const home = userHome(this.ctx.app)
      await Promise.all([
        this.readKeys(),
        ...HOME_FILES.map(name => this.readFile(join(home, name))),
        ...this.rootsOf(cwd).map(root => this.readTop(root)),
      ])
    })
  }

  /** Reads the whole project too. `changed` says that files may have changed just now. */
  async readAll(cwd: string | undefined, changed: boolean): Promise<void> {
    const name = `all ${cwd}`
    if (changed) this.updates.delete(name)
    await this.unlessFresh(name, PROJECT_FRESH_MS, () =>
      Promise.all([this.readNearby(cwd), ...this.rootsOf(cwd).map(this.readTree)]),
    )
  }

  async readKeys(): Promise<void> {
    const names = this.ctx
      .get('llm')
      ?.listProviders()
      .flatMap(({ credential }) => credential ?? [])
    // A broken file of keys is reported by the request that needs one.
    const keys = await this.ctx
      .get('credentials')
      ?.values(names ?? [])
      .catch(() => [])
    for (const key of keys ?? []) this.redactor.addSetting('API_KEY', key)
  }

  private unlessFresh(name: string, freshMs: number, update: () => Promise<unknown>): Promise<void> {
    const last = this.updates.get(name)
    if (last && Date.now() - last.at < freshMs) return last.done
    const done = update().then(() => undefined)
    this.updates.set(name, { at: Date.now(), done })
    return done
  }

  private rootsOf(cwd: string | undefined): readonly string[] {
    const roots = this.ctx.app.roots()
    return cwd === undefined || roots.some(root => contains(root, cwd)) ? roots : [cwd, ...roots]
  }

  private async readTop(root: string): Promise<void> {
    const { fs } = this.ctx
    const entries = await fs.listDir(root).catch(() => [])
    const names = entries.map(({ name }) => name).filter(isSettingsName)
    await Promise.all(names.map(name => this.readFile(fs.resolve(name, root))))
  }

  private readonly readTree = async (root: string): Promise<void> => {
    const tracker = this.ctx.get('tracker')
    if (!tracker || this.scanning.has(root) || contains(root, userHome(this.ctx.app))) return this.readTop(root)
    const scan = tracker.find(root, isSettingsName).then(
      paths => Promise.all(paths.map(path => this.readFile(path))),
      () => this.readTop(root).then(() => []),
    )
    if (await within(SCAN_WAIT_MS, scan)) return
    this.scanning.add(root)
    void scan.then(() => this.scanning.delete(root))
  }

  private async readFile(path: string): Promise<void> {
    const { fs } = this.ctx
    const stat = await fs.stat(path).catch(() => undefined)
    if (stat?.kind !== 'file' || stat.size > MAX_FILE_BYTES) return
    const stamp = `${stat.size} ${stat.mtimeMs}`
    if (this.stamps.get(path) === stamp) return
    const file = await fs.readText(path).catch(() => undefined)
    if (!file) return
    this.stamps.set(path, stamp)
    const { text } = file
    this.addSettings(INI_PATH.test(path) ? parseIni(text) : parseDotenv(text, { fast: true }))
    this.redactor.learn(text)
  }

  addSettings(settings: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(settings)) {
      if (isRecord(value)) this.addSettings(value)
      else if (typeof value === 'string') this.redactor.addSetting(name.split(/[:.]/).at(-1) ?? name, value)
    }
  }
}

/** Kept, so that a placeholder means the same after a restart. If it cannot be, an edit with an older one is refused. */
function digestKey(path: string): Uint8Array {
  const key = randomBytes(32)
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(path, key, { flag: 'wx', mode: 0o600 })
    return key
  } catch (error) {
    return codeOf(error) === 'EEXIST' ? readFileSync(path) : key
  }
}
