/**
 * `ctx.redaction`: keeps secrets out of the log, and so from the model, by putting placeholders in their place.
 *
 * Tool results and all messages but the user's own words are redacted without anyone asking. Use this service for text
 * that is cut, shown or saved on its way there, and before logging outside text ahead of a session's first tool call.
 * Calls may overlap. A settings file that cannot be read is passed over, so only `keepSecrets` gives something that throws.
 */
import type { Agent } from '../../agent/service.ts'
import type { FileEdit } from '../../capabilities/fs/service.ts'

export interface Redaction {
  /** Loads the rules and the secrets that are near at hand. From then on, all that is logged is redacted. */
  prepare(agent: Agent): Promise<PreparedRedactor>
  /** Makes known those of the settings that look secret, such as the variables and headers given to a server. */
  addSettings(settings: Readonly<Record<string, string>>): Promise<void>
  /** The text as it would be logged now: unchanged if nothing has been prepared yet. */
  redact(text: string): string
  /** The same edit, in which a placeholder stands for its secret if the file holds that. Its `plan` throws `SECRET_PLACEHOLDER` for any other. */
  keepSecrets(edit: FileEdit): FileEdit
}

export interface PreparedRedactor {
  /** Redacts each string in a JSON value. */
  redactJson<T>(value: T): T
  /** The same text, redacted however it was split. An unfinished line is held back for a moment. */
  stream(pieces: AsyncIterable<string>): AsyncIterable<string>
}

/** The digits are a keyed digest: the same secret always gets the same ones, and they say nothing about it. */
export const PLACEHOLDER = /\[redacted:[\da-f]{8}\]/g

export function placeholdersIn(text: string): string[] {
  return text.match(PLACEHOLDER) ?? []
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    redaction: Redaction
  }
}
