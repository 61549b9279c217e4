//! The explicit validation that comes before publishing.

use icondata_lu::LuLoaderCircle;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use millrace_model::{Issue, Pipeline, Stage, Verdict};
use millrace_protocol::{ValidateRequest, Validation};

use crate::api;
use crate::designer::authoring::{Authoring, Contact};
use crate::designer::editor::Editor;
use crate::designer::issues::{IssueList, wording};
use crate::kit::{Banner, Icon, Tone};

#[derive(Clone, PartialEq)]
pub enum Outcome {
    NotNeeded,
    Running,
    /// With the engine's name.
    Passed(String),
    /// With its findings as they are recorded.
    Failed(Verdict, Vec<String>),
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
            Self::Passed(engine) => Validation::Passed { engine },
            Self::Failed(_, findings) => Validation::Overridden { reason, findings },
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
                let request = ValidateRequest { document };
                check.outcome.set(match api::engine::validate(&engine, &request).await {
                    Ok(verdict) if verdict.is_valid() => Outcome::Passed(name),
                    Ok(verdict) => {
                        let findings = findings(&verdict, &request.document);
                        editor.add_findings(request.document, verdict);
                        Outcome::Failed(Verdict { warnings: Vec::new(), ..editor.verdict.get_untracked() }, findings)
                    }
                    Err(error) => Outcome::Unavailable(error.to_string()),
                });
            });
        });
        check
    }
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
        Outcome::Passed(engine) => {
            view! { <Banner tone=Tone::Success><p>"Validated on "{engine}"."</p></Banner> }.into_any()
        }
        Outcome::Failed(verdict, _) => view! {
            <Banner tone=Tone::Warning>
                <p><strong>"Validation failed. "</strong>"Mend these issues, or give a reason to publish anyway."</p>
                {retry()}
            </Banner>
            <IssueList verdict on_leave />
        }
        .into_any(),
        Outcome::Unavailable(cause) => view! {
            <Banner tone=Tone::Warning><p><strong>"Validation could not run. "</strong>{cause}</p>{retry()}</Banner>
        }
        .into_any(),
    }
    }
}
