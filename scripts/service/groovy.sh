# shellcheck shell=bash
# Only the interpreter, which the Groovy stages start themselves. Debian's launcher looks for the default Java.

install_groovy() {
  groovy --version >/dev/null 2>&1 || from_debian groovy default-jre-headless
}
