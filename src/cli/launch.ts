#!/usr/bin/env node
/** The `reins` command. Kept tiny, because it is the one file that is compiled on every run. */
import { join } from 'node:path'
import { resolveHome } from '../boot/home.ts'
import { CodeCache } from './code-cache.ts'
import type * as Main from './main.ts'

/** The file that the build made of `main.ts`. */
declare const MAIN_FILE: string
/** Of the content of all the files that the build split the code into. */
declare const BUILD_HASH: string

// Not in the shared temporary folder, where a sandboxed command could plant code.
const cache = new CodeCache(join(resolveHome(process.env), 'cache', 'code'), BUILD_HASH)
const { main } = cache.require(MAIN_FILE) as typeof Main

// Only a run that did its job has compiled what the next one needs.
void main(process.argv.slice(2), frontEnd => {
  process.once('exit', () => {
    cache.save(`${MAIN_FILE}-${frontEnd}`)
  })
})
