//! A job's error records, fetched straight from the engines that keep them. Their looks are in `style/errors.css`.

mod findings;
mod list;
mod record;
mod replay;
mod reports;

use icondata_lu::{LuCircleCheck, LuRedo2, LuRefreshCw, LuSearchX};
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::{ErrorFilter, ErrorSearch, Job, Named};

use self::findings::{Findings, Row};
use self::replay::{ReplayDialog, Share};
use super::title_of;
use crate::kit::*;
use crate::page::{chosen, filter_select};

/// What the parts of the panel share.
#[derive(Clone, Copy)]
struct Panel {
    job: Memo<Job>,
    document: Memo<Pipeline>,
    findings: Findings,
    /// For each page before this one, the id of its last record.
    turned: RwSignal<Vec<String>>,
    picked: RwSignal<Vec<Row>>,
    /// A test run has no published version to correct.
    can_replay: bool,
}

/// Shows `only` those of these stages, unless it names none.
#[component]
pub fn ErrorRecords(
    job: Memo<Job>,
    document: Memo<Pipeline>,
    #[prop(into, optional)] only: Signal<Vec<Named>>,
    /// The id of the stage that is chosen in its filter.
    #[prop(optional)]
    stage: RwSignal<String>,
) -> impl IntoView {
    let [typed, code, state] = [(); 3].map(|()| RwSignal::new(String::new()));
    let text = once_typed(typed);
    let filter = Memo::new(move |_| {
        let focus: Vec<_> = only.get().into_iter().map(|stage| stage.id).collect();
        ErrorFilter {
            text: text.get(),
            stages: if focus.is_empty() { chosen(stage).into_iter().collect() } else { focus },
            code: chosen(code),
            replayed: state.read().parse().ok(),
            ..ErrorFilter::default()
        }
    });
    let (turned, picked) = (RwSignal::new(Vec::new()), RwSignal::new(Vec::new()));
    Effect::new(move |_| {
        filter.track();
        turned.set(Vec::new());
        picked.set(Vec::new());
    });
    let search =
        Memo::new(move |_| ErrorSearch { filter: filter.get(), before: turned.read().last().cloned(), limit: None });
    let engines = Memo::new(move |_| job.read().past_engines.clone());
    // The list follows a run up to its first error, and at its end. In between it holds still, so that it can be read.
    let progress = Memo::new(move |_| job.with(|job| (job.run_count, job.records.error > 0, job.status.is_inactive())));
    let findings = Findings::new(job.read_untracked().id.clone(), move || {
        progress.track();
        (engines.get(), search.get())
    });
    let panel = Panel { job, document, findings, turned, picked, can_replay: !job.read_untracked().is_draft_run() };

    let stages = Signal::derive(move || {
        let titled = |id: String| (id.clone(), title_of(&document.read(), &id));
        findings.union(|page| &page.stages).into_iter().map(titled).collect()
    });
    let codes = Signal::derive(move || {
        findings.union(|page| &page.codes).into_iter().map(|code| (code.clone(), code)).collect()
    });
    let states = [("false", "Not replayed"), ("true", "Replayed")].map(|(value, label)| (value.into(), label.into()));
    let is_unfocused = Memo::new(move |_| only.read().is_empty());
    let content = Memo::new(move |_| Content::of(findings, engines.read().is_empty()));
    view! {
        <div class="card-header error-bar">
            <div class="row">
                <SearchField label="Search error records" value=typed />
                {move || is_unfocused.get().then(|| filter_select(stage, "Stage", "All stages", stages))}
                {filter_select(code, "Code", "All codes", codes)}
                {panel.can_replay.then(|| filter_select(state, "Replayed", "Replayed or not", Signal::stored(states.to_vec())))}
            </div>
            <IconButton icon=LuRefreshCw label="Refresh" on_click=move || findings.reload() />
            {panel.can_replay.then(|| replay_button(panel))}
        </div>
        {reports::of_engines(panel)}
        {move || content.with(|content| untrack(|| content.view(panel)))}
    }
    .into_any()
}

#[derive(PartialEq)]
enum Content {
    Awaited,
    /// No engine has answered with a page, so nothing can be said.
    Unknown,
    NoneKept,
    /// Of this many.
    NoMatch(u64),
    Records,
}

impl Content {
    fn of(findings: Findings, has_no_engine: bool) -> Self {
        let answers = findings.answers.read();
        match (findings.sum(|page| page.kept), findings.sum(|page| page.total)) {
            _ if has_no_engine => Self::NoneKept,
            _ if answers.is_empty() => Self::Awaited,
            _ if answers.iter().all(|answer| answer.page.is_err()) => Self::Unknown,
            (0, _) => Self::NoneKept,
            (kept, 0) => Self::NoMatch(kept),
            _ => Self::Records,
        }
    }

    fn view(&self, panel: Panel) -> AnyView {
        let (icon, title, text) = match self {
            Self::Awaited => return view! { <Loading /> }.into_any(),
            Self::Unknown => return ().into_any(),
            Self::Records => return list::records(panel),
            Self::NoneKept => (
                LuCircleCheck,
                "No error records",
                "Records that a stage sends to error appear here, each with the reason.".into(),
            ),
            Self::NoMatch(kept) => (
                LuSearchX,
                "No matches",
                format!("The filters leave out {}.", format::plural(*kept as usize, "error record")),
            ),
        };
        view! { <EmptyState icon title text /> }.into_any()
    }
}

/// For the picked records or, with none picked, for all that match.
fn replay_button(panel: Panel) -> AnyView {
    let shares = RwSignal::new(None::<Vec<Share>>);
    let replayable = move || panel.findings.sum(|page| page.replayable);
    let label = move || match (panel.picked.read().len(), replayable()) {
        (0, 0) => "Replay".to_owned(),
        (0, all) => format!("Replay all {}", format::count(all)),
        (picked, _) => format!("Replay {picked} selected"),
    };
    let dialog = move |own| view! { <ReplayDialog panel shares=own on_close=move || shares.set(None) /> };
    view! {
        <button data-needs="job_operator" type="button" class="btn primary" disabled=move || replayable() == 0 on:click=move |_| shares.set(Some(Share::all(panel)))>
            <Icon icon=LuRedo2 />
            {label}
        </button>
        {move || shares.get().map(dialog)}
    }
    .into_any()
}
