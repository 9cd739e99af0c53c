/**
 * How a tool call is shown, as data that the panel, the terminal and ACP each draw their own way. It is logged as its result's
 * `meta.card`, and points at the call's arguments and output in place of repeating them.
 */
import * as z from 'zod/mini'
import { isPhrase, type Wording } from './phrase.ts'

/** Cards come from plugins and logs, so a field that is not understood is left out, and spares the rest. */
const optional = <T extends z.ZodMiniType>(schema: T): z.ZodMiniOptional<z.ZodMiniCatch<z.ZodMiniOptional<T>>> =>
  z.optional(z.catch(z.optional(schema), undefined))
const listOf = <T extends z.ZodMiniType>(schema: T): z.ZodMiniReadonly<z.ZodMiniArray<T>> => z.readonly(z.array(schema))

const text = optional(z.string())
const count = optional(z.int())
const flag = optional(z.boolean())
const wording = z.custom<Wording>(value => typeof value === 'string' || isPhrase(value))
const webAddress = z.string().check(z.regex(/^https?:\/\/\S+$/i))

/** What a card or a list's item links to. A relative path is in the session's directory. Lines count from 1. */
const link = { path: text, line: optional(z.int().check(z.minimum(1))), url: optional(webAddress) }

const ChangedFile = z.object({
  path: z.string(),
  kind: optional(z.enum(['created', 'changed', 'deleted', 'moved'])),
  movedFrom: text,
  added: z.int(),
  removed: z.int(),
})

export const DiffBody = z.object({
  type: z.literal('diff'),
  /** Whole files, or excerpts that begin at `newStart`. `oldText` is null for a new file. */
  diffs: listOf(z.object({ path: z.string(), oldText: z.nullable(z.string()), newText: z.string(), newStart: count })),
  /** What became of each file, with the true counts of lines even if `diffs` is `truncated`. */
  files: optional(listOf(ChangedFile)),
  truncated: flag,
})

const ListBody = z.object({
  type: z.literal('list'),
  /** With a `status`, an item is a task. */
  items: listOf(
    z.object({ ...link, text, detail: text, status: optional(z.enum(['pending', 'in_progress', 'completed'])) }),
  ),
  /** How many were found, if `items` holds only the first. With `truncated`, there are more than that. */
  total: count,
  truncated: flag,
})

/** The command is the card's `input`, or else its `detail`. */
const TerminalBody = z.object({
  type: z.literal('terminal'),
  /** Shown in place of the result's text. */
  text,
  exitCode: optional(z.nullable(z.int())),
  signal: optional(z.nullable(z.string())),
  /** Set if it did not simply exit. */
  ending: optional(z.enum(['timed-out', 'stopped', 'background'])),
  /** Web addresses at which the command, or what it left running, can be reached. */
  links: optional(listOf(webAddress)),
})

const TextBody = z.object({
  type: z.literal('text'),
  /** Shown in place of the result's text. */
  text,
  /** The default is `code`. */
  format: optional(z.enum(['code', 'prose', 'markdown'])),
})

export const Card = z.object({
  title: wording,
  /** What the call is about, in a few words. The default is its `path` or `url`. */
  detail: optional(wording),
  ...link,
  /** Heads a terminal in the panel, in place of the title. */
  caption: optional(wording),
  /** Picks the icon. The panel folds runs of reads and searches into one line. */
  kind: optional(z.enum(['read', 'search', 'edit', 'execute', 'fetch', 'think', 'switch_mode', 'ask', 'delegate'])),
  /** The name of a codicon. */
  icon: text,
  /** An argument to show whole, in a `language` such as `bash` or `markdown`. Without `kind`, all the arguments are shown. */
  input: optional(z.object({ argument: z.string(), language: text })),
  /** The default is the result's text. */
  body: optional(z.discriminatedUnion('type', [DiffBody, ListBody, TerminalBody, TextBody])),
  /** What the result's text starts and ends with that is only for the model. */
  omit: optional(z.object({ start: text, end: text })),
  /** Remarks for the user, shown apart from the output. */
  notes: optional(listOf(wording)),
})

export type Card = z.output<typeof Card>
export type Body<Type = NonNullable<Card['body']>['type']> = Extract<Card['body'], { type: Type }>
export type ListItem = Body<'list'>['items'][number]
