-- Copy this to ~/.config/nvim/lsp/rlsvet.lua, and add vim.lsp.enable('rlsvet') to init.lua.
---@type vim.lsp.Config
return {
  cmd = { 'rlsvet', 'lsp' },
  filetypes = { 'sql', 'typescript', 'typescriptreact', 'javascript', 'javascriptreact', 'svelte', 'vue', 'astro', 'toml' },
  -- Not "supabase": many apps have a lib/supabase folder too.
  root_markers = { '.git', 'rlsvet.toml', 'package.json' },
}
