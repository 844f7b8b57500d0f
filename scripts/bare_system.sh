# shellcheck shell=bash disable=SC2154  # The caller sets $system.
# Makes a minimal Debian in the folder $system, from this machine's own mirror, and runs commands in it.

debian_mirror() {
  # shellcheck disable=SC2016  # The format is apt's to expand.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

# Runs a command in the system with an empty environment. Its mounts and processes end with it.
inside() {
  # shellcheck disable=SC2016  # The inner shell expands these.
  as_root unshare --mount --pid --fork --mount-proc="$system/proc" sh -ec '
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    exec chroot "$0" env -i PATH=/usr/sbin:/usr/bin "$@"' "$system" "$@"
}

# make_system SUITE: it has an ordinary user with sudo, named user.
make_system() {
  local mirror suite=$1
  install_packages debootstrap debian-archive-keyring
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || fail "apt knows no Debian mirror on this machine; add one to its sources, and run apt-get update"
  say "== Making a minimal Debian $suite in $system"
  quietly as_root debootstrap --variant=minbase --include=sudo "$suite" "$system" "$mirror"
  as_root chmod 755 "$system"
  as_root cp /etc/hosts "$system/etc/hosts"
  inside sh -ec 'useradd --create-home --shell /bin/bash user; echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user'
}
