//! What the panel says beside the records: where they are from, whether they still hold, and why there are none.

use icondata_lu::LuInbox;
use leptos::prelude::*;
use millrace_model::{Feed, Stage, Verdict};

use super::attempt::Fault;
use super::configuration::Source;
use super::panel::focus_on;
use super::passage::Focus;
use super::trial::{Provenance, Trial};
use super::{Previewer, detected};
use crate::designer::issues::{IssueList, wording};
use crate::designer::prose::prose;
use crate::kit::{Banner, EmptyState, Tone, format};

/// Why there is no result at all.
#[component]
pub fn Refusal(fault: Fault) -> impl IntoView {
    let previewer = Previewer::expect();
    let issues = issues_of(&fault, previewer).map(|verdict| view! { <IssueList verdict /> });
    let text = if issues.is_some() { "Mend these, and it runs by itself.".to_owned() } else { reason(&fault) };
    view! {
        <div class="preview-notes">
            <Banner tone=Tone::Danger>
                <p><strong>"The preview could not run. "</strong>{text}</p>
                {change_source(&fault, previewer)}
            </Banner>
            {issues}
        </div>
    }
    .into_any()
}

/// What holds for the whole result. It stays in view while the records scroll.
#[component]
pub fn Standing() -> impl IntoView {
    let previewer = Previewer::expect();
    let stale = move || {
        let fault = previewer.fault.get()?;
        let first = issues_of(&fault, previewer).and_then(|verdict| verdict.blockers().next().cloned());
        let place = first.as_ref().and_then(|issue| {
            let document = previewer.editor.logic.read_untracked();
            Some(format!("In “{}”: ", document.stage(issue.stage.as_ref()?)?.title()))
        });
        let show = first.map(|issue| button("Show the issue", move || previewer.editor.reveal(issue.clone())));
        let text = view! { <strong>"Stale. "</strong>{place}{prose(&reason(&fault))} };
        Some(strip(Tone::Warning, text.into_any(), (show, change_source(&fault, previewer)).into_any()))
    };
    let provenance = move || match &previewer.shown()?.provenance {
        Provenance::Captured(info) => {
            let source = Source::Snapshot { id: info.id.clone(), name: info.name.clone() };
            let time = format::date_time(info.captured_at.unwrap_or(info.requested_at));
            let text = format!("Snapshot “{}”, as captured at {time}. It is read-only.", info.name);
            Some(strip(
                Tone::Accent,
                text.into_any(),
                button("Use as Preview Source", move || previewer.use_source(source.clone())),
            ))
        }
        Provenance::Run { wrote: true, .. } => {
            let text = view! { <strong>"This run wrote to the destinations. "</strong>"A refresh will not." };
            Some(strip(Tone::Danger, text.into_any(), ().into_any()))
        }
        Provenance::Run { .. } => None,
    };
    // How many records are edited, and whether the result is without some of that.
    let edited = Memo::new(move |_| {
        let (trial, edits) = (previewer.shown()?, previewer.edits.get());
        let Provenance::Run { edits: applied, .. } = &trial.provenance else { return None };
        (edits.count() > 0).then(|| (edits.count(), edits != *applied))
    });
    let edits = move || {
        let (count, is_waiting) = edited.get()?;
        let text =
            format!("{} edited{}.", format::plural(count, "record"), if is_waiting { ", not yet run" } else { "" });
        let run = is_waiting.then(|| button("Run With Changes", move || previewer.run_with_changes()));
        Some(strip(
            Tone::Accent,
            text.into_any(),
            (run, button("Revert Changes", move || previewer.revert_changes())).into_any(),
        ))
    };
    view! { <div class="preview-standing">{stale}{provenance}{edits}</div> }.into_any()
}

/// What there is to say of one stage or link.
#[component]
pub fn FocusNotes(focus: Focus, is_empty: Memo<bool>) -> impl IntoView {
    let previewer = Previewer::expect();
    move || {
        let trial = previewer.shown()?;
        let warning = |text: String| view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> };
        let failure = trial.failure.as_ref().map(|failure| {
            let place = failure.stage.as_deref().and_then(|id| trial.subject.stage(id)).map(Stage::title);
            let headline =
                format!("A run would stop{}. ", place.map(|title| format!(" at “{title}”")).unwrap_or_default());
            let reason = format!("{} ({})", failure.message, failure.code);
            view! { <Banner tone=Tone::Danger><p><strong>{headline}</strong>{reason}</p></Banner> }
        });
        let late = trial
            .timed_out
            .then(|| warning("The time limit was reached, so records or stages may be missing.".to_owned()));
        let (discarded, facts) = match &focus {
            Focus::Stage(id) => {
                (trial.members(id).map(|stage| trial.stages[&stage.id].discarded).sum(), facts(&trial, id))
            }
            Focus::Link(_) => (0, Vec::new()),
        };
        let discarded = (discarded > 0).then(|| {
            warning(format!("This stage's error policy discarded {}.", format::plural(discarded as usize, "record")))
        });
        let facts = facts.into_iter().map(|line| view! { <p class="detected">{line}</p> }).collect_view();
        let nothing = is_empty.get().then(|| why_empty(&trial, &focus));
        let nothing = nothing.map(|text| view! { <EmptyState icon=LuInbox title="No records here" text /> });
        Some(view! { <div class="preview-notes">{failure}{late}{discarded}{facts}</div>{nothing} }.into_any())
    }
}

/// Where an origin's records are from, and what it found out about them.
fn facts(trial: &Trial, id: &str) -> Vec<String> {
    let origin = trial.members(id).find(|stage| stage.inputs.is_empty());
    let Some(origin) = origin.filter(|_| !trial.subject.document.engine.is_set_based()) else { return Vec::new() };
    let snapshot = match &trial.provenance {
        Provenance::Run { source: Source::Snapshot { name, .. }, .. } => Some(format!("From the snapshot “{name}”")),
        _ => None,
    };
    let records = trial.stages[&origin.id].outputs.values().flatten().map(|(_, record)| &**record);
    snapshot
        .into_iter()
        .chain(detected::findings(records).into_iter().map(|line| format!("Detected: {line}")))
        .collect()
}

fn why_empty(trial: &Trial, focus: &Focus) -> &'static str {
    let (id, inputs) = match focus {
        Focus::Stage(id) => (id, trial.subject.stage(id).map(|stage| stage.inputs.clone()).unwrap_or_default()),
        Focus::Link(link) => (&link.to, vec![link.from.clone()]),
    };
    if trial.failure.as_ref().is_some_and(|failure| failure.stage.as_ref() == Some(id)) {
        "This stage failed before it gave any records."
    } else if trial.members(id).next().is_none() {
        "The preview did not reach this stage."
    } else if inputs.is_empty() {
        "The origin gave no records. Check its settings, and that there is data to read."
    } else if inputs == [Feed::Stop.port()] {
        "The stop event comes at the end of a run, not in a preview."
    } else {
        "None of these records came this way. A larger batch may send some."
    }
}

/// What stands in the way, each issue filed where the author can mend it.
fn issues_of(fault: &Fault, previewer: Previewer) -> Option<Verdict> {
    let mut verdict = Verdict { warnings: Vec::new(), ..fault.verdict()?.clone() };
    let document = previewer.editor.logic.read_untracked();
    for issue in verdict.issues.iter_mut().chain(&mut verdict.unsupported) {
        if let Some(holder) = issue.stage.as_deref().and_then(|stage| document.box_of(stage)) {
            issue.stage = Some(holder.to_owned());
        }
    }
    Some(verdict)
}

fn reason(fault: &Fault) -> String {
    let first = fault.verdict().and_then(|verdict| Some((verdict.blockers().next()?, verdict.blockers().count())));
    match (first, fault) {
        (Some((issue, 1)), _) => wording(issue),
        (Some((issue, count)), _) => format!("{} ({} more)", wording(issue), count - 1),
        (None, Fault::NoSnapshot(name)) => format!("The snapshot “{name}” is no longer on the engine."),
        (None, Fault::NoEngine(obstacle)) => format!("{obstacle}."),
        (None, Fault::Call(error)) => error.to_string(),
        (None, Fault::Invalid(_)) => "The pipeline has no origin to read.".to_owned(),
    }
}

fn change_source(fault: &Fault, previewer: Previewer) -> Option<AnyView> {
    matches!(fault, Fault::NoSnapshot(_))
        .then(|| button("Choose another source", move || previewer.is_configuring.set(true)))
}

fn strip(tone: Tone, text: AnyView, buttons: AnyView) -> AnyView {
    view! { <Banner tone><p>{text}</p>{buttons}</Banner> }.into_any()
}

/// Each of these does away with the note that holds it, so the focus first moves on to the records.
fn button(label: &'static str, action: impl Fn() + Send + 'static) -> AnyView {
    let on_click = move || {
        focus_on(".preview-body[tabindex]");
        action();
    };
    view! { <button type="button" class="btn small" on:click=move |_| on_click()>{label}</button> }.into_any()
}
