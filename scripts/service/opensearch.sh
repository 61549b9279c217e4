# shellcheck shell=bash disable=SC2154 # scripts/services sets the variables.

install_opensearch() {
  from_conda opensearch opensearch
}
