//! The pipeline's tests: listing, running, reading and deleting them. They are part of the document.

mod problems;
mod save;

use icondata_lu::{LuChevronRight, LuPlay, LuTrash2};
use leptos::prelude::*;
use millrace_model::testing::PipelineTest;
use millrace_model::{Issue, Pipeline};
use millrace_protocol::{RunTests, TestResult};
pub use problems::problems;
pub use save::SaveTestDialog;

use super::authoring::Authoring;
use super::editor::Editor;
use crate::api::{self, Submission};
use crate::kit::{Badge, ErrorBanner, Icon, IconButton, Tone};

/// The key of the document.
pub const TESTS: &str = "tests";
const PURPOSE: &str = "A test gives records to the pipeline and checks what comes out, touching no other system. Run a \
                       preview and choose Save as test, or write one under “tests” in the YAML panel. Check In runs them.";

#[derive(Clone, Copy)]
struct Runner {
    editor: Editor,
    authoring: Authoring,
    submission: Submission,
    /// With the logic that they hold for.
    results: RwSignal<Option<(Pipeline, Vec<TestResult>)>>,
}

impl Runner {
    fn run(self, name: Option<String>) {
        let Ok(engine) = untrack(|| self.authoring.ready()) else { return };
        let request = RunTests { document: self.editor.logic.get_untracked(), name };
        self.submission.run(api::engine::run_tests(&engine, &request), move |mut results| {
            results.extend(untrack(|| self.current()));
            self.results.set(Some((request.document, results)));
        });
    }

    /// The newest first. An edit outdates them all.
    fn current(self) -> Vec<TestResult> {
        let (results, logic) = (self.results.read(), self.editor.logic.read());
        results.as_ref().filter(|(tested, _)| *tested == *logic).map(|(_, results)| results.clone()).unwrap_or_default()
    }

    fn is_blocked(self) -> Signal<bool> {
        Signal::derive(move || self.submission.busy.get() || self.authoring.ready().is_err())
    }
}

#[component]
pub fn PipelineTests() -> impl IntoView {
    let (editor, authoring, submission) = (Editor::expect(), Authoring::expect(), Submission::default());
    let runner = Runner { editor, authoring, submission, results: RwSignal::default() };
    let (tests, is_blocked) = (Memo::new(move |_| editor.logic.read().tests.clone()), runner.is_blocked());
    let entries = move || match tests.get() {
        tests if tests.is_empty() => view! { <p class="muted">{PURPOSE}</p> }.into_any(),
        tests => tests.into_iter().enumerate().map(|(at, test)| entry(runner, at, test)).collect_view().into_any(),
    };
    view! {
        <section class="rule-section" aria-label="Tests" aria-busy=move || submission.busy.get().to_string()>
            <header>
                <h3>"Tests"</h3>
                <button
                    type="button"
                    class="btn small"
                    title=move || authoring.ready().err()
                    disabled=move || is_blocked.get() || tests.read().is_empty()
                    on:click=move |_| runner.run(None)
                >
                    <Icon icon=LuPlay />
                    {move || if submission.busy.get() { "Running…" } else { "Run all" }}
                </button>
            </header>
            <ErrorBanner message=submission.message() />
            {entries}
        </section>
    }
    .into_any()
}

fn entry(runner: Runner, at: usize, test: PipelineTest) -> AnyView {
    let (editor, is_open, name) = (runner.editor, RwSignal::new(false), test.name.clone());
    let (test, place) = (StoredValue::new(test), format!("{TESTS}[{at}]"));
    let own_place = place.clone();
    let outcome = move || {
        let result = runner.current().into_iter().find(|result| result.name == test.read_value().name);
        // What validation has found needs no run.
        let is_own = |issue: &&Issue| issue.field.as_ref() == Some(&own_place);
        let warnings = editor.implicit_verdict.read().warnings.clone();
        let foreseen: Vec<_> = warnings.iter().filter(is_own).map(|issue| issue.message.clone().into()).collect();
        match result {
            Some(result) if result.has_passed() => (Tone::Success, "Passed", Vec::new()),
            Some(result) => (Tone::Danger, "Failed", result.problems),
            None if foreseen.is_empty() => (Tone::Neutral, "Not run", foreseen),
            None => (Tone::Warning, "Broken", foreseen),
        }
    };
    let outcome = Memo::new(move |_| outcome());
    let badge = move || {
        let (tone, label, _) = outcome.get();
        view! { <Badge tone>{label}</Badge> }
    };
    let run = move || runner.run(Some(test.read_value().name.clone()));
    let delete = move || drop(editor.edit(|document, _| document.tests.remove(at)));
    view! {
        <article class="rule test" aria-label=name.clone() data-place=place>
            <header>
                <button type="button" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.set(!is_open.get())>
                    <Icon icon=LuChevronRight />
                    <strong class="truncate">{name.clone()}</strong>
                    {badge}
                </button>
                <IconButton icon=LuPlay label="Run test" disabled=runner.is_blocked() on_click=run />
                <IconButton icon=LuTrash2 label="Delete test" disabled=editor.read_only on_click=delete />
            </header>
            {move || problems(outcome.get().2)}
            {move || is_open.get().then(|| source(&test.read_value()))}
        </article>
    }
    .into_any()
}

fn source(test: &PipelineTest) -> AnyView {
    view! { <pre class="test-source" tabindex="0" role="region" aria-label="The test as YAML">{test.to_yaml()}</pre> }
        .into_any()
}
