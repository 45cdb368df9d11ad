"""Speed and accuracy. docs/benchmarks.md has the commands and the results."""

from humotion_ros.one_core import use_one_core

use_one_core()
