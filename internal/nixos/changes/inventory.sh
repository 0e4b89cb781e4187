# Describes the system $1 in lines of the form KIND:REST. It changes nothing.
set -e
cd "$1"
closure=$(nix-store --query --requisites "$1")
printf '%s\n' "$closure" | sed 's/^/path:/'
for part in kernel initrd kernel-modules kernel-params init-interface-version switch-inhibitors; do
  if [ -L $part ]; then printf 'boot:%s:%s\n' $part "$(readlink $part)"
  elif [ -f $part ]; then printf 'boot:%s:%s\n' $part "$(tr '\n' ' ' <$part)"; fi
done
[ -d etc/systemd/system ] || exit 0
cd etc/systemd/system
find -L . -path './*.wants/*' -o -path './*.requires/*' -o -path './*.upholds/*' | sed 's/^/link:/'
find . -maxdepth 1 -type l ! -lname '*/*' | while IFS= read -r name; do printf 'alias:%s/%s\n' "${name#./}" "$(readlink "$name")"; done
find -L . -type f ! -path './*.wants/*' ! -path './*.requires/*' ! -path './*.upholds/*' \
  -exec awk 'FNR == 1 { print "file:" FILENAME } { print "line:" $0 }' {} +
