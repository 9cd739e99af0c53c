/** A server of the user's own, as far as set-up sees it. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'
import { KEY } from './dialect.ts'

/** Its list of models is public, and its chat needs `key`. Any other path gets `elsewhere`. */
export async function startOwnServer({ base = '/v1', key = KEY, lists = true, elsewhere = [404, 'Not found'] } = {}) {
  const seen = []
  const server = createServer((request, response) => {
    const answer = (status, body) => response.writeHead(status).end(body)
    const { authorization } = request.headers
    seen.push(authorization)
    if (lists && request.url === `${base}/models`) return answer(200, '{"data":[{"id":"only"}]}')
    if (request.url !== `${base}/chat/completions`) return answer(...elsewhere)
    if (key && authorization !== `Bearer ${key}`) return answer(401, '{"error":{"message":"Unauthorized"}}')
    answer(400, '{"error":{"message":"messages is empty"}}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { origin: `http://127.0.0.1:${server.address().port}`, seen }
}
