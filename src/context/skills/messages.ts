/** What the model reads about skills: their catalogue, and the instructions of one. */
import { surfaceFold } from '../../session/fold.ts'
import { jsonEqual } from '../../base/json.ts'
import { textOf, userMessage, type UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { head } from '../../base/text.ts'
import { fillArguments } from './arguments.ts'
import type { Skill } from './service.ts'

const DESCRIPTION_CHARS = 500
const OWN_DIR = /\$(?:\{CLAUDE_SKILL_DIR\}|CLAUDE_SKILL_DIR\b)/g

export type Catalogue = readonly { readonly name: string; readonly description: string }[]

/** The last catalogue that the model can still see. */
const toldIn = surfaceFold(
  (): Catalogue | undefined => undefined,
  (told, event) =>
    event.type === 'user/message' && event.data.source.kind === 'skill-catalog' ? event.data.source.entries : told,
)

export function catalogueOf(skills: readonly Skill[]): Catalogue {
  return skills
    .filter(skill => skill.modelInvocable)
    .map(({ name, description }) => ({ name, description: head(description, DESCRIPTION_CHARS) }))
}

/** Undefined if the model already has this catalogue. */
export function catalogueMessage(session: Session, entries: Catalogue): UserMessage | undefined {
  const told = toldIn(session)
  if (jsonEqual(told ?? [], entries)) return undefined
  const lines = entries.length
    ? [
        'When a task fits one of these skills, load it with the skill tool before you start.',
        ...entries.map(({ name, description }) => `${name}: ${description}`),
      ]
    : ['There are no skills any more.']
  return userMessage(`<context name="skills">\n${lines.join('\n')}\n</context>`, {
    kind: 'skill-catalog',
    form: 'catalog',
    entries,
    ...(told && { update: true }),
  })
}

export function instructionsOf({ name, dir }: Skill, body: string): string {
  const text = dir ? `Its relative paths start at ${dir}\n\n${body.replace(OWN_DIR, () => dir)}` : body
  return `<skill name="${name}">\n${text}\n</skill>`
}

/** The instructions of the skill, if any, that the user's message calls by `/name`. */
export async function invocationMessage(
  message: UserMessage,
  skills: readonly Skill[],
): Promise<UserMessage | undefined> {
  if (message.source.kind !== 'user') return undefined
  const [, name, args = ''] = /^\/(\S+)\s*(.*)$/s.exec(textOf(message.content)) ?? []
  const skill = skills.find(other => other.userInvocable && other.name === name)
  if (!skill) return undefined
  const body = await skill.read()
  // A skill often quotes shell code, where $1 is not a placeholder, unless the skill says that it takes arguments.
  const text = skill.hint || body.includes('$ARGUMENTS') ? fillArguments(body, args) : body
  return userMessage(instructionsOf(skill, text), { kind: 'skill-invocation', form: 'instructions', name: skill.name })
}
