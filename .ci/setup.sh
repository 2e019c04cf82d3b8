# shellcheck shell=bash
# What the run scripts share: getting packages, building, and finding the build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/.build/release
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gtensor

# The python3 first on PATH may not be the distribution's, and then has no gi.
python=/usr/bin/python3
[[ -x $python ]] || python=python3
export PYTHONDONTWRITEBYTECODE=1

has_module() { "$python" -c "import $1"; }
has_typelib() { test -f "$(pkg-config --variable typelibdir gobject-introspection-1.0)/$1.typelib"; }
has_pixbuf_loader() { compgen -G "$(pkg-config --variable gdk_pixbuf_moduledir gdk-pixbuf-2.0)/*$1*"; }
has_gio_module() { compgen -G "$(pkg-config --variable giomoduledir gio-2.0)/*$1*"; }
has_gst_plugin() { test -f "$(pkg-config --variable pluginsdir gstreamer-1.0)/libgst$1.so"; }
has_library() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$1"* ]]; }
has_header() { cc -E -x c - <<<"#include <$1>"; }

# Each Debian package, and a command that works wherever its content is installed.
declare -A probes=(
  [adwaita-icon-theme]='test -d /usr/share/icons/Adwaita'
  [ccache]='command -v ccache'
  [clang]='command -v clang'
  [clang-format]='command -v clang-format'
  [clang-tidy]='command -v clang-tidy'
  [ca-certificates]="compgen -G '/etc/ssl/certs/*'"
  [dataset-fashion-mnist]='test -d /usr/share/datasets/fashion-mnist'
  [debootstrap]='command -v debootstrap'
  [espeak-ng]='command -v espeak-ng'
  [g++]='command -v c++'
  [gcc]='command -v cc'
  [gcc-aarch64-linux-gnu]='command -v aarch64-linux-gnu-gcc'
  [gettext]='command -v msgfmt'
  [gir1.2-adw-1]='has_typelib Adw-1'
  [gir1.2-gstreamer-1.0]='has_typelib Gst-1.0'
  [gir1.2-gtk-4.0]='has_typelib Gtk-4.0'
  [git]='command -v git'
  [gjs]='command -v gjs'
  [glib-networking]='has_gio_module gnutls'
  [gstreamer1.0-plugins-base]='has_gst_plugin playback'
  [gstreamer1.0-plugins-good]='has_gst_plugin wavparse'
  [gstreamer1.0-tools]='command -v gst-launch-1.0'
  [gtk-doc-tools]='command -v gtkdoc-scan'
  [iproute2]='command -v ip'
  [libarchive-dev]='pkg-config libarchive'
  [libc6-dev]='has_header stdio.h'
  [libc6-dev-arm64-cross]='test -f /usr/aarch64-linux-gnu/include/stdio.h'
  [libcairo2-dev]='pkg-config cairo'
  [libclang-rt-dev]='clang -E -x c - <<<"#include <sanitizer/asan_interface.h>"'
  [libdnnl-dev]='has_header oneapi/dnnl/dnnl.h'
  [libgdk-pixbuf-2.0-dev]='pkg-config gdk-pixbuf-2.0'
  [libgirepository1.0-dev]='pkg-config gobject-introspection-1.0'
  [libglib2.0-dev]='pkg-config gio-2.0'
  [libglib2.0-doc]='test -d /usr/share/gtk-doc/html/glib'
  [libgstreamer-plugins-base1.0-dev]='pkg-config gstreamer-app-1.0'
  [libjson-glib-dev]='pkg-config json-glib-1.0'
  [liblapack-dev]='pkg-config lapack'
  [libomp-dev]='clang -fopenmp -E -x c - <<<"#include <omp.h>"'
  [libonnx-testdata]='test -d /usr/share/libonnx-testdata'
  [libopenblas0-pthread]='has_library libopenblas'
  [libpng-dev]='pkg-config libpng'
  [libprotobuf-c-dev]='pkg-config libprotobuf-c'
  [librsvg2-common]='has_pixbuf_loader svg'
  [libsoup-3.0-dev]='pkg-config libsoup-3.0'
  [libtiff-dev]='pkg-config libtiff-4'
  [llvm]='command -v llvm-symbolizer'
  [locales]='test -f /usr/share/i18n/locales/de_DE'
  [man-db]='command -v man'
  [meson]='command -v meson'
  [ninja-build]='command -v ninja'
  [node-typescript]='command -v tsc'
  [pkgconf]='command -v pkg-config'
  [protobuf-c-compiler]='command -v protoc-c'
  [python-gi-dev]='pkg-config pygobject-3.0'
  [python3-cairo]='has_module cairo'
  [python3-dev]='pkg-config python3'
  [python3-gi]='has_module gi'
  [python3-mypy]='has_module mypy'
  [python3-numpy]='has_module numpy'
  [python3-pil]='has_module PIL'
  [python3-pytest]='has_module pytest'
  [python3-venv]='has_module ensurepip'
  [qemu-user-static]='command -v qemu-aarch64-static'
  [shellcheck]='command -v shellcheck'
  [valac]='command -v valac'
  [xauth]='command -v xauth'
  [xvfb]='command -v xvfb-run'
)

# shellcheck disable=SC2034 # for the scripts that read this file
build_packages=(gcc libc6-dev meson ninja-build pkgconf gettext libglib2.0-dev libjson-glib-dev
  libgdk-pixbuf-2.0-dev libpng-dev libtiff-dev libdnnl-dev libgirepository1.0-dev valac libarchive-dev
  libprotobuf-c-dev protobuf-c-compiler python3-dev python-gi-dev libsoup-3.0-dev glib-networking
  liblapack-dev libopenblas0-pthread libgstreamer-plugins-base1.0-dev gstreamer1.0-plugins-base
  gstreamer1.0-plugins-good)

# What the README's pip command needs besides. Without the distribution's pycairo, which its
# PyGObject asks for, pip would compile one.
# shellcheck disable=SC2034
pip_packages=(python3-venv python3-cairo)

fail() {
  echo "$*" >&2
  exit 1
}

has_package() { eval "${probes[$1]}" &>/dev/null; }
has_apt() { command -v apt-get &>/dev/null; }

# Installs the packages that are missing on Debian or Ubuntu, and names them elsewhere.
need_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    has_package "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  has_apt || fail "Please install these, by their Debian names: ${missing[*]}"
  echo "Installing: ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo &>/dev/null || fail "Please run as root: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Keeps the conda-forge environment of a specification file in the user's cache, and prints where.
need_environment() {
  local prefix
  prefix=$cache/$(basename "$1" .yml)
  if ! cmp -s "$1" "$prefix/specification.yml"; then
    command -v micromamba &>/dev/null || fail "Please install micromamba, to get what $1 lists."
    echo "Installing what $1 lists into $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --file "$1" >&2 || exit
    cp "$1" "$prefix/specification.yml"
  fi
  echo "$prefix"
}

# sources [PATTERN...] lists the checkout's files, new ones included.
sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$output"
}

# configure FOLDER [OPTION...] looks for dependencies anew, since packages may have come.
configure() {
  local again=()
  [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
  quietly meson setup "${again[@]}" "${@:2}" "$1" "$root"
}

# build_target TARGET... builds, and lets Python and GJS find the result.
build_target() {
  echo "Building in $build" >&2
  configure "$build"
  quietly ninja -C "$build" "$@"
  export GI_TYPELIB_PATH=$build/introspection${GI_TYPELIB_PATH:+:$GI_TYPELIB_PATH}
  export LD_LIBRARY_PATH=$build/gtensor${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
