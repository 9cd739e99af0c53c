/** What the cases work on. Text is cut from this repository's own source and manual, and every amount is multiplied by `scale`. */
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from '../../support/scratch.ts'

export const times = <T>(count: number, make: (at: number) => T) => Array.from({ length: count }, (_, at) => make(at))
export const sourceName = (at: number) =>
  `lib/part${Math.floor(at / 200)}/unit${Math.floor(at / 10) % 20}/file${at}.src`

export function textsOf(root: string) {
  const cutter = (folder: string, ending: string) => {
    const names = readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter(name => name.endsWith(ending))
      .sort()
    const lines = names.flatMap(name => readFileSync(join(root, folder, name), 'utf8').split('\n'))
    return (count: number, seed = 0) => times(count, at => `${lines[(seed * 7919 + at) % lines.length]}\n`).join('')
  }
  return { code: cutter('src', '.ts'), prose: cutter('docs', '.md') }
}
export type Texts = ReturnType<typeof textsOf>

export function git(cwd: string, ...args: string[]) {
  return execFileSync(
    'git',
    [
      '-c',
      'user.name=Bench',
      '-c',
      'user.email=bench@example.com',
      '-c',
      'gc.auto=0',
      '-c',
      'core.fsync=none',
      ...args,
    ],
    { cwd, encoding: 'utf8' },
  )
}

/** A repository of 1,000 files of about 2 KB, and a home with 10 skills and 10 prompt files. */
export function writeProject(workspace: string, home: string, { code, prose }: Texts, scale: number) {
  writeFiles(workspace, {
    '.gitignore': '*.log\nbuild/\n',
    ...Object.fromEntries(times(1000 * scale, at => [sourceName(at), `// File ${at}.\n${code(10 + (at % 50), at)}`])),
  })
  for (const args of [
    ['init', '-q'],
    ['-c', 'core.bigFileThreshold=1', 'add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    git(workspace, ...args)
  for (let at = 0; at < 10 * scale; at++) {
    writeFiles(home, {
      [`skills/skill${at}/SKILL.md`]: `---\nname: skill${at}\ndescription: How to do job ${at}.\n---\n${prose(30, at)}`,
      [`commands/prompt${at}.md`]: `Follow $ARGUMENTS\n${times(20, line => `Step ${line}.\n`).join('')}`,
    })
  }
}

/** A page of reference documentation. */
export function webPage({ code, prose }: Texts, sections: number) {
  const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  const section = (
    at: number,
  ) => `<section><h2 id="s${at}">Section ${at}</h2><div class="body"><p>${escaped(prose(4, at)).replace(/`(.*?)`/g, '<code>$1</code>')}</p>
    <ul>${times(5, item => `<li><a href="../ref/${at}#${item}">Item ${item}</a></li>`).join('')}</ul><pre><code>${escaped(code(12, at))}</code></pre>
    <table>${times(4, row => `<tr><td>${row}</td><td><em>Value</em></td></tr>`).join('')}</table></div></section>`
  return `<!doctype html><html><head><title>Reference</title></head><body><nav>${times(sections, at => `<a href="#s${at}">${at}</a>`).join('')}</nav>${times(sections, section).join('')}</body></html>`
}
