//! The explicit validation and the tests that come before publishing.

use icondata_lu::LuLoaderCircle;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_model::{Issue, Pipeline, PipelineKind, Stage, Verdict};
use millrace_protocol::{RunTests, TestResult, ValidateRequest, Validation};

use crate::api;
use crate::designer::authoring::{Authoring, Contact};
use crate::designer::editor::Editor;
use crate::designer::issues::{IssueList, wording};
use crate::designer::tests::problems;
use crate::kit::{Banner, Icon, Tone, format};

#[derive(Clone, PartialEq)]
pub enum Outcome {
    NotNeeded,
    Running,
    /// With the engine's name, and the number of tests.
    Passed(String, usize),
    /// With the tests that failed, and all findings as they are recorded.
    Failed(Verdict, Vec<TestResult>, Vec<String>),
    /// With the cause.
    Unavailable(String),
}

impl Outcome {
    pub fn is_running(&self) -> bool {
        *self == Self::Running
    }

    pub fn needs_override(&self) -> bool {
        matches!(self, Self::Failed(..) | Self::Unavailable(_))
    }

    /// What to record with the version, once that is known.
    pub fn validation(&self, reason: String) -> Option<Validation> {
        Some(match self.clone() {
            Self::Running => return None,
            Self::NotNeeded => Validation::Implicit,
            Self::Passed(engine, _) => Validation::Passed { engine },
            Self::Failed(.., findings) => Validation::Overridden { reason, findings },
            Self::Unavailable(cause) => Validation::Overridden { reason, findings: vec![cause] },
        })
    }
}

#[derive(Clone, Copy)]
pub struct Check {
    pub outcome: RwSignal<Outcome>,
    retry: Trigger,
}

impl Check {
    /// Asks the authoring engine while `is_needed`, and again whenever the document or the engine changes.
    pub fn run(is_needed: Signal<bool>) -> Self {
        let (editor, authoring) = (Editor::expect(), Authoring::expect());
        let check = Self { outcome: RwSignal::new(Outcome::Running), retry: Trigger::new() };
        let task = Memo::new(move |_| match authoring.ready() {
            _ if !is_needed.get() => Err(Outcome::NotNeeded),
            Ok(engine) => Ok((engine, authoring.name(), editor.logic.get())),
            Err(_) if *authoring.contact.read() == Contact::Connecting => Err(Outcome::Running),
            Err(cause) => Err(Outcome::Unavailable(format!("{cause}."))),
        });
        Effect::new(move || {
            check.retry.track();
            let (engine, name, document) = match task.get() {
                Ok(task) => task,
                Err(outcome) => return check.outcome.set(outcome),
            };
            check.outcome.set(Outcome::Running);
            spawn_local_scoped_with_cancellation(async move {
                let outcome = examine(editor, &engine, name, document).await;
                check.outcome.set(outcome.unwrap_or_else(|error| Outcome::Unavailable(error.to_string())));
            });
        });
        check
    }
}

async fn examine(editor: Editor, engine: &str, name: String, document: Pipeline) -> api::Result<Outcome> {
    // A fragment has no source of its own to look at.
    let verdict = match document.kind {
        PipelineKind::Pipeline => {
            api::engine::validate(engine, &ValidateRequest { document: document.clone() }).await?
        }
        PipelineKind::Fragment => Verdict::default(),
    };
    let (test_count, mut findings) = (document.tests.len(), findings(&verdict, &document));
    let mut failed = match test_count {
        0 => Vec::new(),
        _ => api::engine::run_tests(engine, &RunTests { document: document.clone(), name: None }).await?,
    };
    failed.retain(|result| !result.has_passed());
    if verdict.is_valid() && failed.is_empty() {
        return Ok(Outcome::Passed(name, test_count));
    }
    // The hub keeps the findings, so they quote no record.
    findings.extend(failed.iter().map(|result| format!("Test “{}”: {}", result.name, result.problems[0].summary)));
    editor.add_findings(document, verdict);
    Ok(Outcome::Failed(Verdict { warnings: Vec::new(), ..editor.verdict.get_untracked() }, failed, findings))
}

fn findings(verdict: &Verdict, document: &Pipeline) -> Vec<String> {
    let finding = |issue: &Issue| {
        let stage = issue.stage.as_deref().and_then(|id| document.stage(document.box_of(id).unwrap_or(id)));
        format!("{}: {}", stage.map_or("Pipeline", Stage::title), wording(issue))
    };
    verdict.blockers().map(finding).collect()
}

/// `on_leave` runs when the author follows a finding to its place.
#[component]
pub fn CheckOutcome(check: Check, on_leave: Callback<()>) -> impl IntoView {
    let authoring = Authoring::expect();
    let retry = move || {
        let can_retry = move || authoring.ready().is_ok();
        view! {
            <Show when=can_retry>
                <button type="button" class="btn small" on:click=move |_| check.retry.notify()>"Try again"</button>
            </Show>
        }
    };
    move || {
        match check.outcome.get() {
        Outcome::NotNeeded => ().into_any(),
        Outcome::Running => view! {
            <p class="check-running" role="status"><span class="spin"><Icon icon=LuLoaderCircle /></span>"Validating…"</p>
        }
        .into_any(),
        Outcome::Passed(engine, tests) => {
            let tests = (tests > 0).then(|| format!(" {} passed.", format::plural(tests, "test")));
            view! { <Banner tone=Tone::Success><p>"Validated on "{engine}"."{tests}</p></Banner> }.into_any()
        }
        Outcome::Failed(verdict, failed, _) => {
            let headline = match verdict.is_valid() {
                true => format!("{} failed. ", format::plural(failed.len(), "test")),
                false => "Validation failed. ".to_owned(),
            };
            view! {
                <Banner tone=Tone::Warning>
                    <p><strong>{headline}</strong>"Mend these issues, or give a reason to publish anyway."</p>
                    {retry()}
                </Banner>
                {(!verdict.is_valid()).then(|| view! { <IssueList verdict on_leave /> })}
                {failed.into_iter().map(failed_test).collect_view()}
            }
            .into_any()
        }
        Outcome::Unavailable(cause) => view! {
            <Banner tone=Tone::Warning><p><strong>"Validation could not run. "</strong>{cause}</p>{retry()}</Banner>
        }
        .into_any(),
    }
    }
}

fn failed_test(TestResult { name, problems: found, .. }: TestResult) -> AnyView {
    let title = format!("Test: {name}");
    view! { <div class="change-section" role="group" aria-label=title.clone()><h4>{title.clone()}</h4>{problems(found)}</div> }.into_any()
}
