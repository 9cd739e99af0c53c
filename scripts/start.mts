/** `npm start`: builds the extension and opens it on a scratch copy of the sample project, in the user's VS Code or else in code-server. */
import { execSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { dirname, join } from 'node:path'
import which from 'which'
import { prepareDemo } from '../src/llm/replay/demo.ts'
import { buildAll, packageVsix } from './build/all.mts'
import { ROOT, VSIX } from './paths.mts'
import { installExtension, startCodeServer } from './vscode/code-server.mts'

const MACOS_CODE = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code'
const NEXT_STEP = 'Then press F1 and run "Reins: Start agent session".'

const { cwd } = await prepareDemo(ROOT)
// The `code` of a remote window's terminal only forwards to that window, and cannot load an extension under development.
const code = ['code', 'code-insiders', MACOS_CODE]
  .map(name => which.sync(name, { nothrow: true }))
  .find(path => path && !path.includes('remote-cli'))

if (code) {
  await buildAll()
  // Through the shell, because on Windows `code` is a batch file. The paths travel in variables, so the shell never parses them.
  const variable = (name: string): string => (process.platform === 'win32' ? `"%${name}%"` : `"$${name}"`)
  const env = { ...process.env, REINS_CODE: code, REINS_ROOT: ROOT, REINS_SAMPLE: cwd }
  execSync(
    `${variable('REINS_CODE')} --new-window --extensionDevelopmentPath=${variable('REINS_ROOT')} ${variable('REINS_SAMPLE')}`,
    { env, stdio: 'inherit' },
  )
  console.log(`VS Code is opening ${cwd}. ${NEXT_STEP}`)
} else {
  await packageVsix()
  const dir = join(dirname(cwd), 'server')
  const options = {
    dir,
    extensionsDir: join(dir, 'extensions'),
    env: process.env,
    password: randomBytes(12).toString('base64url'),
  }
  await installExtension(options, VSIX)
  const server = await startCodeServer(options)
  console.log(
    `\nOpen     ${server.origin}/?folder=${encodeURIComponent(cwd)}\nPassword ${options.password}\n${NEXT_STEP} Ctrl+C stops the server.`,
  )
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => void server.stop())
}
