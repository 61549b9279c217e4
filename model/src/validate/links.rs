//! The shape of the pipeline: one origin, no cycle, and nothing left dangling. A fragment may leave its ends open.

use std::collections::HashSet;

use super::Validator;
use crate::{Feed, Graph, Issue, MAIN_OUTPUT, PipelineKind, Port, Role, Stage, codes, did_you_mean};

impl Validator<'_> {
    pub(super) fn check_graph(&mut self) {
        let stages = &self.pipeline.stages;
        match self.kind {
            PipelineKind::Pipeline => self.check_origins(),
            PipelineKind::Fragment => self.check_entries(),
        }
        if let Some(cycle) = Graph::of(self.pipeline).cycle() {
            let route: Vec<_> = cycle.iter().chain(&cycle[..1]).map(|&at| stages[at].title()).collect();
            let message = format!("The links form a cycle: {}. Remove one of them.", route.join(" → "));
            self.verdict
                .issues
                .push(Issue::new(codes::CYCLE, message).in_stage(&stages[cycle[0]].id).at_field("inputs"));
        }
    }

    fn check_origins(&mut self) {
        let stages = &self.pipeline.stages;
        let origins: Vec<_> = stages.iter().filter(|stage| self.index.role(stage) == Some(Role::Origin)).collect();
        // A stage with no definition may be the origin, and it is reported anyway.
        if origins.is_empty() && stages.iter().all(|stage| self.index.role(stage).is_some()) {
            self.issue(None, codes::ORIGIN_COUNT, "The pipeline has no origin. Add one to read records from.");
        }
        if !self.pipeline.engine.is_set_based() {
            for extra in origins.iter().skip(1) {
                let message =
                    format!("A pipeline has one origin, and “{}” is it. Remove this one.", origins[0].title());
                self.verdict.issues.push(Issue::new(codes::ORIGIN_COUNT, message).in_stage(&extra.id));
            }
        }
    }

    /// Records enter a fragment at one stage: an origin, or one whose input is left open.
    fn check_entries(&mut self) {
        let stages = &self.pipeline.stages;
        let is_origin = |stage: &Stage| self.index.role(stage) == Some(Role::Origin);
        let mut entries: Vec<_> = stages.iter().filter(|stage| is_origin(stage) || stage.inputs.is_empty()).collect();
        entries.sort_by_key(|stage| !is_origin(stage));
        let Some((first, extras)) = entries.split_first() else {
            let message = match stages.as_slice() {
                [] => "The fragment is empty. Add a stage.",
                _ => "Records have no way into the fragment. Add an origin, or leave one stage's input open.",
            };
            return self.issue(None, codes::ORIGIN_COUNT, message);
        };
        // A set-based fragment may bring origins along, as for a lookup beside its open input.
        let is_set_based = self.pipeline.engine.is_set_based();
        let open = entries.iter().find(|stage| !is_origin(stage)).filter(|_| is_set_based);
        let first = open.unwrap_or(first);
        for extra in extras.iter().filter(|extra| !is_set_based || !is_origin(extra) && extra.id != first.id) {
            let reason = format!("Records enter a fragment at one stage, and “{}” is it.", first.title());
            let issue = match is_origin(extra) {
                true => Issue::new(codes::ORIGIN_COUNT, format!("{reason} Remove this one.")),
                false => Issue::new(codes::NO_INPUT, format!("{reason} Link another to this one.")).at_field("inputs"),
            };
            self.verdict.issues.push(issue.in_stage(&extra.id));
        }
    }

    pub(super) fn check_links(&mut self, stage: &Stage) {
        match (self.index.role(stage), stage.inputs.is_empty()) {
            (Some(Role::Origin), false) => {
                self.issue(Some("inputs"), codes::BAD_LINK, "An origin takes no input. Remove the links into it.");
            }
            (Some(Role::Processor | Role::Destination | Role::Executor), true)
                if self.kind == PipelineKind::Pipeline =>
            {
                self.issue(Some("inputs"), codes::NO_INPUT, "Nothing feeds this stage. Link another stage to it.");
            }
            _ => {}
        }
        let mut seen = HashSet::new();
        for port in &stage.inputs {
            let repeated = (!seen.insert(port)).then(|| format!("`{port}` is listed twice. Remove one."));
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
        let Some(indexed) = self.index.get(&port.stage) else {
            let others =
                self.pipeline.stages.iter().map(|stage| stage.id.as_str()).filter(|id| Some(*id) != self.stage);
            let suggestion = did_you_mean(&port.stage, others.chain([Feed::SOURCE]));
            let remedy = suggestion.as_deref().unwrap_or("Correct or remove it.");
            return Some(format!("The input `{port}` names no stage of this {}. {remedy}", self.kind.noun()));
        };
        // What an import lacks may be an output, such as that for events, and it is reported already.
        let source = indexed.stage;
        let outputs = indexed.outputs.as_ref().filter(|_| source.unsupported.iter().all(|kept| kept.harmless))?;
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
        let mut seen = HashSet::new();
        let indexed = self.index.get(&stage.id).filter(|first| std::ptr::eq(first.stage, stage));
        for output in indexed.into_iter().flat_map(|indexed| indexed.outputs.iter().flatten()) {
            let issue = if !seen.insert(output) {
                Issue::new(codes::BAD_ID, format!("Two outputs are named `{output}`. Rename one."))
            } else if self.kind == PipelineKind::Pipeline && !self.index.is_read(&stage.id, output) {
                let which = if output == MAIN_OUTPUT { "The output".to_owned() } else { format!("Output `{output}`") };
                Issue::new(codes::OPEN_OUTPUT, format!("{which} leads nowhere. Link it to another stage."))
            } else {
                continue;
            };
            self.verdict.issues.push(issue.in_stage(&stage.id));
        }
    }
}
