# One switch, run as root on the host, apart from the SSH session that started it.
#
# $1 is a private folder. It holds `settings`, and for each secret a numbered folder with the files
# path, owner, group, mode, units and content (no content: the secret is to be removed). This script
# writes `status` there, and firn answers by making the link `verdict`. Whoever makes that link first
# decides, so the two sides cannot disagree.
#
# Others switch this host too, such as nixos-rebuild and automatic upgrades. What they did always stands.
set -u
cd "$1" || exit
. ./settings
exec >>log 2>&1
echo $$ >pid

profile=/nix/var/nix/profiles/system
nixos_lock=/run/nixos/switch-to-configuration.lock
active() { readlink -f /run/current-system; }
# The tools of the system that is known to work, whatever the new one brings.
PATH=$(active)/sw/bin:$PATH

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

describe() { stat -L -c '%a %u %g' "$path" && sha256sum <"$path"; } 2>/dev/null

deliver() {
  [ -e "$secret/content" ] || return 0
  describe >"$secret/before"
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

units_if_changed() {
  if [ -s "$secret/units" ] && [ "$(describe)" != "$(cat "$secret/before")" ]; then cat "$secret/units"; fi
}

list_stale_units() { each_secret units_if_changed | sort -u >stale; }

# restart_stale_units gives the exit code that an activation has for failed units.
restart_stale_units() {
  [ -s stale ] || return 0
  code=0
  while read -r unit; do
    # A unit that is stopped stays so. One that only the next boot brings cannot be found yet.
    if systemctl is-failed --quiet -- "$unit"; then
      verb=restart
    elif [ "$(active)" = "$system" ] || systemctl is-active --quiet -- "$unit"; then
      verb=try-restart
    else
      continue
    fi
    echo "restarting $unit, whose secret has changed"
    timeout --foreground "$activation_timeout" systemctl $verb -- "$unit" </dev/null || code=4
  done <stale
  # Most services count as started before they have read anything.
  sleep 1
  while read -r unit; do
    if systemctl is-failed --quiet -- "$unit"; then echo "$unit failed"; code=4; fi
  done <stale
  return $code
}

# activate SYSTEM runs a system without making it the one to boot: a restart also goes back.
activate() {
  timeout --foreground "$activation_timeout" "$1/bin/switch-to-configuration" test 9>&-
  code=$?
  [ $code != 124 ] || echo "the activation did not end within $activation_timeout seconds"
  return $code
}

is_acceptable() { [ "$1" = 0 ] || { [ "$1" = 4 ] && [ "$allow_failed_units" = true ]; }; }

# await_others SECONDS fails if another switch still holds NixOS' own lock by then.
await_others() { [ ! -e $nixos_lock ] || flock --timeout "$1" $nixos_lock true; }

# give_up STATUS ends a switch without activating anything.
give_up() {
  each_secret restore
  restart_stale_units
  finish "$1"
}

yield_to_others() {
  await_others "$activation_timeout"
  case $(active) in "$previous" | "$system") ;; *) give_up "$1 overtaken" ;; esac
}

write_boot_loader() { NIXOS_INSTALL_BOOTLOADER=$install_bootloader "$1/bin/switch-to-configuration" boot 9>&-; }

# make_default leaves no new generation if it fails. A boot loader lists them all, so one that does
# not fit would fail every later switch too.
make_default() {
  generations=" $(cd "${profile%/*}" && echo system-*-link) "
  last=$(readlink $profile)
  nix-env --profile $profile --set "$system" || return
  made=$(readlink $profile)
  write_boot_loader "$system" && return
  await_others "$activation_timeout"
  if [ "$(readlink $profile)" = "$made" ]; then
    if [ -n "$last" ]; then ln -sfn "$last" $profile; else rm $profile; fi
  fi
  case $generations in *" $made "*) ;; *) rm -f "${profile%/*}/$made" ;; esac
  write_boot_loader "$(readlink -e $profile || echo "$previous")" || boot_is_doubtful=1
  return 1
}

# go_back REASON
go_back() {
  # No check may keep the host from the system that it ran a moment ago.
  export NIXOS_NO_CHECK=1
  list_stale_units
  yield_to_others "$1"
  each_secret restore
  fate=restored
  if [ "$mode" = switch ]; then
    echo "going back to $previous"
    activate "$previous"
    # Units that fail in the old system do not mean that the host is not back.
    case $? in 0 | 4) ;; *) fate=stranded ;; esac
  fi
  restart_stale_units
  if [ -n "$boot_is_doubtful" ]; then fate=unbootable; fi
  finish "$1 $fate"
}

# switch_live sets outcome. NixOS tells why it refused to begin only in words: the exit code is that of any error.
switch_live() {
  activate "$system"
  outcome=$?
  is_acceptable $outcome && return
  if [ $outcome != 4 ] && tail -n 5 log | grep -q 'Could not acquire lock' && { [ "$(active)" != "$system" ] || [ "$previous" = "$system" ]; }; then
    give_up "busy untouched"
  elif [ $outcome = 100 ] || grep -q '^Pre-switch check.* failed' log; then
    [ "$(active)" != "$previous" ] || give_up "refused untouched"
    go_back refused
  fi
}

exec 9>../lock
{ flock --nonblock 9 && await_others 0; } || finish "busy untouched"
previous=$(active)
report running

owners_pending='' boot_is_doubtful='' outcome=0
each_secret deliver || give_up "secrets untouched"
[ "$mode" != switch ] || switch_live
if [ -z "$owners_pending" ]; then
  :
elif [ "$mode" = switch ]; then
  each_secret set_owner || go_back secrets
  # A service may have failed only because it could not read its secret yet.
  [ $outcome != 4 ] || switch_live
elif [ "$previous" = "$system" ]; then
  each_secret set_owner || go_back secrets
else
  echo "a secret belongs to root for now, since the running system lacks its owner or group"
fi
is_acceptable $outcome || go_back activation
list_stale_units
restart_stale_units
is_acceptable $? || go_back units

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
yield_to_others other
make_default || go_back bootloader
each_secret remove_obsolete
finish done
