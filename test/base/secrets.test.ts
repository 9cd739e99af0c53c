import { expect, test } from 'vitest'
import { isOwnKey, secretVariables } from '../../src/base/secrets.ts'

const settings = (text: string) => text.split(/\s+/).map(line => [line.split('=')[0], line.replace(/^.*?=/, '')])

test.each(
  settings(`GITHUB_TOKEN=abc DATABASE_URL=postgres://app:pw@db/app PGPASSWORD=pw MYSQL_PWD=pw AWS_SECRET_ACCESS_KEY=/aB+c/d
    npm_config__authToken=abc SECRET_KEY_BASE=abc GITHUB_TOKEN_WORK=abc STRIPE_KEY_LIVE=abc API_KEY2=abc DB_PASS=83920174`),
)('%s is secret', (name, value) => {
  expect(secretVariables({ [name]: value })).toEqual({ [name]: value })
})

test.each(
  settings(`TOKENIZERS_PARALLELISM=false KEYTIMEOUT=1 SSH_AUTH_SOCK=/tmp/s MAX_TOKENS=100 TLS_KEY_PATH=certs/a PWD=/w OLDPWD=/w
    DATABASE_URL=postgres://db/app GOOGLE_APPLICATION_CREDENTIALS=/home/a/b.json SSH_KEY=~/.ssh/id USE_AUTH=true GIT_ASKPASS=x
    TOKEN_URL=https://a.test/t PASSWORD_STORE_DIR=store NEXT_PUBLIC_API_KEY=abc XAUTHORITY=x KEYBOARD=us GIT_AUTHOR_NAME=a`),
)('%s is not secret', (name, value) => {
  expect(secretVariables({ [name]: value })).toEqual({})
})

test("Reins' own keys are told from the project's", () => {
  expect(['DEEPSEEK_API_KEY', 'BRAVE_API_KEY', 'STRIPE_API_KEY'].map(isOwnKey)).toEqual([true, true, false])
})
