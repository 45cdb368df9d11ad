#!/usr/bin/env python3
from humotion_ros.cli.main import main

raise SystemExit(main())
