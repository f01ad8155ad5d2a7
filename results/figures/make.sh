#!/bin/sh
# Makes the figures in this folder. The trainability map trains for minutes, unless its results are there already.
#
# Usage: results/figures/make.sh [GRADSWEEP [RESULTS_FOLDER]]
set -eu
here=$(dirname "$0")
gradsweep=${1:-gradsweep}
results=${2:-$here/..}

# An experiment, and the names of its figures to keep.
keep() {
    name=$(basename "$1")
    "$gradsweep" run --quiet "$here/../../experiments/$1.toml" --out "$results/$name" >/dev/null
    shift
    for figure; do
        cp "$results/$name/figures/$figure.svg" "$here/$name-$figure.svg"
    done
}

keep tutorial_a_two_inputs predictions curves
keep tutorial_a_more_inputs curves convergence
keep tutorial_b_truth_table predictions weights
keep tutorial_d_simplest_network curves
keep nielsen_slow_neuron predictions
keep d2l_momentum curves
keep mazur_backpropagation curves
keep input_size heat-map axis-train-learning_rate
keep long/trainability heat-map
