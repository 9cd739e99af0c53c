/** `reins sessions show`, `fork`, `export`, `import` and `verify`. */
import { statSync } from 'node:fs'
import type { Context } from '@deepseek-ai/cordis'
import { spell } from '../../base/phrase.ts'
import type { ImportResult } from '../../history/transfer/service.ts'
import { codeOf, ReinsError } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import type { InspectedSession, SessionPersistence } from '../../storage/service.ts'
import type { Subcommand, SubcommandOutput } from './service.ts'
import { verify } from './verify.ts'

export const name = 'sessions-logs'
export const inject = ['sessionCommands', 'sessionPersistence', 'sessionTransfer']

export function apply(ctx: Context): void {
  const { sessionPersistence: persistence } = ctx
  const subcommands: Subcommand[] = [
    {
      name: 'show',
      usage: 'ID_OR_FILE',
      summary: 'Print a session',
      args: [1, 1],
      run: ({ args: [target = ''] }) => show(persistence, target),
    },
    {
      name: 'fork',
      usage: 'ID [--turn N]',
      summary: 'Copy a session, or its first N turns',
      args: [1, 1],
      options: { turn: { type: 'string' } },
      run: ({ args: [id = ''], options }) => fork(ctx, id, options.turn as string | undefined),
    },
    {
      name: 'export',
      usage: 'ID [--format markdown|jsonl]',
      summary: 'Print a transcript, or the log',
      args: [1, 1],
      options: { format: { type: 'string' } },
      run: ({ args: [id = ''], options: { format = 'markdown' } }) => exportAs(ctx, id, String(format)),
    },
    {
      name: 'import',
      usage: '[DSH_HOME_OR_FILE]',
      summary: 'Copy sessions in from dsh, or from an export',
      args: [0, 1],
      run: async ({ args: [source] }) => reportImport(await ctx.sessionTransfer.import(source)),
    },
    { name: 'verify', usage: '', summary: 'Check every log, and change none', run: () => verify(persistence) },
  ]
  for (const subcommand of subcommands) ctx.sessionCommands.register(subcommand)
}

async function show(persistence: SessionPersistence, target: string): Promise<SubcommandOutput> {
  const view = await persistence.inspect(target).catch((error: unknown): Promise<InspectedSession> => {
    if (codeOf(error) !== 'SESSION_NOT_FOUND') throw error
    if (statSync(target, { throwIfNoEntry: false })?.isFile()) return persistence.inspectFile(target)
    throw new ReinsError(
      'SESSION_NOT_FOUND',
      `${target} is neither the id of a session nor a log file. See: reins sessions list`,
    )
  })
  const { meta: header, session, damage, writer } = view
  const { exportSession } = await import('../../history/transfer/export.ts')
  return {
    json: defined({ header, eventCount: session.length, messages: session.deriveMessages(), damage, writer }),
    text: () =>
      `${exportSession(view, 'markdown')}${writer ? `\nThis session is running in ${spell(writer.description)}.` : ''}`,
  }
}

async function fork(ctx: Context, id: string, turn: string | undefined): Promise<SubcommandOutput> {
  const ends = turn === undefined ? [] : (await ctx.sessionPersistence.inspect(id)).session.ofType('turn/end')
  const boundary = ends.find(({ data }) => String(data.turn) === turn)?.seq
  if (turn !== undefined && boundary === undefined)
    throw new ReinsError('INVALID_BOUNDARY', `Session ${id} has no finished turn "${turn}"; it has ${ends.length}.`)
  const header = await ctx.sessionTransfer.fork(id, boundary)
  return { json: header, text: () => header.id }
}

async function exportAs(ctx: Context, id: string, format: string): Promise<SubcommandOutput> {
  if (format !== 'markdown' && format !== 'jsonl')
    throw new ReinsError('USAGE', `"${format}" is not a format. Use markdown or jsonl.`)
  const content = await ctx.sessionTransfer.export(id, format)
  return { json: { id, format, content }, text: () => content }
}

function reportImport(results: readonly ImportResult[]): SubcommandOutput {
  const count = (wanted: ImportResult['status']): number => results.filter(({ status }) => status === wanted).length
  const notes = results.flatMap(({ id, status, note }) => (note ? `${id}: ${status}. ${note}` : []))
  const summary = results.length
    ? `${count('imported')} imported, ${count('present')} already here, ${count('skipped')} skipped.`
    : 'There are no session logs there.'
  return {
    json: results,
    text: () => [...notes, summary].join('\n'),
    exitCode: results.length && count('skipped') === results.length ? 1 : 0,
  }
}
