import sys

from skewcast.cli import main

sys.exit(main())
