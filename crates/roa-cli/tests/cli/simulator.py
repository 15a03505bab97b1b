"""x' = -x + x^3 in closed form. It appends each request to the file in its first argument.

After $AFTER calls (default 0), and for $TIMES calls (default all), it misbehaves as $FAULT says.
"""

import json
import math
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

HELPER = """
import signal, sys, time
if sys.argv[1] == "deaf":
    signal.signal(signal.SIGTERM, lambda *_: open("asked", "w").close())
print(flush=True)
time.sleep(90)
"""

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
elif fault in ("hang", "deaf", "leave"):
    helper = subprocess.Popen([sys.executable, "-Sc", HELPER, fault], stdout=subprocess.PIPE)
    helper.stdout.readline()
    Path("helper.draft").write_text(str(helper.pid))
    Path("helper.draft").rename("helper.pid")
    if fault != "leave":
        helper.wait()
elif fault == "relay":
    relay = subprocess.Popen(["sh", "-c", "sleep 0.2; cat"], stdin=subprocess.PIPE, text=True)
    sys.stdout = relay.stdin
elif fault == "hangup":
    os.kill(os.getpid(), signal.SIGHUP)
elif fault == "question":
    Path("/dev/tty").read_text()
elif fault == "password":
    subprocess.run("stty -echo < /dev/tty", shell=True)
elif fault == "launcher":
    signal.signal(signal.SIGTTIN, lambda *_: None)
    subprocess.run(["cat", "/dev/tty"])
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
elif fault == "drop":
    x = float(os.environ["START"])
elif fault == "miss":
    x += chance.gauss(0.01, 0.02)

print("t,x")
for sample in range(round(request["horizon"] / request["dt"]) + 1):
    t = sample * request["dt"]
    square = x * x + (1 - x * x) * math.exp(2 * t)
    value = x / math.sqrt(square) if square > 0 else math.inf
    if fault == "drop" and sample == 0:
        value = request["start"]["x"]
    print(t, chance.gauss(value, 0.005), sep=",")
    if fault == "row":
        break
