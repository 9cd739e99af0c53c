import { defineConfig } from 'vitest/config'
import { vitestPlugin } from './scripts/build/vitest-plugin.mts'

const project = (name, test) => ({
  plugins: [vitestPlugin],
  test: { name, server: { deps: { inline: ['@deepseek-ai/cordis'] } }, ...test },
})
const built = { globalSetup: 'test/support/setup-build.ts', testTimeout: 120_000, hookTimeout: 120_000 }
// Only one VS Code runs at a time.
const inEditor = groupOrder => ({
  testTimeout: 180_000,
  hookTimeout: 300_000,
  fileParallelism: false,
  sequence: { groupOrder },
  expect: { poll: { timeout: 30_000, interval: 100 } },
})

export default defineConfig({
  test: {
    projects: [
      project('unit', {
        include: ['test/**/*.test.{ts,tsx}'],
        exclude: ['test/{cli,host,e2e,compat,live,llama,projects}/**'],
        setupFiles: 'test/support/setup-unit.ts',
        isolate: false,
        testTimeout: 60_000,
        hookTimeout: 60_000,
        maxWorkers: '100%',
        sequence: { groupOrder: 0 },
        expect: { poll: { timeout: 15_000, interval: 20 } },
      }),
      project('cli', {
        include: ['test/cli/**/*.test.ts'],
        ...built,
        maxWorkers: '100%',
        sequence: { groupOrder: 1 },
        expect: { poll: { timeout: 30_000 } },
      }),
      project('host', { include: ['test/host/*.test.ts'], ...built, ...inEditor(2) }),
      project('e2e', { include: ['test/e2e/**/*.test.ts'], globalSetup: 'test/support/setup-vsix.ts', ...inEditor(3) }),
      project('compat', { include: ['test/compat/**/*.test.ts'], ...built, sequence: { groupOrder: 4 } }),
      project('llama', { include: ['test/llama/*.test.ts'], testTimeout: 120_000, sequence: { groupOrder: 4 } }),
      project('projects', {
        include: ['test/projects/*.test.ts'],
        testTimeout: 900_000,
        hookTimeout: 300_000,
        sequence: { groupOrder: 4 },
        expect: { poll: { timeout: 60_000 } },
      }),
      project('live', { include: ['test/live/**/*.test.ts'], ...built, sequence: { groupOrder: 5 } }),
    ],
  },
})
