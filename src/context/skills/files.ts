/** Finds skills and prompt files on disk. A file is read again only when it has changed, and a broken one is reported once. */
import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { SlashCommand } from '../../agent/commands/service.ts'
import { codeOf, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { userMessage } from '../../session/messages.ts'
import { fillArguments } from './arguments.ts'
import { descriptionOf, flagField, readMarkdown, textField, type Markdown } from './markdown.ts'
import type { BrokenFile, Skill } from './service.ts'

const MARKDOWN = /(?:\.prompt)?\.md$/i
const IGNORED = /^(?:\.|(?:readme\.md|node_modules)$)/i
/** In folders. */
const MAX_DEPTH = 3

/** One word, so that it can follow a slash. */
const toName = (text: string): string => text.normalize().trim().toLowerCase().replace(/\s+/g, '-')

export class MarkdownFiles {
  private readonly known = new Map<string, { stamp: string; markdown: Promise<Markdown | undefined> }>()
  private readonly warned = new Set<string>()
  private readonly warn: (message: string) => void

  constructor(warn: (message: string) => void) {
    this.warn = warn
  }

  /** `<name>.md`, or `<name>/SKILL.md`, which may be in a folder that groups skills. */
  async skills(dirs: readonly string[]): Promise<Skill[]> {
    return this.readAll(this.skillFiles(dirs), ({ file, name }, markdown) =>
      defined({
        name: toName(textField(markdown, 'name') ?? name),
        description: [descriptionOf(markdown), textField(markdown, 'whenToUse') ?? textField(markdown, 'when_to_use')]
          .filter(Boolean)
          .join(' '),
        modelInvocable: !flagField(markdown, 'disable-model-invocation'),
        userInvocable: flagField(markdown, 'user-invocable') ?? true,
        hint: textField(markdown, 'argument-hint'),
        metadata: markdown.fields.metadata,
        dir: dirname(file),
        read: async () => (await readMarkdown(file)).body,
      }),
    )
  }

  /** `<name>.md`, or `<folder>/<name>.md` for the command `folder:name`. */
  async commands(dirs: readonly string[]): Promise<SlashCommand[]> {
    const files = dirs.flatMap(dir => this.promptsIn(dir, []))
    return this.readAll(files, ({ file, name }, markdown): SlashCommand =>
      defined({
        name: toName(name),
        description: descriptionOf(markdown),
        hint: textField(markdown, 'argument-hint'),
        run: ({ agent, args }: Parameters<SlashCommand['run']>[0]) => {
          const prompt = fillArguments(markdown.body, args)
          if (!prompt) throw new Error(`${file} holds no prompt.`)
          agent.followup(userMessage(prompt))
          return undefined
        },
      }),
    )
  }

  async broken(skillDirs: readonly string[], commandDirs: readonly string[]): Promise<BrokenFile[]> {
    const files = [...this.skillFiles(skillDirs), ...commandDirs.flatMap(dir => this.promptsIn(dir, []))]
    const broken: BrokenFile[] = []
    for (const { file, name } of files)
      await this.read(file).catch((error: unknown) => broken.push({ name: toName(name), reason: messageOf(error) }))
    return broken
  }

  private skillFiles(dirs: readonly string[]): { file: string; name: string }[] {
    return dirs.flatMap(dir =>
      this.entries(dir).flatMap(entry => {
        const path = join(dir, entry)
        return MARKDOWN.test(entry) ? { file: path, name: entry.replace(MARKDOWN, '') } : this.skillsIn(path, MAX_DEPTH)
      }),
    )
  }

  private skillsIn(dir: string, depth: number): { file: string; name: string }[] {
    const entries = this.entries(dir)
    const own = entries.find(entry => /^skill\.md$/i.test(entry))
    if (own) return [{ file: join(dir, own), name: basename(dir) }]
    return depth > 1 ? entries.flatMap(entry => this.skillsIn(join(dir, entry), depth - 1)) : []
  }

  private promptsIn(dir: string, folders: readonly string[]): { file: string; name: string }[] {
    return this.entries(dir).flatMap(entry => {
      if (MARKDOWN.test(entry))
        return { file: join(dir, entry), name: [...folders, entry.replace(MARKDOWN, '')].join(':') }
      return folders.length < MAX_DEPTH ? this.promptsIn(join(dir, entry), [...folders, entry]) : []
    })
  }

  private async readAll<Found extends { file: string }, Item>(
    files: readonly Found[],
    make: (found: Found, markdown: Markdown) => Item,
  ): Promise<Item[]> {
    const read = await Promise.all(
      files.map(({ file }) =>
        this.read(file).catch((error: unknown) => {
          this.report(error)
        }),
      ),
    )
    return files.flatMap((found, at) => (read[at] ? [make(found, read[at])] : []))
  }

  private async read(file: string): Promise<Markdown | undefined> {
    const stats = statSync(file, { throwIfNoEntry: false })
    if (!stats?.isFile()) return undefined
    const stamp = `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
    if (this.known.get(file)?.stamp !== stamp) this.known.set(file, { stamp, markdown: readMarkdown(file) })
    return this.known.get(file)?.markdown
  }

  private entries(dir: string): string[] {
    try {
      return readdirSync(dir)
        .filter(entry => !IGNORED.test(entry))
        .sort()
    } catch (error) {
      if (codeOf(error) !== 'ENOTDIR' && codeOf(error) !== 'ENOENT') this.report(error)
      return []
    }
  }

  private report(error: unknown): void {
    const message = `A skill or prompt file is left out. ${messageOf(error)}`
    if (!this.warned.has(message)) this.warn(message)
    this.warned.add(message)
  }
}
