# shellcheck shell=bash
# What the installation tests share. Each works in a scratch folder outside the checkout.
#
# A build two folders below the sources, with --werror, has the commands of .build/release, and so
# gets its objects from ccache.

# shellcheck source=.ci/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/setup.sh"

# What examples/run installs; then what the manual names for a git URL, GJS, the reference and
# captions; then the data of a German locale.
need_packages "${build_packages[@]}" "${pip_packages[@]}" git gjs gtk-doc-tools libglib2.0-doc \
  gstreamer1.0-tools locales
unset GI_TYPELIB_PATH LD_LIBRARY_PATH PYTHONPATH GTENSOR_LOCALEDIR

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
repository=$scratch/repository
model=$scratch/examples/data/fashion/model.onnx

# Commits the working tree to a repository of its own, since the checkout may be shallow or edited,
# and enters a copy of the examples.
prepare() {
  git init --quiet --initial-branch main "$repository"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --create --null --files-from - --ignore-failed-read | tar -C "$repository" --extract
  git -C "$repository" add --all
  git -C "$repository" -c user.name=test -c user.email= -c commit.gpgSign=false commit --quiet --message Snapshot
  cp -r "$repository/examples" "$scratch"
  cd "$scratch/examples" || exit
}

# expect_bag COMMAND... runs a classifier.
expect_bag() {
  local best
  best=$("$@" "$model" "$scratch/examples/data/samples/bag.png" | sed -n 2p)
  echo "${*##*/}: $best"
  [[ $best == *Bag ]] || fail "The classifier is wrong."
}

# expect_command PATH runs the gtensor command, which must find its library by itself.
expect_command() {
  [[ $("$1" info "$model") == *logits* ]] || fail "$1 does not describe the model."
}

# expect_download COMMAND... runs a program that must find the hub's module, and fetch from a mock.
expect_download() {
  "$python" "$root/tests/install/download.py" "$@" || fail "$1 does not download."
}

# For expect_download, as the code of `python -c`.
# shellcheck disable=SC2034
fetch_in_python='import sys, gtensor; from gi.repository import GTensor; GTensor.Hub().fetch(sys.argv[1], None)'

# expect_inverse PYTHON must find the module that links LAPACK.
expect_inverse() {
  "$@" -c 'import gtensor; assert gtensor.linalg.inv(gtensor.eye(2) * 4).tolist() == [[0.25, 0], [0, 0.25]]'
}

# expect_speech PATH has the gtensor command find the module that links GStreamer.
expect_speech() {
  local models=$root/tests/tasks/models word
  word=$(printf 'z%.0s' {1..200})
  "$1" speak "$models/voice" "Hi! $word! $word! So!" --output "$scratch/a.flac"
  [[ $("$1" transcribe "$models/whisper" "$scratch/a.flac") == Hello* ]] || fail "$1 does not transcribe."
}

# expect_captions LIBDIR has GStreamer load the plugin, which must find the library by itself.
expect_captions() {
  local output
  output=$(GST_PLUGIN_PATH=$1/gstreamer-1.0 GST_REGISTRY=$scratch/registry gst-inspect-1.0 gtensorcaptions 2>&1) || fail "$output"
  [[ $output == *"$1/gstreamer-1.0/libgstgtensor.so"* ]] || fail "GStreamer took another plugin: $output"
}

# expect_german PATH has the library fail in the gtensor command.
expect_german() {
  local english german
  # Gettext heeds LANGUAGE only in a locale other than C.
  [[ -d $scratch/de_DE.UTF-8 ]] || localedef -i de_DE -f UTF-8 "$scratch/de_DE.UTF-8"
  english=$(LC_ALL=C "$1" info data/README.md 2>&1) || true
  german=$(LOCPATH=$scratch LC_ALL=de_DE.UTF-8 LANGUAGE=de "$1" info data/README.md 2>&1) || true
  echo "$german"
  [[ $english == *"ONNX model"* && $german == *ONNX-Modell* ]] || fail "That is no translation of: $english"
}
