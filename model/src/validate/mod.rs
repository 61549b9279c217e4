//! Implicit validation: everything that can be told from the document and the definitions, all at once.

mod expressions;
mod links;
mod settings;

use crate::{Catalog, EngineType, Feed, Issue, Kind, Pipeline, Scope, Stage, Unsupported, Verdict, codes};

pub fn validate(pipeline: &Pipeline, catalog: &Catalog) -> Verdict {
    let mut validator = Validator { pipeline, catalog, stage: None, verdict: Verdict::default() };
    validator.check_pipeline();
    validator.check_graph();
    for stage in &pipeline.stages {
        validator.stage = Some(&stage.id);
        validator.check_stage(stage);
    }
    validator.verdict
}

struct Validator<'a> {
    pipeline: &'a Pipeline,
    catalog: &'a Catalog,
    /// The stage that findings are filed under.
    stage: Option<&'a str>,
    verdict: Verdict,
}

impl Validator<'_> {
    fn check_pipeline(&mut self) {
        let pipeline = self.pipeline;
        if pipeline.name.trim().is_empty() {
            self.issue(Some("name"), codes::REQUIRED, "Give the pipeline a name.");
        }
        if pipeline.engine != EngineType::Collector {
            self.unsupported(Some("engine"), format!("{} pipelines", pipeline.engine.label()));
        }
        self.report_kept(&pipeline.unsupported);
        for (name, value) in &pipeline.parameters {
            let field = format!("parameters.{name}");
            if name.trim().is_empty() {
                self.issue(Some(&field), codes::REQUIRED, "Give the parameter a name.");
            }
            self.check_expression(&field, value, Scope::Start);
        }
        self.check_fields("", &self.catalog.pipeline_settings, &pipeline.settings);
        for rule in pipeline.rules.iter().filter(|rule| rule.enabled) {
            let label = rule.settings.get("label").and_then(|label| label.as_str());
            let title = label.into_iter().chain([&*rule.alert]).find(|title| !title.is_empty()).unwrap_or(&rule.id);
            let message = format!("The rule “{title}” is kept, but rules are not evaluated, so it raises no alert.");
            self.verdict.warnings.push(Issue::new(codes::RULE_NOT_EVALUATED, message).at_field("rules"));
        }
    }

    fn check_stage(&mut self, stage: &Stage) {
        self.check_id(stage);
        self.check_links(stage);
        self.report_kept(&stage.unsupported);
        match (&stage.foreign, self.catalog.stage(&stage.stage_type)) {
            (Some(foreign), _) => self.unsupported(None, foreign.label.clone()),
            (None, None) => self.report_unknown_type(&stage.stage_type),
            (None, Some(definition)) => {
                self.check_fields("", &definition.fields, &stage.settings);
                if stage.events && definition.events.is_empty() {
                    self.issue(Some("events"), codes::BAD_VALUE, "This stage produces no events. Turn them off.");
                }
                let gates = [
                    ("required_fields", &stage.required_fields, Kind::FieldPath),
                    ("preconditions", &stage.preconditions, Kind::Expression { scope: Scope::Record }),
                ];
                for (name, entries, kind) in gates {
                    for (at, entry) in entries.iter().enumerate() {
                        self.check_list_item(&format!("{name}[{at}]"), &kind, &entry.as_str().into());
                    }
                }
                for (at, text) in stage.preconditions.iter().enumerate() {
                    if !text.is_empty() && !text.contains("${") {
                        let message = "Write the condition inside ${ and }. Outside them it is plain text.";
                        self.issue(Some(&format!("preconditions[{at}]")), codes::BAD_EXPRESSION, message);
                    }
                }
            }
        }
    }

    /// A near miss is a slip that the author can mend. Anything else is a stage that this engine lacks.
    fn report_unknown_type(&mut self, stage_type: &str) {
        let known = self.catalog.stages.iter().map(|definition| definition.stage_type.as_str());
        let distances = known.map(|known| (strsim::damerau_levenshtein(known, &stage_type.to_lowercase()), known));
        match distances.min().filter(|&(distance, _)| distance <= 2) {
            Some((_, meant)) => {
                let message = format!("There is no stage type `{stage_type}`. Did you mean `{meant}`?");
                self.issue(Some("type"), codes::BAD_VALUE, message);
            }
            None => self.unsupported(None, format!("The stage type `{stage_type}`")),
        }
    }

    fn check_id(&mut self, stage: &Stage) {
        let id = &stage.id;
        if id.is_empty() || !id.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-')) {
            self.issue(Some("id"), codes::BAD_ID, format!("`{id}` is not an id. Use letters, digits, `_` and `-`."));
        }
        if id == Feed::SOURCE {
            self.issue(Some("id"), codes::BAD_ID, format!("`{id}` stands for the pipeline itself. Choose another id."));
        }
        if self.pipeline.stage(id).is_some_and(|first| !std::ptr::eq(first, stage)) {
            self.issue(Some("id"), codes::BAD_ID, format!("Two stages have the id `{id}`. Rename one."));
        }
    }

    fn report_kept(&mut self, kept: &[Unsupported]) {
        for (at, entry) in kept.iter().enumerate() {
            let field = format!("unsupported[{at}]");
            if entry.harmless {
                let message = format!("Kept, but without effect: {}.", entry.feature);
                let warning = self.locate(Issue::new(codes::UNSUPPORTED, message), Some(&field));
                self.verdict.warnings.push(warning);
            } else {
                self.unsupported(Some(&field), entry.feature.clone());
            }
        }
    }

    fn issue(&mut self, field: Option<&str>, code: &str, message: impl Into<String>) {
        let issue = self.locate(Issue::new(code, message), field);
        self.verdict.issues.push(issue);
    }

    fn unsupported(&mut self, field: Option<&str>, feature: String) {
        let issue = self.locate(Issue::new(codes::UNSUPPORTED, feature), field);
        self.verdict.unsupported.push(issue);
    }

    fn locate(&self, issue: Issue, field: Option<&str>) -> Issue {
        Issue { stage: self.stage.map(str::to_owned), field: field.map(str::to_owned), ..issue }
    }
}
