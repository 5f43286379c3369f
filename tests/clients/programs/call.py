"""Makes the one call that its argument describes, and prints what came of it. Waits are noted, not waited."""

import json
import pickle
import sys
import time

from foretaste_client import Foretaste, ForetasteError

order = json.loads(sys.argv[1])
waits = []
time.sleep = waits.append
try:
    with Foretaste(order["url"], order["key"], **order["options"]) as client:
        outcome = {"reply": getattr(client, order["method"])(*order["args"], **order["query"] or {})}
except ForetasteError as error:
    outcome = {"error": type(error).__name__, **vars(pickle.loads(pickle.dumps(error)))}
except ValueError as error:
    outcome = {"error": "misuse", "detail": str(error)}
unchanged = order == json.loads(sys.argv[1])
print(json.dumps(outcome | {"waits": waits, "arguments_unchanged": unchanged}))
