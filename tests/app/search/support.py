def ids(reply):
    return [each["item"] for each in reply["items"]]


def counts(reply, name):
    return {each["value"]: each["count"] for each in reply["facets"][name]}
