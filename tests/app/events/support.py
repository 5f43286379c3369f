TIME = "2025-01-31T09:30:00Z"


def event(user="ann", item="a", type="view", **fields):
    return {"user": user, "item": item, "type": type, **fields}


def send(client, *events):
    reply = client.post("/v1/events", json={"events": events}).raise_for_status().json()
    return reply["added"], reply["unchanged"]


def stored(client, user):
    return client.get("/v1/events", params={"user": user, "n": 1000}).raise_for_status().json()["events"]


def items_of(client, user):
    return "".join(each["item"] for each in stored(client, user))


def counts(admin):
    return {each["type"]: each["count"] for each in admin.get("/v1/admin/event-types").json()["event_types"]}
