//! Implicit validation: everything that can be told from the document and the definitions, all at once.

mod boxes;
mod connection;
mod expressions;
mod index;
mod links;
mod notifications;
mod rules;
mod sets;
mod settings;

pub use self::connection::validate_connection;
use self::index::Index;
use crate::testing::Names;
use crate::{
    Catalog, CustomType, FRAGMENT_TYPE, Feed, Issue, Kind, Pipeline, PipelineKind, Scope, Stage, Unsupported, Verdict,
    codes, secrets,
};

pub fn validate(pipeline: &Pipeline, catalog: &Catalog) -> Verdict {
    let mut validator = Validator::new(pipeline, pipeline.kind, catalog.of(pipeline.engine));
    validator.check_pipeline();
    validator.check_contents();
    validator.check_expanded_ids();
    validator.check_tests();
    validator.verdict.issues.extend(secrets::left_out(pipeline));
    validator.verdict
}

struct Validator<'a> {
    pipeline: &'a Pipeline,
    /// What the document is judged as.
    kind: PipelineKind,
    catalog: &'a Catalog,
    index: Index<'a>,
    /// The stage that findings are filed under.
    stage: Option<&'a str>,
    verdict: Verdict,
}

impl<'a> Validator<'a> {
    fn new(pipeline: &'a Pipeline, kind: PipelineKind, catalog: &'a Catalog) -> Self {
        Self { pipeline, kind, catalog, index: Index::of(pipeline, catalog), stage: None, verdict: Verdict::default() }
    }

    /// What a fragment leaves behind when a pipeline uses it.
    fn check_pipeline(&mut self) {
        let pipeline = self.pipeline;
        if pipeline.name.trim().is_empty() {
            self.issue(Some("name"), codes::REQUIRED, format!("Give the {} a name.", self.kind.noun()));
        }
        if pipeline.engine != self.catalog.engine {
            let (wanted, own) = (pipeline.engine.label(), self.catalog.engine.label());
            self.unsupported(Some("engine"), format!("{wanted} pipelines, on a {own} engine"));
        }
        for (name, value) in &pipeline.parameters {
            let field = format!("parameters.{name}");
            if name.trim().is_empty() {
                self.issue(Some(&field), codes::REQUIRED, "Give the parameter a name.");
            }
            self.check_expression(&field, value, Scope::Start);
        }
        // A fragment runs with its pipeline's, and needs a back end of its own only to be previewed.
        if self.kind == PipelineKind::Pipeline || !pipeline.settings.is_empty() {
            self.check_fields("", &self.catalog.pipeline_settings, &pipeline.settings);
        }
        self.check_notifications();
    }

    /// A test that has lost its stage fails, but keeps no job from running.
    fn check_tests(&mut self) {
        let Some(names) = (!self.pipeline.tests.is_empty()).then(|| Names::of(self.pipeline, self.catalog)) else {
            return;
        };
        for (at, test) in self.pipeline.tests.iter().enumerate() {
            let warning = |fault| Issue::new(codes::BAD_TEST, format!("The test “{}” will fail. {fault}", test.name));
            let warnings = names.faults_of(test).into_iter().map(|it| warning(it).at_field(format!("tests[{at}]")));
            self.verdict.warnings.extend(warnings);
        }
    }

    /// What a fragment brings along.
    fn check_contents(&mut self) {
        let pipeline = self.pipeline;
        self.report_kept(&pipeline.unsupported);
        self.check_rules();
        self.check_set_based();
        self.check_graph();
        for stage in &pipeline.stages {
            self.stage = Some(&stage.id);
            self.check_stage(stage);
        }
        self.stage = None;
    }

    fn check_stage(&mut self, stage: &Stage) {
        self.check_id(stage);
        self.check_links(stage);
        self.report_kept(&stage.unsupported);
        if stage.fragment.is_some() || stage.stage_type == FRAGMENT_TYPE {
            return self.check_box(stage);
        }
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
        if let Some(custom) = CustomType::parse(stage_type) {
            if self.catalog.trusts_custom_stages {
                return;
            }
            if self.catalog.stages.iter().any(|definition| definition.library == custom.library) {
                let message = format!("The library `{}` has no stage `{}`.", custom.library, custom.stage);
                return self.issue(Some("type"), codes::BAD_VALUE, message);
            }
        }
        if let Some(library) = self.catalog.library_of(stage_type) {
            return self.unsupported(None, format!("The stage library `{library}`, which is not installed"));
        }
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
        if self.index.get(id).is_some_and(|first| !std::ptr::eq(first.stage, stage)) {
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
