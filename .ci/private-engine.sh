# The engine that with-docker starts where none answers. Simultaneous users share it, and the
# last one to leave stops it. Its images stay in the store for the next time.

[ "$(id -u)" = 0 ] || fail "no Docker engine answers, and only root can start one."
store=${CALLBENCH_ENGINE_STORE:-/var/cache/callbench}
mkdir -p "$store/client/cli-plugins"
builder=unix://$store/builder.sock
export DOCKER_HOST=unix://$store/docker.sock DOCKER_CONFIG=$store/client
export DOCKER_BUILDKIT=0 CALLBENCH_BUILD_NETWORK=host
unset DOCKER_CONTEXT DOCKER_TLS_VERIFY

# Every user holds `users` shared; whoever starts or stops the engine holds `turn`.
exec {users}>"$store/users.lock" {turn}>"$store/turn.lock"

install_tools() {
    local packages=(docker.io containerd runc tini iptables iproute2 mmdebstrap)
    if [ "$(dpkg-query -Wf '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u)" != installed ]
    then
        apt-get update -qq || true  # An unrelated source may be out of reach.
        # SYSTEMD_OFFLINE keeps the package from starting an engine on the machine's network.
        SYSTEMD_OFFLINE=1 DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
            install -qq --no-install-recommends "${packages[@]}" ||
            fail "Docker could not be installed."
    fi
    # Debian 12 has only the first Compose, which cannot wait for a healthy stack.
    if ! docker compose version >/dev/null 2>&1; then
        micromamba create -qy -p "$store/compose" -c conda-forge docker-compose ||
            fail "Compose could not be installed; install micromamba or the Compose plugin."
        ln -sf "$store/compose/bin/docker-compose" "$DOCKER_CONFIG/cli-plugins/"
    fi
}

# The engine for building shares the machine's network, to download packages, and changes nothing
# in it. The engine for calls makes bridges and firewall rules, in a network namespace of its own.
start_engine() {
    local spaces=(--mount) setup='mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /opt'
    # Containers go right under the caller's cgroup, where their CPU shares count against its work.
    local options=(--data-root "$store/data" --pidfile "$store/docker.pid" --host "$DOCKER_HOST"
        --cgroup-parent . --bridge none)
    if [ "$DOCKER_HOST" = "$builder" ]; then
        # Without a bridge, an engine deletes docker0.
        [ ! -e /sys/class/net/docker0 ] || fail "this machine has an engine of its own; start that."
        options+=(--iptables=false --ip-forward=false --ip-masq=false)
    else
        spaces+=(--net)
        setup+=' && ip link set lo up'
    fi
    # An engine restores the networks that it knew, and crashes on one that was half removed.
    rm -rf "$store/docker.pid" "$store/data/network"
    setsid flock "$store/engine.lock" unshare "${spaces[@]}" sh -c "$setup"' && exec dockerd "$@"' \
        - "${options[@]}" </dev/null >"$store/engine.log" 2>&1 {users}>&- {turn}>&- &
    for _ in {1..300}; do
        answers && return
        sleep 0.1
    done
    fail "the engine did not start; see $store/engine.log."
}

stop_engine() {
    flock --nonblock "$store/engine.lock" true && return
    kill "$(<"$store/docker.pid")"
    flock --wait 30 "$store/engine.lock" true
}

# The private engine reaches no registry, so the base images come from Debian's packages.
import_bases() {
    local suite mirror
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    for suite in $(sed -n 's/^ARG BASE=debian://p' "$root"/testbed/images/*/Dockerfile); do
        docker image inspect "debian:$suite" >/dev/null 2>&1 && continue
        mmdebstrap --quiet --variant=apt "$suite" "$store/base.tar" "$mirror"
        docker import "$store/base.tar" "debian:$suite"
        rm "$store/base.tar"
    done
}

# Only a Dockerfile's own steps download anything. The engine for calls can build all the rest.
download_layers() {
    local stamp
    stamp=$store/data/built-$(cat "$root"/testbed/images/*/Dockerfile | sha256sum | cut -c1-16)
    [ -e "$stamp" ] && return
    local -x DOCKER_HOST=$builder
    start_engine
    import_bases
    build_images
    stop_engine
    rm -f "$store"/data/built-*
    touch "$stamp"
}

remove_stacks() {
    docker ps -aq | xargs -r docker rm -f || true
    for kind in network volume; do docker $kind prune -f || true; done
} >/dev/null

join_engine() {
    flock "$turn"
    flock --shared "$users"
    install_tools
    if ! answers; then
        stop_engine # A killed user may have left the engine for building.
        download_layers
        start_engine
        remove_stacks # Those of an engine that died have lost their networks.
    fi
    build_images
    flock --unlock "$turn"
} >&2

leave_engine() {
    flock "$turn"
    flock --nonblock "$users" || return 0
    if answers; then
        remove_stacks
        docker image prune -f || true
    fi
    stop_engine || true
} >/dev/null
