# Helm 4 discards a post-renderer's stderr even when it fails, which would leave the user with no cause.
# So messages go where Helm's own go (on Linux, unless that is a file), or else to the terminal.
for sink in "/proc/$PPID/fd/2" /dev/tty; do
  if [ ! -f "$sink" ] && (: >>"$sink") 2>/dev/null; then
    exec kubectl-svcat resolve "$@" 2>>"$sink"
  fi
done
exec kubectl-svcat resolve "$@"
