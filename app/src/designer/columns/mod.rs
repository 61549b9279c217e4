//! What the back end of a set-based pipeline says of each stage: its columns, its SQL and its issues.

mod ends;
mod pages;

use std::time::Duration;

pub use ends::Ends;
use gloo_timers::future::sleep;
use indexmap::IndexMap;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_model::{DescribedOutput, Description, Pipeline, PipelineKind, Port, Verdict};
use millrace_protocol::{Role, ValidateRequest};
pub use pages::{link_columns, stage_pages};

use super::authoring::Authoring;
use super::editor::Editor;
use crate::api;
use crate::people::Me;

/// How long the author must pause before the back end is asked.
const PAUSE: Duration = Duration::from_millis(400);

#[derive(Clone, PartialEq)]
enum State {
    /// With the reason.
    Unasked(&'static str),
    Asking,
    Answered,
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Describer {
    editor: Editor,
    state: RwSignal<State>,
    /// The latest answer. It serves until the next, so that completions go on while the author types.
    description: RwSignal<Description>,
    again: Trigger,
}

impl Describer {
    pub fn new(editor: Editor, authoring: Authoring) -> Self {
        let (state, description) = (RwSignal::new(State::Asking), RwSignal::default());
        let describer = Self { editor, state, description, again: Trigger::new() };
        if editor.is_set_based() {
            describer.follow_changes(authoring);
        }
        describer
    }

    pub fn expect() -> Self {
        expect_context()
    }

    /// For when the back end may have changed.
    pub fn refresh(self) {
        self.again.notify();
    }

    /// Of an output of the expanded pipeline.
    pub fn output(self, port: &Port) -> Option<DescribedOutput> {
        let (expanded, catalog) = (self.editor.expanded.read(), self.editor.catalog.read());
        let at =
            expanded.outputs_of(&catalog, expanded.stage(&port.stage)?).iter().position(|it| *it == port.output)?;
        self.description.read().stages.get(&port.stage)?.outputs.get(at).cloned()
    }

    /// The name and type of each column that enters a stage, or that an origin reads. `in_sql`, those of named inputs
    /// are also given qualified.
    pub fn entering(self, stage: &str, in_sql: bool) -> Vec<(String, String)> {
        let (mut bare, mut qualified) = (IndexMap::new(), Vec::new());
        let Ends { inputs, outputs } = self.ends(stage);
        for end in if inputs.is_empty() { outputs } else { inputs } {
            for column in self.output(&end.port).into_iter().flat_map(|output| output.columns) {
                let name = if in_sql { column.spelling } else { column.name };
                let input = end.input_name.as_ref().filter(|_| in_sql);
                qualified.extend(input.map(|input| (format!("{input}.{name}"), column.sql_type.clone())));
                bare.entry(name).or_insert(column.sql_type);
            }
        }
        qualified.into_iter().chain(bare).collect()
    }

    fn ends(self, stage: &str) -> Ends {
        Ends::of(stage, &self.editor.logic.read(), &self.editor.expanded.read(), &self.editor.catalog.read())
    }

    fn follow_changes(self, authoring: Authoring) {
        let (editor, me) = (self.editor, Me::expect());
        let subject = Memo::new(move |before: Option<&Pipeline>| {
            // A half-typed address must not be sent a login, so the pipeline's own settings wait until they are left.
            let is_typing_own = editor.history.read().is_in_gesture() && editor.selected_stages.read().is_empty();
            before.filter(|_| is_typing_own).cloned().unwrap_or_else(|| without_wording(editor.logic.get()))
        });
        let engine = Memo::new(move |_| match &*subject.read() {
            _ if !me.has(Role::PipelineEditor) => Err("Only those who edit pipelines may ask the back end"),
            Pipeline { stages, .. } if stages.is_empty() => Err("There is no stage yet"),
            Pipeline { kind: PipelineKind::Fragment, settings, .. } if settings.is_empty() => {
                Err("Give the fragment a back end in its own properties, or look in a pipeline that uses it")
            }
            _ => authoring.ready(),
        });
        // Each run cancels the one before, so no stale answer arrives.
        let answered = RwSignal::new(None);
        Effect::new(move |_| {
            self.again.track();
            let (asked, engine) = (subject.get(), engine.get());
            self.state.set(engine.as_ref().map_or_else(|reason| State::Unasked(reason), |_| State::Asking));
            let Ok(engine) = engine else { return self.description.set(Description::default()) };
            spawn_local_scoped_with_cancellation(async move {
                sleep(PAUSE).await;
                let answer = api::engine::describe(&engine, &ValidateRequest { document: asked.clone() }).await;
                self.state
                    .set(answer.as_ref().map_or_else(|error| State::Failed(error.to_string()), |_| State::Answered));
                answered.set(answer.is_ok().then_some(asked));
                self.description.set(answer.unwrap_or_default());
            });
        });
        Effect::new(move |_| {
            let logic = editor.logic.get();
            if answered.read().as_ref().is_some_and(|asked| *asked == without_wording(logic.clone())) {
                let Description { issues, warnings, .. } = self.description.get_untracked();
                editor.add_findings(logic, Verdict { issues, warnings, ..Verdict::default() });
            }
        });
    }
}

/// Without what only people read, so that typing it asks the back end nothing.
fn without_wording(mut document: Pipeline) -> Pipeline {
    document.description.clear();
    for stage in &mut document.stages {
        (stage.name, stage.description) = Default::default();
    }
    document
}
