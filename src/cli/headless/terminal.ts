/** Puts approvals and questions to the person at the terminal. */
import { createInterface } from 'node:readline/promises'
import { setImmediate, setTimeout } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Answer, Question, QuestionRequest } from '../../agent/questions/service.ts'
import type { ApprovalAnswer, ApprovalScope, PendingApproval } from '../../policy/approval/service.ts'
import type { Declaration } from '../../policy/trust/service.ts'
import { spelledOut } from '../../base/text.ts'
import { approvalText } from '../../client/approval-text.ts'
import { printable } from '../print.ts'
import { holdProgress } from './progress.ts'

const DISCARD_MS = 50

const oneAtATime = pLimit(1)

/** One prompt at a time, since a question of trust can come during an approval. */
export function prompt(text: string, signal: AbortSignal): Promise<string> {
  return oneAtATime(async () => {
    await discardTypedAhead()
    signal.throwIfAborted()
    const resumeProgress = holdProgress()
    const terminal = createInterface({ input: process.stdin, output: process.stderr })
    terminal.on('SIGINT', () => process.emit('SIGINT'))
    // Ctrl+D gives the empty answer.
    const closed = new Promise<string>(resolve => {
      terminal.once('close', () => {
        resolve('')
      })
    })
    try {
      return (await Promise.race([closed, terminal.question(printable(text), { signal })])).trim()
    } finally {
      terminal.close()
      if (signal.aborted) process.stderr.write('This no longer needs an answer.\n')
      resumeProgress()
    }
  })
}

/** What was typed before a question was shown is no answer to it. */
async function discardTypedAhead(): Promise<void> {
  const { stdin } = process
  if (!stdin.isTTY) return
  const discard = (keys: Buffer | string): void => {
    if (keys.includes('\x03')) process.emit('SIGINT')
  }
  stdin.setRawMode(true).on('data', discard).resume()
  await setTimeout(DISCARD_MS)
  // On a busy machine the timer may come before the first read.
  await setImmediate()
  stdin.off('data', discard).setRawMode(false)
}

const SCOPES = new Map<string, ApprovalScope>([
  ['y', 'once'],
  ['yes', 'once'],
  ['s', 'session'],
  ['w', 'workspace'],
])

export async function askApproval(request: PendingApproval): Promise<ApprovalAnswer> {
  const { title, subject, reasons, rule } = approvalText(request)
  const patches = await Promise.all(request.prompt.diffs?.map(patchOf) ?? [])
  const lines = ['', title, ...[...subject, ...patches].map(indent), ...reasons]
  if (rule) lines.push(`s or w allows ${rule} for this session or workspace.`)
  lines.push(`Allow? [y/${rule ? 's/w/' : ''}N, or say why not] `)
  const answer = await prompt(spelledOut(lines.join('\n')), request.signal)
  const scope = SCOPES.get(answer.toLowerCase())
  if (scope) return { outcome: 'allowed-once', scope }
  if (/^(no?)?$/i.test(answer)) return { outcome: 'rejected' }
  return { outcome: 'rejected', feedback: `The user said: ${answer}` }
}

async function patchOf({ path, before, after }: { path: string; before: string; after: string }): Promise<string> {
  const { createPatch } = await import('diff')
  const withoutHeading = createPatch(path, before, after).split('\n').slice(2).join('\n')
  return withoutHeading.replaceAll('\r\n', '\n')
}

export function showDeclaration({ kind, source, content }: Declaration): string {
  return spelledOut(
    `${source} declares ${kind}, which would run with your full rights:\n${indent(content.replaceAll('\r\n', '\n'))}\n`,
  )
}

export async function askTrust(declaration: Declaration): Promise<boolean> {
  const interrupted = new AbortController()
  const interrupt = (): void => {
    interrupted.abort()
  }
  process.once('SIGINT', interrupt)
  const answer = await prompt(`\n${showDeclaration(declaration)}Accept exactly this? [y/N] `, interrupted.signal).catch(
    () => '',
  )
  process.off('SIGINT', interrupt)
  return /^y(es)?$/i.test(answer)
}

const indent = (text: string): string => `    ${text.trimEnd().replaceAll('\n', '\n    ')}`

export async function askQuestions({ agent, questions, signal }: QuestionRequest): Promise<Answer[]> {
  const answers: Answer[] = []
  for (const question of questions) {
    let { detail } = question
    let text = await prompt(describe(question), signal)
    while (text === 'e' && question.editable) {
      const { editText } = await import('../permissions/edit-text.ts')
      detail = await editText(detail ?? '', agent.ctx.get('app')?.env ?? {})
      text = await prompt(describe({ ...question, detail }), signal)
    }
    answers.push({ ...parseAnswer(question, text), ...(detail !== question.detail && { detail }) })
  }
  return answers
}

function describe({ question, detail, editable, options = [], multi_select }: Question): string {
  const choices = options.map(
    ({ label, description }, at) => `  ${at + 1}. ${label}${description ? ` (${description})` : ''}`,
  )
  const lines = detail ? ['', detail, '', question] : ['', question]
  if (!options.length) return [...lines, '> '].join('\n')
  const hint = `${multi_select ? 'Numbers' : 'A number'}, ${editable ? 'e to edit, ' : ''}or your own answer: `
  return [...lines, ...choices, hint].join('\n')
}

function parseAnswer({ id, options = [], multi_select }: Question, text: string): Answer {
  const picks = text.split(/[\s,]+/).map(word => (/^\d+$/.test(word) ? options[Number(word) - 1]?.label : undefined))
  const selected = picks.filter(label => label !== undefined)
  const isChoice = selected.length === picks.length && (multi_select === true || picks.length === 1)
  return isChoice ? { id, selected } : { id, selected: [], text }
}
