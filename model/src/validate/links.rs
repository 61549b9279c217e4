//! The shape of the pipeline: one origin, no cycle, and nothing left dangling.

use super::Validator;
use crate::{EngineType, Feed, Graph, Issue, MAIN_OUTPUT, Port, Role, Stage, codes};

impl Validator<'_> {
    pub(super) fn check_graph(&mut self) {
        let stages = &self.pipeline.stages;
        let origins: Vec<_> = stages.iter().filter(|stage| self.catalog.role_of(stage) == Some(Role::Origin)).collect();
        // A stage with no definition may be the origin, and it is reported anyway.
        if origins.is_empty() && stages.iter().all(|stage| self.catalog.role_of(stage).is_some()) {
            self.issue(None, codes::ORIGIN_COUNT, "The pipeline has no origin. Add one to read records from.");
        }
        if self.pipeline.engine == EngineType::Collector {
            for extra in origins.iter().skip(1) {
                let message =
                    format!("A pipeline has one origin, and “{}” is it. Remove this one.", origins[0].title());
                self.verdict.issues.push(Issue::new(codes::ORIGIN_COUNT, message).in_stage(&extra.id));
            }
        }
        if let Some(cycle) = Graph::of(self.pipeline).cycle() {
            let route: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|&at| stages[at].title()).collect();
            let message = format!("The links form a cycle: {}. Remove one of them.", route.join(" → "));
            self.verdict
                .issues
                .push(Issue::new(codes::CYCLE, message).in_stage(&stages[cycle[0]].id).at_field("inputs"));
        }
    }

    pub(super) fn check_links(&mut self, stage: &Stage) {
        match (self.catalog.role_of(stage), stage.inputs.is_empty()) {
            (Some(Role::Origin), false) => {
                self.issue(Some("inputs"), codes::BAD_LINK, "An origin takes no input. Remove the links into it.");
            }
            (Some(Role::Processor | Role::Destination | Role::Executor), true) => {
                self.issue(Some("inputs"), codes::NO_INPUT, "Nothing feeds this stage. Link another stage to it.");
            }
            _ => {}
        }
        for (at, port) in stage.inputs.iter().enumerate() {
            let repeated = stage.inputs[..at].contains(port).then(|| format!("`{port}` is listed twice. Remove one."));
            if let Some(message) = repeated.or_else(|| self.fault_of_link(port)) {
                self.issue(Some("inputs"), codes::BAD_LINK, message);
            }
        }
        self.check_outputs(stage);
    }

    fn fault_of_link(&self, port: &Port) -> Option<String> {
        if port.stage == Feed::SOURCE {
            let feeds = Feed::ALL.map(|feed| format!("`{}`", feed.port())).join(", ");
            return port.feed().is_none().then(|| format!("The input `{port}` does not exist. Use one of {feeds}."));
        }
        let Some(source) = self.pipeline.stage(&port.stage) else {
            return Some(format!("The input `{port}` names no stage of this pipeline. Correct or remove it."));
        };
        // What an import lacks may be an output, such as that for events, and it is reported already.
        let outputs = self.own_outputs(source).filter(|_| source.unsupported.iter().all(|kept| kept.harmless))?;
        (!outputs.contains(&port.output)).then(|| match outputs.as_slice() {
            [] => format!("“{}” has no output. Remove the link from it.", source.title()),
            _ => {
                let ports: Vec<_> =
                    outputs.iter().map(|output| format!("`{}`", Port::new(&source.id, output))).collect();
                format!("The input `{port}` does not exist. Use {}.", ports.join(" or "))
            }
        })
    }

    fn check_outputs(&mut self, stage: &Stage) {
        let outputs = self.own_outputs(stage).unwrap_or_default();
        for (at, output) in outputs.iter().enumerate() {
            let port = Port::new(&stage.id, output);
            if outputs[..at].contains(output) {
                self.issue(None, codes::BAD_ID, format!("Two outputs are named `{output}`. Rename one."));
            } else if !self.pipeline.stages.iter().any(|other| other.inputs.contains(&port)) {
                let which = if output == MAIN_OUTPUT { "The output".to_owned() } else { format!("Output `{output}`") };
                self.issue(None, codes::OPEN_OUTPUT, format!("{which} leads nowhere. Link it to another stage."));
            }
        }
    }

    fn own_outputs(&self, stage: &Stage) -> Option<Vec<String>> {
        match &stage.foreign {
            Some(foreign) => Some(foreign.outputs.clone()),
            None => Some(self.catalog.stage(&stage.stage_type)?.outputs_of(stage)),
        }
    }
}
