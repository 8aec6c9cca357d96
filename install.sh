#!/bin/sh
# Installs go-mutants from a release, after checking its archive against the release's checksums.
#
#     sh install.sh LOCATION [DIRECTORY]
#
# LOCATION is the https:// URL or the local directory that holds the release's files. DIRECTORY is
# where the program goes, ~/.local/bin by default.
set -eu

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

case $#:${1-} in
  [12]:[!-]*) ;;
  *) fail "usage: sh install.sh LOCATION [DIRECTORY], where LOCATION is a release's https:// URL or directory" ;;
esac
location=${1%/}
directory=${2:-$HOME/.local/bin}

kernel=$(uname -s)
machine=$(uname -m)
program=go-mutants
extension=tar.gz
case $kernel in
  Linux) system=linux ;;
  Darwin) system=macos ;;
  *_NT-*) system=windows program=go-mutants.exe extension=zip ;;
  *) fail "there is no release for $kernel; build go-mutants with cargo" ;;
esac
# Git Bash is an x64 program even on Arm, where only the kernel's name tells.
case $kernel:$machine in
  *-ARM64:* | *:aarch64 | *:arm64) architecture=arm64 ;;
  *:x86_64 | *:amd64) architecture=x64 ;;
  *) fail "there is no release for $machine; build go-mutants with cargo" ;;
esac
archive=go-mutants-$system-$architecture.$extension

scratch=$(mktemp -d)
staged=$directory/.$$.$program
trap 'rm -rf "$scratch"; [ ! -e "$staged" ] || rm -f "$staged"' EXIT
trap 'exit 1' HUP INT TERM

for name in SHA256SUMS "$archive"; do
  case $location in
    https://*) curl --fail --silent --show-error --location --proto '=https' --retry 2 --output "$scratch/$name" "$location/$name" ;;
    *://*) fail "only https:// can be trusted for both an archive and its checksum" ;;
    *) cp "$location/$name" "$scratch/$name" ;;
  esac || fail "cannot get $location/$name; check the location"
done

# A name has a star before it if it was read in binary mode.
expected=$(tr -d '\r' <"$scratch/SHA256SUMS" | awk -v name="$archive" '$2 == name || $2 == "*" name { print $1 }')
[ -n "$expected" ] || fail "SHA256SUMS has no line for $archive; nothing was installed"
if [ $system = macos ]; then
  actual=$(shasum -a 256 <"$scratch/$archive")
else
  actual=$(sha256sum <"$scratch/$archive")
fi
[ "${actual%% *}" = "$expected" ] || fail "$archive does not match its checksum; nothing was installed"

case $extension in
  zip) (cd "$scratch" && unzip -q "$archive" "$program") ;;
  *) (cd "$scratch" && tar -xzf "$archive" "$program") ;;
esac || fail "cannot unpack $program from $archive"

# The rename replaces an older version in one step, and only with a program that runs here.
{ mkdir -p "$directory" && cp "$scratch/$program" "$staged" && chmod 755 "$staged"; } ||
  fail "cannot write to $directory; name another directory"
version=$("$staged" --version) || fail "the program in $archive does not run here; nothing was installed"
[ ! -d "$directory/$program" ] || fail "$directory/$program is a directory; name another directory"
mv -f "$staged" "$directory/$program"

printf 'Installed %s as %s\n' "$version" "$directory/$program"
case :$PATH: in
  *:"$directory":*) ;;
  *) printf 'Add %s to PATH.\n' "$directory" ;;
esac
