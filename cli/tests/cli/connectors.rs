//! What a hub has to get right for every connector.

use millrace_model::connection::ConnectionValues;
use millrace_model::{Field, Kind, Pipeline, Settings, Stage, secrets};
use millrace_stage::Registry;
use serde_json::{Value, json};

/// Settings with `text` in each place for a secret, and how many those are.
fn planted(fields: &[Field], text: &str) -> (Settings, usize) {
    let plant = |field: &Field| match &field.kind {
        Kind::Secret => Some((json!(text), 1)),
        Kind::List { item } if **item == Kind::Secret => Some((json!([text]), 1)),
        Kind::Table { columns } => Some(planted(columns, text)).map(|(row, count)| (json!([row]), count)),
        _ => None,
    };
    let places: Vec<(String, (Value, usize))> =
        fields.iter().filter_map(|field| Some((field.name.clone(), plant(field)?))).collect();
    let count = places.iter().map(|(_, (_, count))| count).sum();
    (places.into_iter().map(|(name, (value, _))| (name, value)).collect(), count)
}

#[test]
fn every_secret_of_every_stage_and_connection_is_found_also_behind_a_parameter() {
    let registry = Registry::new(crate::stages::all());
    let catalog = registry.catalog();
    for connection in &catalog.connections {
        let (settings, count) = planted(&connection.fields, "planted");
        let values = ConnectionValues { connection_type: connection.connection_type.clone(), settings };
        assert_eq!(secrets::slots(&values.as_document(), catalog).len(), count, "{}", connection.label);
        assert_eq!(ConnectionValues::from_document(values.as_document()), values);
    }
    for definition in &catalog.stages {
        let found = |settings: Settings| {
            let stage = Stage { settings, ..Stage::new("it", &definition.stage_type) };
            let mut pipeline = Pipeline { stages: vec![stage], ..Pipeline::new("Planted") };
            pipeline.parameters.insert("SHOP".to_owned(), "planted".to_owned());
            secrets::slots(&pipeline, catalog).len()
        };
        for field in definition.fields.iter().map(std::slice::from_ref) {
            let ((direct, count), (indirect, _)) = (planted(field, "planted"), planted(field, "${SHOP}"));
            assert_eq!(
                (found(direct), found(indirect)),
                (count, count.min(1)),
                "{} {}",
                definition.label,
                field[0].name
            );
        }
    }
}
