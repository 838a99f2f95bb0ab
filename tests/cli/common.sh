# shellcheck shell=bash
# What the scripts of this folder share. Sourcing it moves to an empty folder. CTest names the program in $ADGEN.

fail() {
  echo "FAILED at line ${BASH_LINENO[-3]}: $1" >&2
  head -n 40 "$scratch/out" "$scratch/err" >&2
  exit 1
}

# usage: exits STATUS ARGUMENT...
exits() {
  local status=0
  "$ADGEN" "${@:2}" >"$scratch/out" 2>"$scratch/err" || status=$?
  ((status == $1)) || fail "adgen ${*:2} exits with $status, not $1"
}

has() { grep -qE -- "$2" "$1" || fail "$1 lacks '$2'"; }
prints() { has "$scratch/out" "$1"; }
reports() { has "$scratch/err" "$1"; }
holds() { "$@" || fail "$*"; }
not() { ! "$@"; }

# usage: kernel VALUE
kernel() {
  printf '%s\n' '__global__ void scale(const float* x, float* y, int n) {' '  const int i = threadIdx.x;' \
    "  if (i < n) y[i] = $1;" '}'
}

reverse='in(x) out(y) size(x: n, y: n)'
check='grid(1) block(8) let(n = 7)'
annotated() {
  printf '#pragma adgen %s\n' "reverse $reverse" "check $check"
  kernel "$1"
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work"
cd "$scratch/work" || exit

# usage: copy_project NAME
copy_project() { cp -r "$here/projects/$1/." .; }
