"""x' = -x + x^3 in closed form. It appends each request to the file in its first argument.

After $AFTER calls (default 0), and for $TIMES calls (default all), it misbehaves as $FAULT says.
"""

import json
import math
import os
import random
import subprocess
import sys
import time
from pathlib import Path

line = sys.stdin.read()
request = json.loads(line)
calls = Path(sys.argv[1])
with calls.open("a") as log:
    log.write(line)
late = len(calls.read_text().splitlines()) - int(os.environ.get("AFTER", 0))
fault = os.environ.get("FAULT") if 0 < late <= int(os.environ.get("TIMES", 999)) else None
chance = random.Random(request["seed"])
x = request["start"]["x"]

if fault == "crash":
    sys.exit("licence server down")
elif fault == "hang":
    helper = subprocess.Popen(["sleep", "60"])
    Path("helper.draft").write_text(str(helper.pid))
    Path("helper.draft").rename("helper.pid")
    helper.wait()
elif fault == "garbage":
    print("t,x\n0,0.1\n0.1,oops\n0.2,0.1")
    sys.exit()
elif fault == "flood":
    while True:
        sys.stdout.write("0,0\n" * 250_000)
elif fault == "meet":
    while len(calls.read_text().splitlines()) < 2:
        time.sleep(0.01)
elif fault == "ignore":
    x = 0.2
elif fault == "miss":
    x += chance.gauss(0.01, 0.02)

print("t,x")
for sample in range(round(request["horizon"] / request["dt"]) + 1):
    t = sample * request["dt"]
    square = x * x + (1 - x * x) * math.exp(2 * t)
    value = x / math.sqrt(square) if square > 0 else math.inf
    print(t, chance.gauss(value, 0.005), sep=",")
    if fault == "row":
        break
