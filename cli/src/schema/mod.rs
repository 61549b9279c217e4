//! `millrace schema`: JSON Schemas for editors, in draft 7, which they all read.

mod pipeline;
mod settings;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use millrace_model::Pipeline;
use millrace_model::testing::TestFile;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{Exit, built_in, output};

#[derive(Args)]
pub struct Schema {
    /// Print the schema of a file of tests, NAME.test.yaml, instead
    #[arg(long)]
    tests: bool,
    /// The folder of a custom stage library whose stages to describe too; can be repeated
    #[arg(long = "stage-library", value_name = "FOLDER", conflicts_with = "tests")]
    stage_libraries: Vec<PathBuf>,
    /// Changes nothing, since a schema is JSON
    #[arg(long, hide = true)]
    json: bool,
}

impl Schema {
    pub fn run(self) -> Result<Exit> {
        let schema = if self.tests {
            of_type::<TestFile>("Tests of a Millrace pipeline")
        } else {
            let mut schema = of_type::<Pipeline>("Millrace pipeline");
            pipeline::describe(&mut schema["definitions"], built_in::all_stages(&self.stage_libraries)?.catalog());
            schema
        };
        output::json(&schema)?;
        Ok(Exit::Done)
    }
}

/// The shape that serde reads, from the same description as the API's.
fn of_type<T: ToSchema>(title: &str) -> Value {
    let mut types = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut types);
    let mut definitions: Value = types.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    leave_openapi(&mut definitions);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": title,
        "allOf": [reference(&T::name())],
        "definitions": definitions,
    })
}

fn leave_openapi(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            // Such as `int32`. A property that is named `format` has a map.
            keywords.retain(|keyword, value| keyword != "format" || !value.is_string());
            if let Some(Value::String(target)) = keywords.get_mut("$ref") {
                *target = target.replace("#/components/schemas/", "#/definitions/");
            }
            keywords.values_mut().for_each(leave_openapi);
        }
        Value::Array(items) => items.iter_mut().for_each(leave_openapi),
        _ => {}
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}
