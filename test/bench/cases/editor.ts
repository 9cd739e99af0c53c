/** A case for each tool and command that works on files or sessions in the editor. The sizes in the labels are the usual ones. */
import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import * as vscode from 'vscode'
import { until } from '../../host/harness.ts'
import { writeLog } from '../../storage/sample-log.mts'
import { calls } from '../../support/model.ts'
import { accepting, clear, command, inClearWindow, opensTab } from './editor-command.ts'
import { sourceName, times } from './inputs.ts'
import type { Cases, Rig } from './rig.ts'

const pending = ({ ctx }: Rig) => ctx.review.pending().flatMap(({ hunks }) => hunks).length

/** A command has changed 20 files. */
async function changedFiles(rig: Rig) {
  await clear(rig)
  await rig.tool(
    'bash',
    {
      command: `find lib -name '*7.src' | sort | head -${20 * rig.scale} | xargs sed -i '$a// Pass ${performance.now()}.'`,
    },
    /Exit code 0/,
  )
  assert.equal(pending(rig), 20 * rig.scale)
  await setTimeout(500)
}

/** An open file of 500 lines with 10 hunks. */
async function changedFile(rig: Rig) {
  await clear(rig)
  const file_path = join(rig.cwd, `hunks${Math.round(performance.now())}.src`)
  rig.write({
    [file_path.slice(rig.cwd.length)]: times(10 * rig.scale, at => `${rig.code(49, at)}placeToEdit(${at})\n`).join(''),
  })
  await rig.turn(
    rig.agent,
    calls('read', { file_path, limit: 1 }),
    calls('edit', { file_path, old_string: 'placeToEdit(', new_string: 'changed(', replace_all: true }),
  )
  assert.equal(pending(rig), 10 * rig.scale)
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(file_path))
  await until(() => editor.document.lineAt(49).text.startsWith('changed('))
  editor.selection = new vscode.Selection(49, 0, 49, 0)
  return editor
}

const decidesOne =
  (name: string, args = (_uri: vscode.Uri): unknown[] => []) =>
  async (rig: Rig) =>
    command(rig, name, args((await changedFile(rig)).document.uri), () => pending(rig) === 10 * rig.scale - 1)
const peeked = (uri: vscode.Uri) => [uri, [{ modifiedStartLineNumber: 50, modifiedEndLineNumber: 50 }], 0]
/** Adds comments to a changed file, and times a command on one more. */
const commenting = (name: string) => async (rig: Rig) => {
  const { document } = await changedFile(rig)
  const controller = vscode.comments.createCommentController('bench', 'Bench')
  const replies = times(5, at => ({
    thread: controller.createCommentThread(document.uri, document.lineAt(at * 50 + 49).range, []),
    text: 'Name this better.',
  }))
  for (const reply of replies.slice(1)) await vscode.commands.executeCommand('reins.addComment', reply)
  await command(rig, name, [name === 'deleteComment' ? replies[1].thread : replies[0]], () => true)
  for (const { thread } of replies) await vscode.commands.executeCommand('reins.deleteComment', thread)
  await rig.agent.whenIdle()
  controller.dispose()
}
const steps = (name: string) => async (rig: Rig) => {
  await changedFile(rig)
  await command(rig, name, [], () => (vscode.window.activeTextEditor?.selection.active.line ?? 49) !== 49)
}
const inView = ({ ctx }: Rig) => ctx.sessions.get(ctx.panels.current)
const rewind = async (rig: Rig) => (await changedFiles(rig), rig.agent.session.last('turn/start').seq)
const newWorktree = async ({ ctx, cwd }: Rig) =>
  (await ctx.agents.create({ meta: { cwd: (await ctx.worktrees.create(cwd)).cwd } })).agent

/** 10 TypeScript files that use one function. */
export function writeTypeScript({ write, scale }: Rig) {
  const body = (at: number) =>
    times(30, line => `export function step${at}_${line}(value: number) { return value + ${line} }\n`).join('')
  write({
    'ts/tsconfig.json': '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
    'ts/core.ts': `export interface Shape { area(): number }\nexport function twice0(value: number) { return value * 2 }\n${times(scale, at => body(1000 + at)).join('')}`,
    ...Object.fromEntries(
      times(10 * scale, at => [
        `ts/user${at}.ts`,
        `import { twice0, type Shape } from './core'\nexport class Square${at} implements Shape { area() { return twice0(${at}) } }\n${body(at)}`,
      ]),
    ),
  })
}
const lsp = (operation: string, file: string, symbol: string | undefined, expected: RegExp) => (rig: Rig) =>
  rig.tool('lsp', { operation, file_path: `ts/${file}.ts`, symbol }, expected)

export const EDITOR_CASES: Cases = {
  'ask_user_question: 2 questions': rig =>
    rig.tool(
      'ask_user_question',
      {
        questions: times(2 * rig.scale, at => ({
          id: `${at}`,
          question: `Which for ${at}?`,
          options: [{ label: 'This' }, { label: 'That' }],
        })),
      },
      /Answer: This/,
    ),
  'lsp: goToDefinition, among 10 files': lsp('goToDefinition', 'user1', 'twice0', /core\.ts:2/),
  'lsp: findReferences': lsp('findReferences', 'core', 'twice0', /user1\.ts/),
  'lsp: goToImplementation': lsp('goToImplementation', 'core', 'Shape', /user1\.ts/),
  'lsp: hover': lsp('hover', 'core', 'twice0', /value: number/),
  'lsp: documentSymbols': lsp('documentSymbols', 'core', undefined, /interface Shape/),
  'lsp: workspaceSymbols': lsp('workspaceSymbols', 'core', 'Square', /class Square1/),
  'lsp: incomingCalls': lsp('incomingCalls', 'core', 'twice0', /user1\.ts/),
  'lsp: outgoingCalls': lsp('outgoingCalls', 'user1', 'Square1.area', /twice0/),
  'lsp: diagnostics': lsp('diagnostics', 'core', undefined, /No errors/),
  'lsp: codeActions': rig =>
    rig.tool('lsp', { operation: 'codeActions', file_path: 'ts/core.ts', line: 2 }, /are left out/),
  'lsp: rename in 10 files': (rig, run) =>
    rig.tool(
      'lsp',
      { operation: 'rename', file_path: 'ts/core.ts', symbol: `twice${run}`, new_name: `twice${run + 1}` },
      /^Renamed/,
    ),
  'bash: changes 20 files, which go up for review': changedFiles,
  'reins.reviewAll: 20 files': async rig => (await changedFiles(rig), opensTab('reviewAll', /^Changes by Reins/)(rig)),
  'reins.keepAll': async rig => (await changedFiles(rig), command(rig, 'keepAll', [], () => !pending(rig))),
  'reins.undoAll': async rig => (await changedFiles(rig), command(rig, 'undoAll', [], () => !pending(rig))),
  'reins.redoChanges': async rig => (
    await changedFiles(rig),
    await rig.ctx.review.undo({}),
    command(rig, 'redoChanges', [], () => pending(rig))
  ),
  'reins.rewind': async rig =>
    accepting(command(rig, 'rewind', [rig.agent.id, await rewind(rig)], () => !pending(rig))),
  'reins.undoRewind': async rig => {
    await rig.ctx.rewind.restoreFiles(rig.agent.id, await rewind(rig))
    await command(rig, 'undoRewind', [rig.agent.id], () => rig.agent.session.last('reins/files-rewound').data.undoes)
  },
  'reins.openDiff: 10 hunks in 500 lines': async rig => (
    await changedFile(rig),
    opensTab('openDiff', /\(review\)/)(rig)
  ),
  'reins.keepFile': async rig => (await changedFile(rig), command(rig, 'keepFile', [], () => !pending(rig))),
  'reins.undoFile': async rig => (await changedFile(rig), command(rig, 'undoFile', [], () => !pending(rig))),
  'reins.keepChange': decidesOne('keepChange'),
  'reins.undoChange': decidesOne('undoChange'),
  'reins.rejectChange': rig => accepting(decidesOne('rejectChange')(rig)),
  'reins.keepPeekedChange': decidesOne('keepPeekedChange', peeked),
  'reins.undoPeekedChange': decidesOne('undoPeekedChange', peeked),
  'reins.nextChange': steps('nextChange'),
  'reins.previousChange': steps('previousChange'),
  'reins.comment': async rig => (await changedFile(rig), command(rig, 'comment', [], () => true)),
  'reins.addComment': commenting('addComment'),
  'reins.deleteComment': commenting('deleteComment'),
  'reins.sendComments, reins.addAndSendComments: 5 comments': commenting('addAndSendComments'),
  'reins.whyThisLine': async rig => (
    await changedFile(rig),
    command(rig, 'whyThisLine', [], () => rig.ctx.panels.isVisible(rig.agent.id))
  ),
  'reins.addSelection: 50 lines': async rig => {
    ;(await changedFile(rig)).selection = new vscode.Selection(0, 0, 50 * rig.scale, 0)
    await opensTab('addSelection', /New session/i)(rig)
  },
  'reins.addFile: 3 files': inClearWindow(
    opensTab('addFile', /New session/i, ({ cwd, scale }) => [
      undefined,
      times(3 * scale, at => vscode.Uri.file(join(cwd, sourceName(at)))),
    ]),
  ),
  'reins.fixProblems: 3 problems, until the turn has ended': inClearWindow(rig => {
    const problems = times(
      3 * rig.scale,
      line => new vscode.Diagnostic(new vscode.Range(line, 0, line, 1), 'It is wrong.'),
    )
    return command(rig, 'fixProblems', [vscode.Uri.file(join(rig.cwd, sourceName(1))), problems], () =>
      inView(rig)?.last('turn/end'),
    )
  }),
  'reins.playDemo: until its first request': inClearWindow(async rig => {
    await command(rig, 'playDemo', [], () => inView(rig)?.last('request/header'))
    await vscode.commands.executeCommand('reins.stop')
    await rig.ctx.agents.get(rig.ctx.panels.current).whenIdle()
  }),
  'reins.focusSession': inClearWindow(opensTab('focusSession', /New session/i)),
  'reins.importDsh: 20 sessions': (rig, run) => {
    for (let at = 0; at < 20 * rig.scale; at++)
      writeLog(join(rig.ctx.app.env.DSH_HOME, 'sessions'), `dsh-${run}-${at}`, rig.cwd, 500, 100)
    return command(rig, 'importDsh', [], () => rig.ctx.sessionPersistence.skim(`dsh-${run}-0`, { types: [] })).finally(
      () => rmSync(join(rig.ctx.app.env.DSH_HOME, 'sessions'), { recursive: true }),
    )
  },
  'reins.startSession': inClearWindow(opensTab('startSession', /New session/i)),
  'reins.openSession': inClearWindow(rig =>
    command(rig, 'openSession', [rig.agent.id], () => rig.ctx.panels.isVisible(rig.agent.id)),
  ),
  'reins.forkSession': inClearWindow(rig =>
    command(
      rig,
      'forkSession',
      [rig.agent.id],
      () => rig.ctx.panels.current && rig.ctx.panels.current !== rig.agent.id,
    ),
  ),
  'reins.exportSession': inClearWindow(async rig => {
    await accepting(opensTab('exportSession', /\.md$/, () => [rig.agent.id])(rig))
    rmSync(vscode.window.activeTextEditor.document.uri.fsPath)
  }),
  'reins.inspectRequest': inClearWindow(
    opensTab('inspectRequest', /^request-/, ({ agent, scale }) => [agent.id, 20 * scale, 1]),
  ),
  'reins.archiveSession': async rig => {
    await rig.ctx.workspaceRegistry.unarchiveSession(rig.agent.id)
    await command(rig, 'archiveSession', [rig.agent.id], () => isArchived(rig))
  },
  'reins.unarchiveSession': async rig => {
    await rig.ctx.workspaceRegistry.archiveSession(rig.agent.id)
    await command(rig, 'unarchiveSession', [rig.agent.id], async () => !(await isArchived(rig)))
  },
  'reins.stop: a running command': async rig => {
    const turn = rig.turn(rig.agent, calls('bash', { command: 'tail -f .gitignore' })).catch(() => {})
    await setTimeout(500)
    await command(rig, 'stop', [rig.agent.id], () =>
      turn.then(() => rig.agent.session.last('turn/end').data.reason.kind === 'aborted'),
    )
  },
  'reins.openCommandOutput: 2,000 lines': async rig => {
    await rig.tool('bash', { command: `cat lib/part*/*/* | head -${2000 * rig.scale}` }, /Exit code 0/)
    await command(rig, 'openCommandOutput', [rig.agent.id], () => vscode.window.terminals.length)
    for (const terminal of vscode.window.terminals) terminal.dispose()
    await until(() => !vscode.window.terminals.length)
  },
  'reins.showConfiguration': inClearWindow(rig =>
    command(rig, 'showConfiguration', [], () =>
      vscode.window.activeTextEditor?.document.getText().includes('agent-loop'),
    ),
  ),
  'reins.startWorktreeSession: 1,000 files': inClearWindow(rig =>
    command(rig, 'startWorktreeSession', [], () => rig.ctx.panels.current),
  ),
  'reins.applyWorktree: 10 files': async (rig, run) => {
    const agent = await newWorktree(rig)
    await rig.turn(agent, {
      calls: times(10 * rig.scale, at => ['write', { file_path: `new${run}/${at}.src`, content: rig.code(30, at) }]),
    })
    await command(rig, 'applyWorktree', [agent.id], () => readFileSync(join(rig.cwd, `new${run}/9.src`)))
  },
  'reins.removeWorktree': async rig => {
    const agent = await newWorktree(rig)
    await rig.turn(agent)
    await command(rig, 'removeWorktree', [agent.id], () => !existsSync(agent.session.header.cwd))
  },
}

async function isArchived({ ctx, agent }: Rig) {
  return (await ctx.sessionFeed.read()).archivedSessionIds.includes(agent.id)
}
