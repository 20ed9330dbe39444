#!/bin/sh
# A service's deploy job, for any CI system: pipeline.sh MUTATORS MANIFESTS NAMESPACE > release.yaml
#
# Keep release.yaml as the job's artifact and apply that. A rollback then brings
# back exactly these containers.
set -eu

# Fail here, with every reason, rather than at admission.
krispr check --mutators "$1" --namespace "$3" "$2" >&2

# The commit's time as the stamp makes a second run of this job give the same
# bytes, so it restarts nothing.
krispr mutate --mutators "$1" --namespace "$3" --now git --strict "$2"
