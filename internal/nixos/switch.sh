# One switch, run as root on the host, apart from the SSH session that started it.
#
# $1 is a private folder. It holds `settings`, and for each secret a numbered folder with the files
# path, owner, group, mode and content (no content: the secret is to be removed). This script writes
# `status` there, and firn answers by making the link `verdict`. Whoever makes that link first
# decides, so the two sides cannot disagree.
set -u
cd "$1" || exit
. ./settings
exec >>log 2>&1
echo $$ >pid

profile=/nix/var/nix/profiles/system
previous=$(readlink -f /run/current-system)
previous_boot=$(readlink -f $profile)
# The tools of the system that is known to work, whatever the new one brings.
PATH=$previous/sw/bin:$PATH

report() { echo "$1" >status.new && mv status.new status; }

finish() {
  rm -rf secrets
  report "$1"
  exit
}

each_secret() {
  for secret in secrets/*; do
    [ -d "$secret" ] || continue
    path=$(cat "$secret/path")
    "$1" || return
  done
}

set_owner() {
  [ -e "$secret/content" ] || return 0
  owner=$(cat "$secret/owner") group=$(cat "$secret/group")
  [ -n "$group" ] || group=$(id -g "$owner") || return
  chown "$owner:$group" "${1:-$path}"
}

deliver() {
  [ -e "$secret/content" ] || return 0
  if [ -d "$path" ]; then echo "the secret $path is a folder"; return 1; fi
  if [ -e "$path" ] || [ -L "$path" ]; then cp -a "$path" "$secret/old" || return; fi
  (umask 022 && mkdir -p "$(dirname "$path")") || return
  new=$(mktemp "$path.XXXXXX") || return
  # The new system may be what creates the owner. Until then, only root reads the file.
  if cat "$secret/content" >"$new" && { set_owner "$new" 2>/dev/null || owners_pending=1; } &&
    chmod "$(cat "$secret/mode")" "$new" && mv -T "$new" "$path"; then
    : >"$secret/delivered"
  else
    rm -f "$new"
    return 1
  fi
}

restore() {
  [ -e "$secret/delivered" ] || return 0
  rm -f "$path"
  if [ -e "$secret/old" ] || [ -L "$secret/old" ]; then cp -a "$secret/old" "$path"; fi
  return 0
}

remove_obsolete() { [ -e "$secret/content" ] || rm -f "$path" || true; }

# activate SYSTEM runs a system without making it the one to boot: a restart also goes back.
activate() {
  timeout --foreground "$activation_timeout" "$1/bin/switch-to-configuration" test 9>&-
  code=$?
  case $code in
  4) [ "$allow_failed_units" = true ] && return 0 ;;
  100) echo "this system can only be started by a reboot" ;;
  124) echo "the activation did not end within $activation_timeout seconds" ;;
  esac
  return $code
}

make_default() { nix-env --profile $profile --set "$1" && "$1/bin/switch-to-configuration" boot 9>&-; }

# go_back REASON
go_back() {
  echo "going back to $previous"
  each_secret restore
  # Units that fail in the old system do not mean that the host is not back.
  allow_failed_units=true
  if activate "$previous"; then finish "$1 restored"; else finish "$1 stranded"; fi
}

exec 9>../lock
flock --nonblock 9 || finish "busy untouched"
report running

owners_pending=
if ! each_secret deliver; then
  each_secret restore
  finish "secrets untouched"
fi
activate "$system"
outcome=$?
if [ -n "$owners_pending" ]; then
  each_secret set_owner || go_back secrets
  # A service may have failed only because it could not read its secret yet.
  if [ $outcome = 4 ] || [ "$allow_failed_units" = true ]; then
    activate "$system"
    outcome=$?
  fi
fi
[ $outcome = 0 ] || go_back activation

report unconfirmed
ticks=$((confirm_timeout * 10))
while [ $ticks -gt 0 ] && [ ! -L verdict ]; do
  sleep 0.1
  ticks=$((ticks - 1))
done
ln -s abandon verdict 2>/dev/null
if [ "$(readlink verdict)" != keep ]; then
  report running
  go_back silence
fi

report confirmed
if ! make_default "$system"; then
  make_default "$previous_boot"
  go_back bootloader
fi
each_secret remove_obsolete
finish done
