"""Work for the pool's tests, in a module that a spawned process can import."""

import os
import time

from xlfit.batch.pool import MOST_MEMORY
from xlfit.errors import InputError
from xlfit.text import Text


def act(path):
    match path.name:
        case "die":
            os._exit(3)
        case "hang":
            time.sleep(100)
        case "swell":
            return len(bytes(2 * MOST_MEMORY))
        case "refuse":
            raise InputError(Text("no good", "不行"))
        case "fault":
            return {}["fault"]
        case "absent":
            return path.read_bytes()
        case "pid":
            return os.getpid()
    return path.name.upper()
