//! Boxes, and the fragments in them.

use std::collections::HashMap;

use super::Validator;
use crate::{FRAGMENT_TYPE, FragmentUse, Issue, OnError, PipelineKind, Stage, check_prefix, codes, expanded_id};

impl Validator<'_> {
    pub(super) fn check_box(&mut self, stage: &Stage) {
        if self.kind == PipelineKind::Fragment {
            return self.issue(None, codes::BAD_FRAGMENT, "A fragment cannot hold another fragment. Remove this one.");
        }
        let Some(used) = &stage.fragment else {
            let message = "This stage names no fragment. Remove it, and add one from the stage library.";
            return self.issue(Some("fragment"), codes::BAD_FRAGMENT, message);
        };
        if stage.stage_type != FRAGMENT_TYPE {
            let message = format!("A stage that holds a fragment has the type `{FRAGMENT_TYPE}`.");
            self.issue(Some("type"), codes::BAD_FRAGMENT, message);
        }
        let own_settings = [
            ("settings", !stage.settings.is_empty()),
            ("required_fields", !stage.required_fields.is_empty()),
            ("preconditions", !stage.preconditions.is_empty()),
            ("on_error", stage.on_error != OnError::default()),
            ("events", stage.events),
        ];
        for (name, _) in own_settings.into_iter().filter(|(_, is_set)| *is_set) {
            let message = format!("`{name}` belongs to the stages inside a fragment. Remove it here.");
            self.issue(Some(name), codes::BAD_FRAGMENT, message);
        }
        if let Err(error) = check_prefix(&used.prefix) {
            self.issue(Some("prefix"), codes::BAD_VALUE, error.to_string());
        }
        if used.document.engine != self.pipeline.engine {
            let (theirs, ours) = (used.document.engine.label(), self.pipeline.engine.label());
            self.issue(Some("fragment"), codes::BAD_FRAGMENT, format!("This fragment is for {theirs}, not {ours}."));
        }
        self.check_fragment(stage, used);
    }

    fn check_fragment(&mut self, outer: &Stage, used: &FragmentUse) {
        let mut inner = Validator::new(&used.document, PipelineKind::Fragment, self.catalog);
        inner.check_contents();
        let found = inner.verdict;
        let told = |issue: Issue| issue.in_box(outer);
        self.verdict.issues.extend(found.issues.into_iter().map(told));
        self.verdict.warnings.extend(found.warnings.into_iter().map(told));
        self.verdict.unsupported.extend(found.unsupported.into_iter().map(told));
    }

    /// `a` with a stage `b_c`, and `a_b` with a stage `c`, would both give `a_b_c`.
    pub(super) fn check_expanded_ids(&mut self) {
        let mut owners: HashMap<String, &Stage> = HashMap::new();
        for (outer, used) in self.pipeline.boxes() {
            for inner in &used.document.stages {
                let id = expanded_id(&outer.id, &inner.id);
                let rival = self.index.get(&id).map(|rival| rival.stage).or_else(|| owners.get(&id).copied());
                if let Some(rival) = rival.filter(|rival| rival.id != outer.id) {
                    let (inner, rival) = (inner.title(), rival.title());
                    let message =
                        format!("“{inner}” runs under the id `{id}`, which “{rival}” uses too. Change an id.");
                    self.verdict.issues.push(Issue::new(codes::BAD_ID, message).in_stage(&outer.id).at_field("id"));
                }
                owners.entry(id).or_insert(outer);
            }
        }
    }
}
