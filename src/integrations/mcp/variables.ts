/** Fills in the `${…}` of a server's configuration. */
import { basename, sep } from 'node:path'
import { ConfigError, userHome, type App } from '../../boot/service.ts'

const VARIABLE = /\$\{([^{}]+)\}/g
const PROJECT = /^(?:workspaceFolder|workspaceRoot|cwd|CLAUDE_PROJECT_DIR(?::-.*)?)$/
const ENVIRONMENT = /^(env:)?(\w+)(?::-(.*))?$/s
const SHORTEST_SECRET = 8

export function withProject(text: string, project: string): string {
  return text.replace(VARIABLE, (whole, name: string) => (PROJECT.test(name) ? project : whole))
}

export class Variables {
  readonly project: string | undefined
  private readonly given = new Set<string>()
  private readonly app: App
  private readonly folders: readonly string[]
  private readonly input: (id: string) => Promise<string>

  constructor(
    app: App,
    project: string | undefined,
    folders: readonly string[],
    input: (id: string) => Promise<string>,
  ) {
    this.app = app
    this.project = project
    this.folders = folders
    this.input = input
  }

  /** A value is never read for variables of its own. */
  async fill(text: string): Promise<string> {
    const values: string[] = []
    for (const [, name = ''] of text.matchAll(VARIABLE)) values.push(await this.valueOf(name))
    return text.replace(VARIABLE, () => values.shift() ?? '')
  }

  /** Notes a value that may be a key. */
  secret(value: string): string {
    if (value.length >= SHORTEST_SECRET) this.given.add(value)
    return value
  }

  /** For what is said about a failure, which is shown and logged. */
  redact(text: string): string {
    return [...this.given].reduce((rest, value) => rest.replaceAll(value, '…'), text)
  }

  private async valueOf(name: string): Promise<string> {
    if (name.startsWith('input:')) return this.secret(await this.input(name.slice('input:'.length)))
    if (name === 'userHome') return userHome(this.app)
    if (name === 'pathSeparator' || name === '/') return sep
    if (name === 'workspaceFolderBasename') return basename(await this.valueOf('workspaceFolder'))
    if (PROJECT.test(name)) return this.project ?? refuse(`\${${name}} needs an open folder.`)
    if (name.startsWith('workspaceFolder:'))
      return (
        this.folders.find(root => name === `workspaceFolder:${basename(root)}`) ??
        refuse(`\${${name}} names no open folder.`)
      )
    const [, lenient, variable, fallback] = ENVIRONMENT.exec(name) ?? []
    if (!variable) return refuse(`Reins does not know the variable \${${name}}.`)
    const value = this.app.env[variable]
    if (value) return this.secret(value)
    return fallback ?? value ?? (lenient ? '' : refuse(`The environment variable ${variable} is not set.`))
  }
}

function refuse(problem: string): never {
  throw new ConfigError(problem)
}
