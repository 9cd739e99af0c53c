/** Shows the agent's commands in VS Code terminals: any command's output on request, and an interactive one as soon as it opens. */
import { stripVTControlCharacters } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { unwrapCall } from '../../agent/tools/service.ts'
import type { Command } from '../../capabilities/shell/service.ts'
import { isRecord } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type {} from '../panel/service.ts'
import type {} from '../service.ts'

export const name = 'editor-terminals'
export const inject = ['editor', 'agents', 'sessions', 'shell']

const NAME_CHARS = 40
const PACE_MS = 30
const PACE_CHARS = 64_000

export function apply(ctx: Context): void {
  const open = new Map<string, vscode.Terminal>()
  ctx.effect(() => () => {
    for (const terminal of [...open.values()]) terminal.dispose()
  })
  const create = (key: string, line: string, source: Command | string): vscode.Terminal => {
    const name = `Reins: ${inert(line).replace(/\s+/g, ' ').slice(0, NAME_CHARS)}`
    const terminal = vscode.window.createTerminal({
      name,
      pty: pseudoterminal(line, source, () => open.delete(key)),
      isTransient: true,
    })
    open.set(key, terminal)
    return terminal
  }

  ctx.on('terminals/opened', ({ command }) => {
    create(`${command.spec.agent.id} ${command.spec.callId}`, command.spec.command, command).show(true)
  })
  ctx.editor.command(
    ctx,
    'reins.openCommandOutput',
    async (sessionId: string | undefined = ctx.get('panels')?.current, wanted?: string) => {
      if (sessionId === undefined) throw new Error(vscode.l10n.t('Open a session first.'))
      const session = ctx.sessions.get(sessionId) ?? (await ctx.agents.open(sessionId)).agent.session
      const call = commandsOf(session).findLast(({ callId }) => callId === (wanted ?? callId))
      if (!call) throw new Error(vscode.l10n.t('This session has run no such command.'))
      const key = `${sessionId} ${call.callId}`
      const source = ctx.shell.find(sessionId, call.callId) ?? loggedOutput(session, call.callId)
      if (!source) throw new Error(vscode.l10n.t('That command has not started yet.'))
      const terminal = open.get(key) ?? create(key, call.line, source)
      terminal.show()
    },
  )
}

function commandsOf(session: Session): { callId: string; line: string }[] {
  return session.ofType('tool/call').flatMap(({ data }) => {
    const { args } = unwrapCall(data.name, data.arguments)
    return isRecord(args) && typeof args.command === 'string' ? [{ callId: data.callId, line: args.command }] : []
  })
}

function loggedOutput(session: Session, callId: string): string {
  const result = session.ofType('tool/result').findLast(({ data }) => data.message.source.callId === callId)
  return result ? textOf(result.data.message.content[0].content) : ''
}

/** Output must not drive the terminal, whose escape sequences reach the clipboard and the editor. Backspace and line ends stay. */
function inert(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/(?![\n\r\t\b])\p{Cc}/gu, '')
    .replace(/\r?\n/g, '\r\n')
}

function pseudoterminal(line: string, source: Command | string, closed: () => void): vscode.Pseudoterminal {
  const writer = new vscode.EventEmitter<string>()
  const command = typeof source === 'string' ? undefined : source
  let stop: (() => void) | undefined
  let waiting = ''
  const flush = (): void => {
    writer.fire(inert(waiting))
    waiting = ''
  }
  const print = (text: string): void => {
    if (!waiting) setTimeout(flush, PACE_MS)
    waiting = (waiting + text).slice(-PACE_CHARS)
  }
  return {
    onDidWrite: writer.event,
    open() {
      writer.fire(`\x1b[2m$ ${inert(line)}\x1b[0m\r\n`)
      if (typeof source === 'string') return print(`${source}\n`)
      stop = source.watch(print)
      void source.ended.then(() => {
        print(`\n[${vscode.l10n.t('Ended.')}]\n`)
      })
    },
    handleInput(text) {
      if (command?.spec.interactive) command.type(text)
      else if (text === '\x03') void command?.kill()
    },
    close() {
      stop?.()
      closed()
      writer.dispose()
      if (command?.spec.interactive) void command.kill()
    },
  }
}
