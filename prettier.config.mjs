export default {
  printWidth: 120,
  singleQuote: true,
  semi: false,
  arrowParens: 'avoid',
  quoteProps: 'consistent',
  // Keeps a wide table compact, where the default pads every cell to the widest.
  overrides: [{ files: '*.md', options: { proseWrap: 'never' } }],
}
