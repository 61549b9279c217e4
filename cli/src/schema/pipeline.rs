//! What the document's types leave open and the catalog tells: the types of stages, and every form of settings.

use millrace_model::{Catalog, EngineType, FORMAT, FRAGMENT_TYPE, RuleKind, StageDefinition, notifications};
use serde_json::{Value, json};

use super::{reference, settings};
use crate::output::word;

/// As in `acme@1.2.0/initials`. Whatever engine has the library judges such a stage.
const CUSTOM_TYPE: &str = "^[^@/]+@[^/]+/.+$";

pub fn describe(definitions: &mut Value, catalog: &Catalog) {
    let catalogs = || std::iter::once(catalog).chain(&catalog.others);
    for catalog in catalogs() {
        definitions[stage_name(catalog.engine)] = stage(catalog);
    }
    let pipeline = &mut definitions["Pipeline"];
    pipeline["allOf"] = catalogs().map(of_engine).collect();
    let properties = &mut pipeline["properties"];
    properties["format"] = json!({"const": FORMAT, "description": "The version of the document's format."});
    properties["parameters"]["additionalProperties"] = json!({"type": settings::TEXT_TYPES});
    properties["notifications"] = settings::form(&notifications::fields());
    let rule = |kind: RuleKind| {
        when("kind", &word(&kind), json!({"properties": {"settings": settings::form(&kind.fields())}}))
    };
    definitions["Rule"]["allOf"] = RuleKind::ALL.map(rule).into();
}

fn of_engine(catalog: &Catalog) -> Value {
    let stage = reference(&stage_name(catalog.engine));
    let form = settings::form(&catalog.pipeline_settings);
    let then = json!({"properties": {"settings": form, "stages": {"items": stage}, "test_origin": stage}});
    let mut schema = when("engine", &word(&catalog.engine), then);
    if catalog.engine == EngineType::default() {
        schema["if"]["required"] = json!([]);
    }
    schema
}

fn stage(catalog: &Catalog) -> Value {
    let known = catalog.stages.iter().map(|definition| (definition.stage_type.as_str(), definition.summary.as_str()));
    let types = settings::choice(known.chain([(FRAGMENT_TYPE, "Stands for the stages of a fragment.")]));
    let stage_type = json!({"if": {"type": "string", "pattern": CUSTOM_TYPE}, "else": types});
    let by_type: Value = catalog.stages.iter().map(of_stage_type).collect();
    // An imported stage that Millrace lacks keeps its own type and settings.
    json!({"if": {"required": ["foreign"]}, "else": {"properties": {"type": stage_type}, "allOf": by_type}})
}

fn of_stage_type(StageDefinition { stage_type, help, fields, .. }: &StageDefinition) -> Value {
    let mut form = settings::form(fields);
    form["description"] = json!(help);
    let required = if fields.iter().any(settings::is_always_required) { json!(["settings"]) } else { json!([]) };
    when("type", stage_type, json!({"properties": {"settings": form}, "required": required}))
}

fn when(key: &str, value: &str, then: Value) -> Value {
    json!({"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": then})
}

fn stage_name(engine: EngineType) -> String {
    format!("{}_stage", word(&engine))
}
