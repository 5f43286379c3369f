"""Finds the changes between two OpenAPI documents that would break a client of the older one.

The new server must accept every old request, and the old client every new reply. So one subtype check
serves both, in opposite directions.
"""

from math import inf

_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_EXACT = ("pattern", "format", "multipleOf", "uniqueItems", "allOf", "not", "prefixItems", "propertyNames")


def breaking_changes(old, new):
    found = []
    requests, replies = _Check(old, new, is_request=True), _Check(new, old, is_request=False)
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            route = f"{method.upper()} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                found.append(f"{route}: removed")
                continue
            found += requests.misfits(_inputs(before), _inputs(after), route)
            for status, reply in before["responses"].items():
                where = f"{route} {status}"
                if status not in after["responses"]:
                    found.append(f"{where}: removed")
                    continue
                found += replies.misfits(_contents(after["responses"][status]), _contents(reply), where)
    return sorted(set(found))


def _contents(reply):
    schemas = {media: each.get("schema", {}) for media, each in reply.get("content", {}).items()}
    return {"properties": schemas, "required": list(schemas)}


def _inputs(operation):
    """The parameters and the body as the fields of one object."""
    inputs = {f"{each['in']}:{each['name']}": each for each in operation.get("parameters", [])}
    if body := operation.get("requestBody"):
        inputs["body"] = body | {"schema": _contents(body) | {"required": []}}
    return {
        "properties": {name: each["schema"] for name, each in inputs.items()},
        "required": [name for name, each in inputs.items() if each.get("required")],
    }


def _alternatives(schema, document):
    """Each branch of a union, with the name of the component that it is, if any."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        target = document["components"]["schemas"][name] | {k: v for k, v in schema.items() if k != "$ref"}
        return [(each, inner or name) for each, inner in _alternatives(target, document)]
    rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return [each for branch in branches for each in _alternatives(rest | branch, document)]
    return [(schema, None)]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _takes_type(taken, sent):
    return taken.get("type") in (None, sent.get("type"), "number" if sent.get("type") == "integer" else None)


class _Check:
    def __init__(self, sender, receiver, *, is_request):
        self.sender, self.receiver, self.is_request = sender, receiver, is_request

    def misfits(self, sent, taken, where):
        """How a value of the schema `sent` may fail the schema `taken`."""
        found = []
        for one, name in _alternatives(sent, self.sender):
            tries = [
                list(self._compare(one, other, (other_name, name)[self.is_request] or where))
                for other, other_name in _alternatives(taken, self.receiver)
                if _takes_type(other, one)
            ]
            found += min(tries, key=len, default=[f"{where}: type {one.get('type', 'any')} does not fit"])
        return found

    def _compare(self, sent, taken, where):
        changed = [key for key in _UPPER if sent.get(key, inf) > taken.get(key, inf)]
        changed += [key for key in _LOWER if sent.get(key, -inf) < taken.get(key, -inf)]
        changed += [key for key in _EXACT if key in taken and sent.get(key) != taken[key]]
        if (allowed := _values(taken)) and not set(_values(sent) or [object()]) <= set(allowed):
            changed.append("enum")
        yield from (f"{where}: {key} changed" for key in changed)
        for key in ("items", "additionalProperties"):
            if isinstance(taken.get(key), dict) and sent.get(key) is not False:
                inner = sent.get(key)
                yield from self.misfits(inner if isinstance(inner, dict) else {}, taken[key], f"{where}[]")

        sent_fields, taken_fields = sent.get("properties", {}), taken.get("properties", {})
        for name in sent_fields if self.is_request else taken_fields:
            if name in sent_fields and name in taken_fields:
                yield from self.misfits(sent_fields[name], taken_fields[name], f"{where}.{name}")
            else:
                yield f"{where}.{name}: removed"
        for name in set(taken.get("required", [])) - set(sent.get("required", [])):
            if self.is_request or name in sent_fields:
                yield f"{where}.{name}: {'newly required' if self.is_request else 'may be absent'}"
