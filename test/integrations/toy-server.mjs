// A small MCP server that misbehaves on request. With `--after FILE` it says nothing until that file exists, and `--tools N` adds N tools.
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { setTimeout } from 'node:timers/promises'

const args = process.argv.slice(2)
const send = message => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const text = value => ({ content: [{ type: 'text', text: value }] })
const tools = {
  'facts': () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), args, env: process.env })),
  'crash': () => process.exit(3),
  'hang': () => new Promise(() => {}),
  'refuse': () => ({ ...text('No such row.'), isError: true }),
  'odd name.é': () => ({ content: [], structuredContent: { odd: true } }),
  'grow': () => {
    tools.grown = () => text('Grown.')
    send({ method: 'notifications/tools/list_changed' })
    return text('Growing.')
  },
}
for (let at = 0; args[0] === '--tools' && at < Number(args[1]); at++) tools[`extra-${at}`] = () => text('Done.')
const inputSchema = { type: 'object', properties: { id: { type: 'string', pattern: '^(?P<id>\\d+)$' } } }
const methods = {
  'initialize': ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'toy', version: '1' },
    instructions: 'Play gently.',
  }),
  'tools/list': () => ({
    tools: Object.keys(tools).map(name => ({ name, description: `Does ${name}.`, inputSchema })),
  }),
  'tools/call': ({ name }) => tools[name](),
}

console.log('A log line among the messages.\n{"level":"info"}')
while (args[0] === '--after' && !existsSync(args[1])) await setTimeout(20)
createInterface({ input: process.stdin }).on('line', async line => {
  const { id, method, params } = JSON.parse(line)
  if (id !== undefined) send({ id, result: await methods[method](params) })
})
