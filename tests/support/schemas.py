import json

import jsonschema

from tests.support.vaults import ROOT


def check_against(schema, value):
    def closed(part):
        """So that a field missing from the schema fails too."""
        return part | {"additionalProperties": False} if "required" in part else part

    text = (ROOT / "schemas" / f"{schema}.schema.json").read_text(encoding="utf-8")
    jsonschema.validate(value, json.loads(text, object_hook=closed))
