// One step to a statement.
const STEP = 'ExpressionStatement > .expression, ForStatement > .init, ForStatement > .update'

/** For `no-restricted-syntax`. A config that sets that rule again must repeat these. */
export const denseSyntax = [
  { selector: `AssignmentExpression:not(${STEP})`, message: 'Assign in a statement of its own.' },
  { selector: 'SequenceExpression', message: 'Write separate statements, not a comma sequence.' },
  {
    selector:
      ":matches(ExpressionStatement, ExpressionStatement > UnaryExpression[operator='void'], ExpressionStatement > AwaitExpression) > :matches(LogicalExpression, ConditionalExpression)",
    message: 'Use if.',
  },
]

export const plainStatements = {
  'no-nested-ternary': 'error',
  'no-restricted-syntax': ['error', ...denseSyntax],
}
