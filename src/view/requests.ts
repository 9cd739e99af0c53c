/** Everything that the page may ask of the host. The host parses each message with these schemas; the page uses only their types. */
import * as z from 'zod/mini'

const count = z.int().check(z.minimum(0))
const name = z.string().check(z.minLength(1))
const paths = z.array(name).check(z.maxLength(20))
const none = z.object({})

const Image = z.object({
  attachmentId: name,
  mediaType: z.string().check(z.regex(/^image\/\w+$/)),
  bytes: count,
  width: count,
  height: count,
  name: z.exactOptional(z.string()),
  originalDimensions: z.exactOptional(z.object({ width: count, height: count })),
})

/** Something attached to a draft. All but `text` and `image` are read when it is sent. */
const Chip = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['file', 'folder']), label: name, path: name }),
  z.object({ kind: z.literal('symbol'), label: name, path: name, line: count, endLine: count }),
  z.object({ kind: z.enum(['problems', 'diff', 'selection']), label: name }),
  z.object({ kind: z.literal('session'), label: name, sessionId: name }),
  z.object({ kind: z.literal('text'), label: name, text: z.string() }),
  z.object({ kind: z.literal('image'), label: name, image: Image }),
])
export type Chip = z.output<typeof Chip>

const Message = z.object({ text: z.string(), chips: z.array(Chip) })

export const Draft = z.extend(Message, {
  /** How many prompts back the box is, and what it held at each step that it has left. The first is what was being typed. */
  recalled: z.optional(z.object({ back: count, setAside: z.array(Message) })),
  /** Unsaved edits of queued messages, by their ids. */
  queuedEdits: z.optional(z.record(name, z.string())),
})
export type Draft = z.output<typeof Draft>

/** A command that offers a list, with what was chosen from it. */
const Choice = z.discriminatedUnion('command', [
  z.object({
    command: z.literal('selectModel'),
    value: z.union([z.object({ provider: name, model: name }), z.object({ setUp: name })]),
  }),
  z.object({ command: z.literal('selectEffort'), value: z.object({ effort: z.optional(name) }) }),
  z.object({ command: z.literal('selectPermissions'), value: name }),
])

const Answer = z.object({
  id: z.string(),
  selected: z.array(z.string()),
  text: z.optional(z.string()),
})

export const REQUESTS = {
  ready: none,
  focused: none,
  page: z.object({ from: count, count: count.check(z.maximum(200)) }),
  find: z.object({ query: z.string() }),
  saveDraft: Draft,
  send: z.extend(Message, { steer: z.boolean() }),
  editQueued: z.object({ id: name, text: z.string() }),
  removeQueued: z.object({ id: name }),
  steerQueued: z.object({ id: name }),
  runQueued: z.object({ id: name }),
  releaseQueue: none,
  /** Starts again on what a stop, a failure or a crash left undone. */
  resume: none,
  resend: z.object({ seq: count, text: name }),
  /** The draft of a message that never entered the history. */
  unsent: z.object({ messageId: name }),
  forkBefore: z.object({ seq: count }),
  approve: z.object({
    id: name,
    allow: z.boolean(),
    scope: z.enum(['once', 'session', 'workspace']),
    feedback: z.string(),
  }),
  answer: z.object({ id: name, answers: z.array(Answer) }),
  openAskedDiff: z.object({ id: name, path: name }),
  editPlan: z.object({ id: name }),
  resetPlan: z.object({ id: name }),
  setPlan: z.object({ active: z.boolean() }),
  providers: none,
  models: z.object({ provider: name }),
  efforts: none,
  choose: Choice,
  answerNotice: z.object({ choice: z.optional(z.string()) }),
  stopJob: z.object({ id: name }),
  interruptChild: z.object({ id: name }),
  act: z.object({
    action: z.enum([
      'stop',
      'setApiKey',
      'replaceApiKey',
      'openModelSettings',
      'playDemo',
      'selectModel',
      'unarchiveSession',
      'openFolder',
      'manageTrust',
      'showLog',
      'searchSessions',
      'newSession',
      'copySession',
      'reviewAll',
      'keepAll',
      'undoAll',
      'applyWorktree',
      'removeWorktree',
    ]),
  }),
  actOnFile: z.object({ action: z.enum(['keepFile', 'undoFile', 'openDiff']), path: name }),
  decideCall: z.object({ callId: name, keep: z.boolean() }),
  fork: z.object({ seq: count }),
  rewind: z.object({ seq: count }),
  inspect: z.object({ turn: count, step: count }),
  openSession: z.object({ sessionId: name }),
  /** Which of the ways to read a path in a sentence names a file. */
  longestPath: z.object({ paths }),
  openFile: z.object({ path: name, longer: z.optional(paths), line: z.optional(count), endLine: z.optional(count) }),
  openOutput: z.object({ at: count }),
  openTerminal: z.object({ callId: name }),
  copy: z.object({ text: z.string() }),
  insert: z.object({ text: z.string() }),
  mentions: z.object({ query: z.string() }),
  commands: none,
  attachBytes: z.object({ name, mediaType: z.string(), base64: z.base64() }),
  attachUris: z.object({ uris: z.array(name) }),
  image: z.object({ image: Image }),
  timeline: none,
  events: z.object({ query: z.string(), from: count, to: z.optional(count) }),
  event: z.object({ seq: count }),
}

export type Method = keyof typeof REQUESTS
export type Params<M extends Method> = z.output<(typeof REQUESTS)[M]>

const Envelope = z.object({ id: count, method: z.enum(Object.keys(REQUESTS) as Method[]), params: z.unknown() })
export type Request = { [M in Method]: { readonly id: number; readonly method: M; readonly params: Params<M> } }[Method]

/** Undefined for anything that the page would not have sent. */
export function parseRequest(message: unknown): Request | undefined {
  const envelope = Envelope.safeParse(message).data
  const params = envelope && REQUESTS[envelope.method].safeParse(envelope.params).data
  return params && ({ ...envelope, params } as Request)
}
