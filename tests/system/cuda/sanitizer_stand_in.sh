#!/usr/bin/env bash
# Stands in for compute-sanitizer where there is no card. It runs the program, and writes a log in that tool's form,
# with the fault that $STAND_IN_FINDS names. The same test runs under the real tool on a card.
while [[ $1 == --* ]]; do
  [[ $1 == --tool ]] && tool=$2
  [[ $1 == --log-file ]] && log=$2
  shift 2
done
{
  echo "COMPUTE-SANITIZER"
  case $tool:${STAND_IN_FINDS:-} in
    racecheck:race) printf '%s\n' "Error: Potential RAW hazard detected at __shared__ 0x480 in block (0,0,0) :" \
      "    Write Thread (32,0,0) at void filters::fir<(int)1, float>(const T2 *, T2 *, T2, int)+0x2c0 in fir.cu:11" "" ;;
    memcheck:read) printf '%s\n' "Invalid __global__ read of size 4 bytes" \
      "    at void filters::fir<(int)1, float>(const T2 *, T2 *, T2, int)+0x140 in fir.cu:10" "" ;;
  esac
  case $tool:${STAND_IN_FINDS:-} in
    racecheck:race | racecheck:unlisted) echo "RACECHECK SUMMARY: 1 hazard displayed (8 errors, 0 warnings)" ;;
    memcheck:read) echo "ERROR SUMMARY: 1 error" ;;
    *) echo "ERROR SUMMARY: 0 errors" ;;
  esac
} | sed 's/^/========= /' >"$log"
exec "$@"
