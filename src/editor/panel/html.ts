/** The page's shell. Its policy allows our own script, styles and font, and images only as data. */
import * as vscode from 'vscode'
import { newId } from '../../session/messages.ts'
import type { PanelLocation } from './service.ts'

export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, location: PanelLocation): void {
  const root = vscode.Uri.joinPath(extensionUri, 'dist', 'webview')
  const url = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString()
  const nonce = newId()
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [root] }
  webview.html = `<!doctype html>
<html lang="${vscode.l10n.bundle ? vscode.env.language : 'en'}" data-place="${location}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Reins</title>
<link rel="stylesheet" href="${url('main.css')}">
<script type="application/json" id="strings">${JSON.stringify(vscode.l10n.bundle ?? null).replaceAll('<', '\\u003c')}</script>
<script type="module" nonce="${nonce}" src="${url('main.js')}"></script>
</head>
<body></body>
</html>`
}
