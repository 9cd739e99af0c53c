/** The MCP servers that tests talk to. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'

const EVERYTHING = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')
export const TOY = join(ROOT, 'test/integrations/toy-server.mjs')

export const everything = { command: process.execPath, args: [EVERYTHING, 'stdio'] }
export const toy = (...args: string[]) => ({ command: process.execPath, args: [TOY, ...args] })
export const serverFile = (mcpServers: object) => JSON.stringify({ mcpServers })

// Left to itself, it would listen on every interface.
const ON_LOOPBACK = `data:text/javascript,${encodeURIComponent(`
  import { Server } from 'node:net'
  const { listen } = Server.prototype
  Server.prototype.listen = function (port) { return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port)) }
`)}`

export async function everythingOverHttp(mode: 'streamableHttp' | 'sse', wanted = 0) {
  const child = spawn(process.execPath, ['--import', ON_LOOPBACK, EVERYTHING, mode], {
    env: { PORT: String(wanted) },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  })
  const exited = once(child, 'exit')
  const stop = async () => {
    child.kill('SIGKILL')
    await exited
  }
  onTestFinished(stop)
  const [port] = await once(child, 'message')
  return { port, stop, url: `http://127.0.0.1:${port}/${mode === 'sse' ? 'sse' : 'mcp'}` }
}

export function isAlive(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
