/** Scripted replies that change files. An edit comes with the read that it needs. */
import { calls, type Reply } from '../support/model.ts'

export const edit = (file_path: string, old_string: string, new_string: string): Reply => ({
  calls: [
    ['read', { file_path }],
    ['edit', { file_path, old_string, new_string }],
  ],
})
export const write = (file_path: string, content: string): Reply => ({
  calls: [
    ['read', { file_path }],
    ['write', { file_path, content }],
  ],
})
export const bash = (command: string): Reply => calls('bash', { command, description: 'Run it' })
