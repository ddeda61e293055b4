#!/usr/bin/env bash
# Unpacks the node's programs, and those of the stand-in images, into a folder. It installs and starts no service.
#
#   tools.sh FOLDER
set -euo pipefail
tools=${1:?name a folder}
debs=(containerd runc containernetworking-plugins busybox-static iproute2 libbpf1 libelf1
  nftables libnftables1 libnftnl11 libmnl0 libjansson4 libxtables12 libedit2)
conda=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd coredns crane
  nodejs=24 prometheus redis-server=8 restic jq seaweedfs)

mkdir -p "$tools"
# Two checkouts may start at once.
exec 9>"$tools/lock" && flock 9
[[ ! -e $tools/complete ]] || exit 0
rm -rf "$tools"/{apt,debian,conda}
mkdir -p "$tools"/apt/lists/partial
cd "$tools/apt"
apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
"${apt[@]}" update
"${apt[@]}" download "${debs[@]}"
for package in *.deb; do dpkg -x "$package" "$tools/debian"; done
cd "$tools" && rm -rf apt
micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge "${conda[@]}"
touch complete
