/** `zod/mini` has no messages of its own. */
import * as z from 'zod/mini'
import english from 'zod/v4/locales/en.js'

z.config(english())
