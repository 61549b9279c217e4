//! The types of engine, and choosing one.

use leptos::prelude::*;
use millrace_model::EngineType;

use crate::kit::Choice;

/// Each with its name in an address or on the command line, and what it does.
pub const ENGINE_TYPES: [(&str, EngineType, &str); 3] = [
    ("collector", EngineType::Collector, "Moves records, batch by batch."),
    ("transformer", EngineType::Transformer, "Runs as SQL on Apache Spark."),
    ("snowflake", EngineType::Snowflake, "Runs as SQL in Snowflake or PostgreSQL."),
];

pub fn type_choice(chosen: RwSignal<EngineType>) -> AnyView {
    let choice = move |(_, value, text): (_, EngineType, &'static str)| {
        view! { <Choice group="engine-type" title=value.label() chosen value>{text}</Choice> }
    };
    view! { <fieldset class="field choices"><legend>"Engine type"</legend>{ENGINE_TYPES.map(choice)}</fieldset> }
        .into_any()
}
