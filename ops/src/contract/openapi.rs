//! The contract as the HTTP API describes it.

use serde_json::{Value, json};

use super::IDEMPOTENCY_KEY;
use crate::{CATALOGUE, Context, Definition, Effect, Signature};

/// The operations that this caller may run.
pub fn directory(context: &Context) -> Value {
    let entry = |it: &Definition| {
        let (info, Signature { description, schema, .. }) = (it.info, it.signature());
        json!({
            "name": info.name, "tool": info.tool_name(), "title": info.title, "description": description,
            "group": info.group.to_string(), "scope": info.scope, "readOnly": info.is_read(),
            "destructive": info.effect == Effect::Destroys, "idempotent": info.takes_key(), "input": schema,
        })
    };
    let operations = CATALOGUE.iter().filter(|it| context.may_run(it.info)).map(entry);
    json!({ "operations": Value::from_iter(operations), "mcpUrl": context.services.authority.settings.resource })
}

/// The OpenAPI 3.1 document.
pub fn openapi() -> Value {
    let paths = CATALOGUE
        .iter()
        .map(|it| (format!("/api/ops/{}", it.info.name), json!({ "post": operation(it) })));
    let text = json!({ "type": "string" });
    let refusal = json!({
        "type": "object", "required": ["error"], "properties": { "error": text, "code": text, "message": text },
    });
    let key = json!({
        "name": "Idempotency-Key", "in": "header", "description": "The same call with the same key is made only once.",
        "schema": { "type": "string", "pattern": "^[A-Za-z0-9_.:~-]{1,255}$" },
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Remora", "version": env!("CARGO_PKG_VERSION"), "license": { "name": "MIT", "identifier": "MIT" } },
        "security": [{ "token": [] }],
        "paths": Value::from_iter(paths),
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "parameters": { "IdempotencyKey": key },
            "responses": { "Refusal": with_json("The call was refused, and wrote nothing.", refusal) },
        },
    })
}

fn with_json(description: &str, schema: Value) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}

fn operation(definition: &Definition) -> Value {
    let (info, Signature { description, schema, .. }) = (definition.info, definition.signature());
    let (mut arguments, mut result) = (Value::from(schema.clone()), (definition.result_schema)());
    arguments["properties"].as_object_mut().map(|it| it.shift_remove(IDEMPOTENCY_KEY));
    if info.is_suggestible {
        result["properties"]["suggestionId"] = json!({ "type": "string" });
    }
    let mut body = with_json("The arguments.", arguments);
    body["required"] = true.into();
    let key = info.takes_key().then(|| json!({ "$ref": "#/components/parameters/IdempotencyKey" }));
    json!({
        "operationId": info.name, "summary": info.title, "description": description, "tags": [info.group.to_string()],
        "x-read-only": info.is_read(), "parameters": Value::from_iter(key), "requestBody": body,
        "responses": { "200": with_json("The result.", result), "default": { "$ref": "#/components/responses/Refusal" } },
    })
}
