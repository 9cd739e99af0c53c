import js from '@eslint/js'
import globals from 'globals'
import ts from 'typescript-eslint'
import { boundaries } from './scripts/lint/boundaries.mjs'
import { denseSyntax, plainStatements } from './scripts/lint/plain-statements.mjs'

export default ts.config(
  { ignores: ['dist', '.test-output', '.vscode-test'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'eqeqeq': 'error',
    },
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
          message: 'Await it, or the test passes before the property is checked.',
        },
      ],
    },
  },
  {
    files: ['src/**/*.ts', 'webview-ui/**/*.{ts,tsx}', 'scripts/**/*.mts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      // An async function with no await is how a throw becomes a rejection.
      '@typescript-eslint/require-await': 'off',
    },
  },
  { files: ['src/**/*.ts', 'webview-ui/**/*.{ts,tsx}', 'scripts/**/*.{mts,mjs}'], rules: plainStatements },
  {
    files: ['src/editor/**/*.ts'],
    ignores: ['src/editor/notices.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...denseSyntax,
        {
          selector: 'MemberExpression[property.name=/^show(Information|Warning|Error)Message$/]',
          message: 'Use notices.ts, which keeps links in the text from running commands.',
        },
      ],
    },
  },
  {
    files: ['src/{editor,cli}/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['followup', 'inbox', 'wake'].map(property => ({
          property,
          message: 'A front end sends through client/conversation.ts.',
        })),
      ],
    },
  },
  {
    files: ['src/**/*.ts', 'webview-ui/**/*.{ts,tsx}'],
    plugins: { reins: { rules: { boundaries } } },
    rules: { 'reins/boundaries': 'error' },
  },
)
