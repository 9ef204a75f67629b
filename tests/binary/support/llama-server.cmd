@node "%~dp0llama-server.cjs" %*
