/** The provider of `ctx.skills`, and the slash commands that come from files. */
import { Service, type Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { SlashCommand } from '../../agent/commands/service.ts'
import { defined } from '../../base/json.ts'
import { lazy } from '../../base/lazy.ts'
import { translatable } from '../../base/phrase.ts'
import { userMessage } from '../../session/messages.ts'
import { offerSkills } from './offer.ts'
import { commandDirs, skillDirs } from './folders.ts'
import type { BrokenFile, Skill, SkillProvider, Skills } from './service.ts'

export const name = 'skills'
export const inject = ['app', 'tools', 'commands']
export const Config = z.prefault(z.strictObject({ dirs: z._default(z.array(z.string()), []) }), {})

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const { app } = ctx
  const files = lazy(async () => {
    const { MarkdownFiles } = await import('./files.ts')
    return new MarkdownFiles(message => {
      ctx.logger.warn('%s', message)
    })
  }).methods('skills', 'commands', 'broken')
  const skills = new SkillRegistry(ctx, async cwd => {
    const dirs = [skillDirs(app, cwd, config.dirs), commandDirs(app, cwd)] as const
    return dirs.flat().length ? files.broken(...dirs) : []
  })

  skills.registerProvider({
    name: 'files',
    list: cwd => {
      const dirs = skillDirs(app, cwd, config.dirs)
      return dirs.length ? files.skills(dirs) : []
    },
  })
  ctx.commands.registerSource(name, async cwd => {
    const dirs = commandDirs(app, cwd)
    const invocable = (await skills.list(cwd)).filter(skill => skill.userInvocable)
    const prompts = dirs.length ? await files.commands(dirs) : []
    const broken = (await skills.broken(cwd)).map(brokenCommand)
    return firstOfEachName([...invocable.map(commandOf), ...prompts, ...broken])
  })
  offerSkills(ctx, skills)
}

class SkillRegistry extends Service implements Skills {
  private readonly providers = new Set<SkillProvider>()
  readonly broken: Skills['broken']

  constructor(ctx: Context, broken: Skills['broken']) {
    super(ctx, 'skills')
    this.broken = broken
  }

  registerProvider(provider: SkillProvider): () => void {
    const dispose = this.ctx.effect(() => {
      this.providers.add(provider)
      return () => {
        this.providers.delete(provider)
      }
    })
    return () => void dispose()
  }

  async list(cwd: string | undefined): Promise<Skill[]> {
    const found = await Promise.all([...this.providers].map(async provider => provider.list(cwd)))
    return firstOfEachName(found.flat()).sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  async get(name: string, cwd: string | undefined): Promise<Skill | undefined> {
    return (await this.list(cwd)).find(skill => skill.name === name)
  }
}

function firstOfEachName<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  return [...new Map(items.toReversed().map(item => [item.name, item])).values()]
}

/** So that its name gets the reason, and does not go to the model as a prompt. */
function brokenCommand({ name, reason }: BrokenFile): SlashCommand {
  return {
    name,
    description: translatable('Its file cannot be read'),
    run: () => Promise.reject(new Error(reason)),
  }
}

/** The instructions join the message when its turn starts, so that they cannot slip into a turn that is still running. */
function commandOf({ name, description, hint }: Skill): SlashCommand {
  return {
    ...defined({ name, description, hint }),
    run: ({ agent, args }) => void agent.followup(userMessage(`/${name} ${args}`.trim())),
  }
}
