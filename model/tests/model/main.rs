//! The model's behaviour, against a small catalog of made-up stages.

mod assist;
mod comparing;
mod editing;
mod fragments;
mod notifications;
mod rules;
mod secrets;
mod testing;
mod text;
mod validation;

use millrace_model::{Catalog, Pipeline};
use serde_json::{Value, json};

fn field(name: &str, kind: Value, more: Value) -> Value {
    let mut field = json!({ "name": name, "label": name, "help": "", "kind": kind });
    field.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    field
}

fn definition(stage_type: &str, role: &str, outputs: Value, fields: Value) -> Value {
    json!({
        "type": stage_type, "label": stage_type.to_uppercase(), "summary": "", "help": "", "role": role,
        "library": "test", "icon": "", "outputs": outputs, "fields": fields,
    })
}

fn catalog() -> Catalog {
    let of = |kind: &str| json!({ "type": kind });
    let modes = json!([{ "value": "open", "label": "" }, { "value": "login", "label": "" }]);
    let read = json!([
        field("host", of("text"), json!({ "required": true, "address": true })),
        field("batch", json!({ "type": "integer", "min": 1, "max": 100 }), json!({ "default": 10 })),
        field("mode", json!({ "type": "choice", "options": modes }), json!({ "default": "open" })),
        field("key", of("secret"), json!({ "required": true, "when": [{ "field": "mode", "any_of": ["login"] }] })),
    ]);
    let condition = field("condition", json!({ "type": "expression", "scope": "record" }), json!({ "required": true }));
    let columns = json!([field("output", of("output_name"), json!({ "required": true })), condition]);
    let route = json!([field("routes", json!({ "type": "table", "columns": columns }), json!({}))]);
    let per_row = json!({ "type": "per_row", "table": "routes", "column": "output", "last": "default" });
    let paths = json!([field("fields", json!({ "type": "list", "item": of("field_path") }), json!({}))]);
    serde_json::from_value(json!({
        "stages": [
            definition("read", "origin", of("one"), read),
            definition("route", "processor", per_row, route),
            definition("change", "processor", of("one"), paths),
            definition("write", "destination", of("none"), json!([])),
        ],
        "pipeline_settings": [],
        "functions": [{ "name": "record:value", "parameters": ["path"], "summary": "", "scope": "record" }],
        "constants": [{"name": "HOURS", "only_in": "start"}],
        "unsupported_functions": ["vault:read"],
    }))
    .unwrap()
}

/// A pipeline from the YAML that follows its name.
fn pipeline(yaml: &str) -> Pipeline {
    Pipeline::from_text(&format!("format: 1\nname: Test\n{yaml}")).unwrap()
}

const ROUTED: &str = "
stages:
  - {id: in, type: read, settings: {host: db}}
  - id: split
    type: route
    inputs: [in]
    settings:
      routes: [{output: '1', condition: '${record:value(\"/a\") > 1}'}, {output: '2', condition: '${true}'}]
  - {id: tidy, type: change, inputs: [split.1]}
  - {id: out, type: write, inputs: [tidy, split.2, split.default]}
";
