import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fillArguments } from '../../src/context/skills/arguments.ts'
import { bootWithHome } from '../boot/home.ts'
import { bootApp, calls, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const skill = (description: string, body = 'Body.', more = '') =>
  `---\ndescription: ${description}\n${more}---\n${body}\n`
const listed = async app =>
  Object.fromEntries((await app.ctx.skills.list(app.workspace)).map(({ name, description }) => [name, description]))
const catalogues = app =>
  app
    .events('user/message')
    .filter(({ source }) => source.kind === 'skill-catalog')
    .map(({ source }) => source.entries.map(({ name }) => name))

test('with no skills the model hears nothing of them, and one that arrives later is announced without breaking the prefix', async () => {
  const app = await bootApp({
    model: [
      says('One.'),
      calls('use_tool', { name: 'skill', arguments: { name: 'late' } }),
      says('Two.'),
      says('Three.'),
      says('Four.'),
    ],
  })
  await app.send('Hi.')
  expect(app.model.bodies[0]).not.toMatch(/skill/i)
  writeFiles(app.workspace, { '.agents/skills/late/SKILL.md': skill('Comes late.', 'Be late.') })
  await app.send('Again.')
  await app.send('Once more.')
  rmSync(join(app.workspace, '.agents'), { recursive: true })
  await app.send('And again.')
  expect(app.results()).toEqual([expect.stringContaining('Be late.')])
  expect(catalogues(app)).toEqual([['late'], []])
  const [first, ...later] = app.model.requests
  for (const { tools, messages } of later)
    expect([tools, messages.slice(0, first.messages.length)]).toEqual([first.tools, first.messages])
})

test('the nearest skill of a name wins, from every place that people keep them', async () => {
  const places = [
    '.reins/skills',
    '.agents/skills',
    '.claude/skills',
    '../reins-home/extra',
    '../reins-home/skills',
    '../user/.agents/skills',
    '../user/.claude/skills',
  ]
  const files = Object.fromEntries(
    places.flatMap((place, at) =>
      [at, at + 1].map(n => [`${place}/s${n}${at % 2 ? '.md' : '/SKILL.md'}`, skill(`from ${at}`)]),
    ),
  )
  const app = await bootApp({ patches: [{ id: 'skills', config: { dirs: ['extra'] } }] })
  writeFiles(app.workspace, { ...files, '.git/HEAD': '', '.claude/skills/README.md': 'Not a skill.', 'sub/a': '' })
  expect(Object.values(await listed(app))).toEqual([0, 0, 1, 2, 3, 4, 5, 6].map(at => `from ${at}`))
  expect((await app.ctx.skills.get('s0', join(app.workspace, 'sub')))?.description).toBe('from 0')
})

test('the tool reads the body afresh, and keeps to the skills that the model may load', async () => {
  const path = '.claude/skills/deploy/SKILL.md'
  const app = await bootApp({
    files: {
      [path]: skill('x'.repeat(600), 'Old.'),
      '.claude/skills/mine.md': skill('Mine.', 'Secret.', 'disable-model-invocation: true\n'),
    },
  })
  app.model.play([
    () => {
      writeFiles(app.workspace, { [path]: skill('x'.repeat(600), 'New.') })
      return {
        calls: [
          ['skill', { name: 'deploy' }],
          ['skill', { name: 'mine' }],
        ],
      }
    },
    says('Done.'),
  ])
  await app.send('Deploy.')
  expect(app.model.requests[0].tools.map(tool => tool.function.name)).toContain('skill')
  expect(app.model.bodies[0]).toMatch(/deploy: x{500}\\n/)
  expect(app.results()).toEqual([
    `<skill name="deploy">\nIts relative paths start at ${join(app.workspace, '.claude/skills/deploy')}\n\nNew.\n</skill>`,
    'Error: There is no skill named "mine". Use one of: deploy.',
  ])
})

test('skills read the same as people save them, and a broken one is reported once and hides no other', async () => {
  const clean = '---\nname: café\ndescription: Déjà vu\n---\nÉtape un.\nDeux.\n'
  for (const text of [
    clean,
    `\uFEFF${clean}`,
    clean.replaceAll(': ', ':\u00A0'),
    clean.replaceAll('\n', '\r\n'),
    `\n${clean.replace('name:', '# où\nname:').replaceAll('---', '--- ')}`,
    clean.replace('café', 'Café'.normalize('NFD')),
  ]) {
    const app = await bootApp({ files: { '.agents/skills/x/skill.MD': text } })
    const [{ name, description, read }] = await app.ctx.skills.list(app.workspace)
    expect([name, description, await read()]).toEqual(['café', 'Déjà vu', 'Étape un.\nDeux.'])
  }
  const app = await bootApp({
    files: {
      '.agents/skills/colon.md': skill(
        'Use when: asked',
        'Body.',
        'argument-hint: [a] [b]\nwhenToUse: >\n  And\n  then.\n',
      ),
      '.agents/skills/bare.md': '# Just a heading\nText.',
      '.agents/skills/broken.md': '---\n- a\n---\nBody.',
      '../key': 'private',
    },
  })
  symlinkSync(join(app.scratch.dir, 'key'), join(app.workspace, '.agents/skills/link.md'))
  await listed(app)
  expect(await listed(app)).toEqual({ bare: 'Just a heading', colon: 'Use when: asked And then.' })
  expect(app.logged.filter(line => line.includes('left out'))).toEqual([
    expect.stringMatching(/broken\.md: its front matter/),
    expect.stringMatching(/link\.md is a link/),
  ])
})

test('an untrusted workspace brings no skills and no commands, and a preset without the tool gets no catalogue', async () => {
  const app = await bootWithHome(
    { 'skills/own.md': skill('Own.') },
    {
      files: { '.claude/skills/theirs.md': skill('Theirs.'), '.claude/commands/theirs2.md': 'Do.' },
      app: { trusted: () => false },
      model: [says('Hi.')],
    },
  )
  expect((await app.ctx.commands.list()).map(({ name }) => name).filter(name => /own|theirs/.test(name))).toEqual([
    'own',
  ])
  await app.ctx.agentPresets.select(app.agent, 'minimal')
  await app.send('Hi.')
  expect(catalogues(app)).toEqual([])
})

test('skills and prompt files are slash commands', async () => {
  const app = await bootWithHome(
    { 'commands/fix.md': 'From the home.', 'commands/preset.md': 'Shadowed.' },
    {
      model: () => says('Done.'),
      files: {
        '.claude/commands/fix.md':
          '\uFEFF---\r\ndescription: Fix an issue\r\nargument-hint: [number]\r\n---\r\nFix issue $1.\r\n',
        '.claude/commands/git/pr.md': 'Open a pull request.',
        '.github/prompts/plan-it.prompt.md': 'Plan.',
        '.claude/skills/ship.md': skill('Ship.', 'Ship $ARGUMENTS now.', 'disable-model-invocation: true\n'),
        '.claude/skills/quiet.md': skill('Quiet.', 'Hush.', 'user-invocable: false\n'),
      },
    },
  )
  const commands = Object.fromEntries((await app.ctx.commands.list(app.agent)).map(command => [command.name, command]))
  expect(commands).toMatchObject({
    'fix': { description: 'Fix an issue', hint: '[number]' },
    'git:pr': {},
    'plan-it': {},
    'preset': { hint: '[name]' },
  })
  expect(commands.quiet).toBeUndefined()
  for (const line of ['/fix 12', '/git:pr as a draft', '/ship v2']) {
    await app.ctx.commands.execute(app.agent, line)
    await app.agent.whenIdle()
  }
  const said = app
    .events('user/message')
    .filter(({ source }) => ['user', 'skill-invocation'].includes(source.kind))
    .map(({ content }) => content[0].text)
  expect(said).toEqual([
    'Fix issue 12.',
    'Open a pull request.\n\nas a draft',
    '/ship v2',
    expect.stringContaining('\nShip v2 now.\n'),
  ])
})

test('a plugin can provide skills, for as long as it is loaded', async () => {
  const app = await bootApp()
  const fiber = await app.ctx.inject(['skills'], ctx => {
    ctx.skills.registerProvider({
      name: 'test',
      list: () => [
        { name: 'given', description: 'Given.', modelInvocable: true, userInvocable: true, read: () => 'Body.' },
      ],
    })
  })
  expect(await listed(app)).toEqual({ given: 'Given.' })
  await fiber.dispose()
  expect(await listed(app)).toEqual({})
})

test('arguments stay text', () => {
  expect(fillArguments('$0, then $1', 'a b')).toBe('a, then b')
  expect(fillArguments('$ARGUMENTS[1] at $0.50, $1', 'a b')).toBe('b at $0.50, a')
  expect(fillArguments('$2, $1; $3 costs $10 or $1.50. $ARGUMENTS', '"a b" $&$1')).toBe(
    '$&$1, a b; $3 costs $10 or $1.50. "a b" $&$1',
  )
})

test('files are found in groups, behind a comment and with a wrapped description, and a skill learns its folder', async () => {
  const app = await bootApp({
    files: {
      '.claude/skills/office/pdf/SKILL.md':
        '---\ndescription: Use when: the user\n  has a PDF\n---\nRun ${CLAUDE_SKILL_DIR}/split.py',
      '.claude/skills/office/pdf/examples/SKILL.md': 'Part of another skill.',
      '.claude/skills/deploy/SKILL.md':
        '<!-- Licence -->\n---\ndescription: Ship it\ndisable-model-invocation: true\n---\nShip.',
      '.claude/commands/git/pr/open.md': 'Open it.',
    },
    model: [calls('skill', { name: 'pdf' }), says('Done.')],
  })
  expect(await app.ctx.skills.list(app.workspace)).toMatchObject([
    { name: 'deploy', description: 'Ship it', modelInvocable: false },
    { name: 'pdf', description: 'Use when: the user has a PDF' },
  ])
  expect(await app.ctx.commands.list()).toContainEqual(expect.objectContaining({ name: 'git:pr:open' }))
  await app.send('Go.')
  expect(app.results()[0]).toContain(`Run ${join(app.workspace, '.claude/skills/office/pdf')}/split.py`)
})
