import sys

from av_tracker.cli.main import main

sys.exit(main())
