"""Points generated calls at a real document, so that they get past its lookup."""

import os

import requests
import schemathesis

CONTENT = "# One\n\nAlpha\n\n- Beta\n\n| a | b |\n|---|---|\n| c | d |"
documents: dict[str, str] = {}


def call(name: str, **arguments: str) -> dict:
    headers = {"authorization": f"Bearer {os.environ['RELAY_TOKEN']}"}
    return requests.post(f"{os.environ['RELAY_URL']}/api/ops/{name}", json=arguments, headers=headers).json()


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict) -> None:
    if isinstance(case.body, dict) and isinstance(case.body.get("docId"), str):
        if case.path not in documents:
            documents[case.path] = call("create_document", content=CONTENT)["id"]
            call("generate_diagram", docId=documents[case.path], mermaid="graph TD; a --> b")
        case.body["docId"] = documents[case.path]
