//! Where the rows of a stage, or of a box, come from and leave.

use millrace_model::{Catalog, MAIN_OUTPUT, Pipeline, Port};

use crate::designer::rules::port_name;

pub struct End {
    pub title: String,
    /// An output of the expanded pipeline.
    pub port: Port,
    pub input_name: Option<String>,
}

#[derive(Default)]
pub struct Ends {
    pub inputs: Vec<End>,
    pub outputs: Vec<End>,
}

impl Ends {
    /// `id` is of the document or of its expansion.
    pub fn of(id: &str, document: &Pipeline, expanded: &Pipeline, catalog: &Catalog) -> Self {
        let holder = if document.stage(id).is_some() { document } else { expanded };
        let Some(stage) = holder.stage(id) else { return Self::default() };
        let input = |(at, port): (usize, &Port)| {
            let input_name = catalog.input_names(stage).get(at).cloned();
            let which = input_name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            let title = format!("Input{which}, from {}", port_name(port, holder));
            End { title, port: holder.resolve_port(catalog, port), input_name }
        };
        let output = |name: String| End {
            title: if name == MAIN_OUTPUT { "Output".to_owned() } else { format!("Output {name}") },
            port: holder.resolve_port(catalog, &Port::new(id, name)),
            input_name: None,
        };
        Self {
            inputs: stage.inputs.iter().enumerate().map(input).collect(),
            outputs: holder.outputs_of(catalog, stage).into_iter().map(output).collect(),
        }
    }
}
