# New Debian 12 roots, for scripts/release-check. Source it after setup.sh, with `work` set to a
# folder that will be deleted, and `downloads` to one that is kept.
#
# Everything is mounted in a private namespace, which ends with its command. So the caller never
# sees a mount, and to delete a root cannot reach what was mounted in it.

privately() {
  as_root unshare --mount --propagation private --pid --fork --kill-child --mount-proc "$@"
}

debian_mirror() {
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | sed -n 1p
}

# Prints the settings with which this machine reaches its mirrors, as NAME=VALUE.
network_settings() {
  local name value
  for name in {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY; do
    [[ -z ${!name-} ]] || echo "$name=${!name}"
  done
  for name in index-url extra-index-url trusted-host proxy cert; do
    value=$(pip_setting $name)
    name=${name^^}
    [[ -z $value ]] || echo "PIP_${name//-/_}=$value"
  done
}

pip_setting() {
  /usr/bin/python3 -m pip config list | sed -nE "s/^(global|install|:env:)\.$1='(.*)'$/\2/p" | sed -n 1p
}

# make_root NAME makes $work/NAME, with nothing but Debian's required packages and a clone of the
# last commit, at the path that the checkout has here.
make_root() {
  local base=$work/base root=$work/$1 mirror settings file
  if [[ ! -d $base ]]; then
    install_packages debootstrap git python3-pip util-linux
    mirror=$(debian_mirror)
    [[ -n $mirror ]] || die "apt has no source of Debian 12; run apt-get update"
    say "Making a Debian 12 root from $mirror"
    mkdir -p "$downloads"/{apt,pip}
    mapfile -t settings < <(network_settings)
    privately env "${settings[@]}" debootstrap --variant=minbase --cache-dir="$downloads/apt" \
      bookworm "$base" "$mirror" >"$work/debootstrap.log" || die "$(tail "$work/debootstrap.log")"
    # A root that is thrown away need not wait for the disk.
    echo force-unsafe-io | as_root tee "$base/etc/dpkg/dpkg.cfg.d/unsafe-io" >/dev/null
    apt-config dump Acquire::http Acquire::https |
      as_root tee "$base/etc/apt/apt.conf.d/network" >/dev/null
    as_root cp --dereference /etc/hosts "$base/etc/hosts"
    # The root's own packages would write over a file in /etc/ssl.
    file=$(pip_setting cert)
    [[ -z $file ]] || as_root cp --dereference "$file" "$base/etc/pip-certificates"
  fi
  as_root cp --archive "$base" "$root"
  git clone --quiet . "$work/clone"
  as_root mkdir -p "$root${PWD%/*}"
  as_root mv "$work/clone" "$root$PWD"
}

# in_root NAME SCRIPT runs a bash script in that root's clone. If `ccache_folder` is set, the
# root's ccache uses it.
in_root() {
  local root=$work/$1 settings
  mapfile -t settings < <(network_settings | sed 's|^PIP_CERT=.*|PIP_CERT=/etc/pip-certificates|')
  local shared=("$downloads/apt" /var/cache/apt/archives "$downloads/pip" /root/.cache/pip)
  [[ -z ${ccache_folder-} ]] || shared+=("$ccache_folder" /root/.cache/ccache)

  # ccache counts the language among a compiler's inputs.
  privately bash -ec '
    root=$1; shift
    mount -t proc proc "$root/proc"
    mount -t sysfs -o ro sysfs "$root/sys"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
    until [[ $1 == -- ]]; do
      mkdir -p "$root$2"
      mount --bind "$1" "$root$2"
      shift 2
    done
    exec chroot "$root" "${@:2}"' - "$root" "${shared[@]}" -- \
    env --ignore-environment --chdir="$PWD" HOME=/root PATH=/usr/sbin:/usr/bin ${LANG:+LANG="$LANG"} \
    "${settings[@]}" bash -euo pipefail -c "$2"
}
