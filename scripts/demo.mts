/** `npm run demo`: plays the scripted demo in the terminal, on a scratch copy of the sample project. */
import { spawnSync } from 'node:child_process'
import { dirname, join } from 'node:path'
import { prepareDemo } from '../src/llm/replay/demo.ts'
import { buildAll } from './build/all.mts'
import { DIST, ROOT } from './paths.mts'

await buildAll()
const { cwd, prompt } = await prepareDemo(ROOT)
console.error(`Scripted demo in ${cwd}\n\n$ reins --model replay/demo "${prompt}"\n`)
const env = { ...process.env, REINS_HOME: join(dirname(cwd), 'home') }
const stdio = [process.stdin.isTTY ? 'inherit' : 'ignore', 'inherit', 'inherit'] as const
process.exitCode =
  spawnSync(process.execPath, [join(DIST, 'cli.js'), '--model', 'replay/demo', prompt], { cwd, env, stdio: [...stdio] })
    .status ?? 1
