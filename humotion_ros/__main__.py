"""`python -m humotion_ros` is the humotion command."""

import sys

from humotion_ros.cli.main import main

sys.exit(main())
