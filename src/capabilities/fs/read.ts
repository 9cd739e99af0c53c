/** The body of `read`. */
import type { Agent } from '../../agent/service.ts'
import type { ReadArgs } from './inputs.ts'
import { notFound } from './intent.ts'
import type { Outcome } from './outcome.ts'
import { page } from './page.ts'
import { shownPath } from './paths.ts'
import type { FileSystem, ReadMeta, TextFile } from './service.ts'

export async function read(fs: FileSystem, args: ReadArgs, agent: Agent): Promise<Outcome> {
  const { cwd } = agent.session.header
  const path = fs.locate(args.file_path, agent.session)
  let file: TextFile | undefined
  try {
    file = await fs.readText(path, args.encoding || undefined)
  } catch (error) {
    if ((await fs.stat(path))?.kind !== 'directory') throw error
    return listFolder(fs, path, args)
  }
  if (!file) {
    agent.events.emit('fs/observed', agent, path, undefined)
    throw notFound(args.file_path)
  }
  const { text, from, to } = page(file.text, args)
  agent.events.emit('fs/observed', agent, path, file.version, file.text)
  const meta: ReadMeta = { path: shownPath(path, cwd), from, to, seen: { [path]: file.version } }
  return { text: text + remark(file), meta }
}

async function listFolder(fs: FileSystem, path: string, args: ReadArgs): Promise<Outcome> {
  const names = (await fs.listDir(path)).map(({ name, kind }) => (kind === 'directory' ? `${name}/` : name))
  if (!names.length) return { text: `${args.file_path} is an empty folder.` }
  return { text: `${args.file_path} is a folder:\n${page(names.sort().join('\n'), args).text}` }
}

function remark({ unsaved, doubtful, encoding }: TextFile): string {
  if (unsaved) return '\n[This is unsaved text in the editor. Commands see an older copy on disk.]'
  if (!doubtful) return ''
  return `\n[Decoded as ${encoding}, which is a guess. If the text looks wrong, read it again with the argument encoding.]`
}
