/** Turns a declared server into something to connect to: a running program, or an address. */
import { resolve } from 'node:path'
import { parseEnv } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { FetchLike } from '@modelcontextprotocol/client'
import { ConfigError, expandHome, userHome } from '../../boot/service.ts'
import type { RunningProcess } from '../../capabilities/shell/service.ts'
import { messageOf } from '../../base/errors.ts'
import type {} from '../../policy/redaction/service.ts'
import { readText } from '../config-file.ts'
import { within } from '../../base/waiting.ts'
import type { DeclaredServer, Entry } from './config.ts'
import { proxiedFetch } from './proxied-fetch.ts'
import type {} from './service.ts'
import { Variables } from './variables.ts'

const STDERR_CHARS = 1000
const LAST_WORDS_MS = 300

/** `ended` tells how it ended, with its last words. */
export interface Program extends RunningProcess {
  readonly ended: Promise<string>
}
export type Target =
  | { readonly program: Program }
  | { readonly url: URL; readonly headers: Record<string, string>; readonly sse: boolean; readonly fetch: FetchLike }

export function variablesOf(ctx: Context, server: DeclaredServer, folders: readonly string[]): Variables {
  return new Variables(ctx.app, server.project ?? folders[0], folders, async id => {
    const declared = server.inputs.find(input => input.id === id)
    const options = declared?.options?.map(option => (typeof option === 'string' ? option : option.value))
    const variable = `REINS_INPUT_${id.replace(/\W/g, '_').toUpperCase()}`
    const value =
      ctx.app.env[variable] ??
      (await ctx.waterfall('mcp/input', { ...declared, id, options, source: server.path, server: server.name }, () =>
        Promise.resolve(declared?.default),
      ))
    if (value === undefined)
      throw new ConfigError(`It needs the input "${id}". Give it in the environment variable ${variable}.`)
    return value
  })
}

export async function openTarget(
  ctx: Context,
  server: DeclaredServer,
  entry: Entry,
  variables: Variables,
  signal: AbortSignal,
): Promise<Target> {
  const fill = async (text: string): Promise<string> => (server.literal ? text : variables.fill(text))
  const fillAll = async (values: Entry['env'] = {}): Promise<Record<string, string>> => {
    const filled: Record<string, string> = {}
    for (const [key, value] of Object.entries(values)) filled[key] = variables.secret(await fill(String(value)))
    await ctx.get('redaction')?.addSettings(filled)
    return filled
  }
  if (entry.url) {
    const url = await fill(entry.url)
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new ConfigError('"url" must be an http or https address.')
    return {
      url: new URL(url),
      headers: await fillAll(entry.headers),
      sse: entry.type === 'sse',
      fetch: proxiedFetch(ctx),
    }
  }

  const home = userHome(ctx.app)
  const folder = variables.project ?? home
  const path = async (text: string): Promise<string> => expandHome(await fill(text), home)
  const cwd = resolve(folder, await path(entry.cwd ?? '.'))
  const command = await path(entry.command ?? '')
  const args: string[] = []
  for (const arg of entry.args ?? []) args.push(await fill(String(arg)))
  const fromFile = entry.envFile
    ? (parseEnv(readText(resolve(folder, await path(entry.envFile)))) as Record<string, string>)
    : {}
  for (const value of Object.values(fromFile)) variables.secret(value)
  await ctx.get('redaction')?.addSettings(fromFile)
  const env = { ...fromFile, ...(await fillAll(entry.env)) }

  const found =
    (await ctx.subprocess.which(/[/\\]/.test(command) ? resolve(cwd, command) : command)) ??
    (env.PATH ? command : undefined)
  if (!found)
    throw new ConfigError(
      `The program "${command}" was not found.${/\s/.test(command) ? ' Its arguments belong in "args".' : ''}`,
    )
  const argv = /\.(?:cmd|bat)$/i.test(found)
    ? await throughCmd(ctx, [found, ...args])
    : [env.PATH && !/[/\\]/.test(command) ? command : found, ...args]
  const program = await ctx.subprocess.spawn({ argv, cwd, env, stdin: true, signal }).catch((error: unknown) => {
    throw new ConfigError(`${command} could not be started in ${cwd}: ${messageOf(error)}`)
  })
  return { program: watched(program) }
}

function watched(program: RunningProcess): Program {
  const { stdin, stdout, stderr, exited } = program
  let said = ''
  stdin?.on('error', () => undefined)
  stderr.setEncoding('utf8').on('data', (text: string) => {
    said = (said + text).slice(-STDERR_CHARS)
  })
  const silent = new Promise(resolve => stderr.once('close', resolve))
  const ended = exited.then(async ({ code, signal }) => {
    await within(LAST_WORDS_MS, silent)
    return `The server ended with ${signal ?? `exit code ${code}`}.\n${said.trim()}`.trim()
  })
  return { stdin, stdout, stderr, exited, ended, kill: () => program.kill() }
}

/** On Windows `npx` and its like are batch files, which only cmd.exe can start. */
async function throughCmd({ subprocess }: Context, argv: readonly string[]): Promise<string[]> {
  if (argv.some(word => /["%&<>^|\n]/.test(word)))
    throw new ConfigError('A batch file cannot be given an argument with any of " % & < > ^ |. Pass it in "env".')
  return [(await subprocess.which('cmd')) ?? 'cmd.exe', '/d', '/c', 'call', ...argv]
}
